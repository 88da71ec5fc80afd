// Predictions for other programs: one row of `collsim sim`, with the same result.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collsim/registry.hpp"

namespace collsim {

// Each field is the flag of the same name, and an empty one has that flag's default.
struct Question {
  std::string operation{};
  std::string system{};
  std::vector<std::string> set{};  // each "key=value"
  int nodes = 0;
  int ranks_per_node = 0;
  std::uint64_t size = 0;  // in bytes
  std::string algorithm{};
  std::string library{};
  std::string memory{};
  std::string datatype{};
  std::string op{};
  int root = 0;
  bool in_place = false;
  std::string counts{};
  std::string transport{};
  std::string timing{};
  std::string placement{};
  std::uint64_t seed = 1;
  bool cold = false;
  // The caller's own algorithms, which `algorithm` may name. The one that runs is first verified,
  // as by `collsim check`.
  std::vector<Algorithm> algorithms{};
};

struct Answer {
  double seconds = 0;
  std::string algorithm;  // the algorithm that ran, with its parameters
  int nodes = 0;
  int ranks = 0;
  std::uint64_t bytes = 0;  // the size, rounded to whole elements
  std::uint64_t messages = 0;
  std::uint64_t payload_bytes = 0;
  std::vector<std::string> warnings;
};

// Runs in the calling thread, prints nothing and keeps nothing, so it can be called again, and from
// several threads at once. Throws std::invalid_argument where collsim would exit with status 2, and
// std::runtime_error where it would exit with 1.
Answer predict(const Question& question);

}  // namespace collsim
