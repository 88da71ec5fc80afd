#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/support.hpp"

namespace collsim::test {

using nlohmann::json;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// In an empty folder, with `collsim` on the PATH.
Outcome shell(const std::string& script);
Outcome run(const std::string& arguments, const std::string& setup = "true");
// Of a command that must succeed.
json results_of(const Outcome& outcome);
inline json results(const std::string& arguments) {
  return results_of(run(arguments + " --format json"));
}

// The algorithm of each row of `sim ARGUMENTS`.
Words chosen_by(const std::string& arguments);

}  // namespace collsim::test
