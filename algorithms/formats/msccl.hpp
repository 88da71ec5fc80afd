// An algorithm in MSCCL's XML.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collsim/registry.hpp"

namespace collsim::msccl {

// A run of chunks in the input, the output or the scratch.
struct Place {
  enum Kind : std::uint8_t { input, output, scratch };
  Kind kind = input;
  int first = 0;
};

struct Step {
  // The result is the sum of what is received and of `source`, and with `adds`, of `target` too.
  bool receives = false;
  bool reads = false;
  bool adds = false;
  bool stores = false;  // in `target`
  bool sends = false;
  Place source;
  Place target;
  int chunks = 0;
  // Dependencies between thread blocks are numbered within a GPU.
  std::optional<std::uint64_t> waits_for;
  std::vector<std::uint64_t> frees;
  std::uint32_t line = 0;
};

struct ThreadBlock {
  int to = -1;
  int from = -1;
  int channel = 0;
  std::vector<Step> steps;
};

struct Gpu {
  int scratch_chunks = 0;
  bool writes_input = false;
  std::vector<ThreadBlock> blocks;
};

struct Program {
  std::string file;
  std::string name;
  Operation operation = Operation::allreduce;
  Protocol protocol = Protocol::simple;
  int chunks = 1;  // in the larger buffer
  bool in_place = false;
  bool out_of_place = false;
  std::vector<Gpu> gpus;

  [[nodiscard]] int ranks() const { return static_cast<int>(gpus.size()); }
};

// Throws an InputError that names the line. Whether the program is right is left to the checker.
Program read_program(const std::string& path);
Algorithm as_algorithm(Program program);

}  // namespace collsim::msccl
