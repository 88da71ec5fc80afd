#pragma once

#include "emu/emulation.hpp"
#include "tests/support/builtins.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {

// One timed call at each point.
emu::Setup quick_setup(int ranks, const std::string& provider = "shm");

struct Emulated {
  std::string gpu_path;
  int rails;
  std::vector<emu::Measurement> measurements;
};
// Fills in each job's shape and memory, and runs it. Throws as `emulate` does, so a return means
// right results.
Emulated emulate_all(const emu::Setup& setup, const std::vector<emu::BenchmarkCase>& points);

emu::BenchmarkCase point_of(const Variant& variant, std::uint64_t count);

}  // namespace collsim::test
