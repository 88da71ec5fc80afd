// What the comparisons with real MPI libraries share.
#pragma once

#include "algorithms/libraries/library.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {

struct OracleCase {
  Job job;
  int algorithm;
  std::uint64_t segment;
};
// Messages and bytes, by sender and receiver.
using PeerTraffic = std::map<std::pair<int, int>, std::pair<std::uint64_t, std::uint64_t>>;

// Each forced algorithm at sizes on both sides of its fallbacks, and the rules at every power of
// two.
std::vector<OracleCase> oracle_cases(Library::Name library, int ranks, bool forces);
// Runs a build of traffic.cpp on the cases. `launch` is the command before their file's name.
Outcome run_cases(const std::vector<OracleCase>& cases, const std::string& launch,
                  std::string_view argument = "");
std::vector<PeerTraffic> traffic_in(const Outcome& outcome, std::size_t cases);
PeerTraffic traffic_of(const Variant& variant, const Job& job);
std::vector<int> oracle_ranks();

}  // namespace collsim::test
