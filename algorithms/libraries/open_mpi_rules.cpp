// The fixed decision rules of Open MPI's coll/tuned, for operators that commute.
#include <algorithm>

#include "algorithms/core/operations.hpp"
#include "algorithms/libraries/profiles.hpp"

namespace collsim::profiles {
namespace {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;

struct FromSize {
  std::uint64_t bytes;
  int algorithm;
};
struct FromRanks {
  int ranks;
  std::vector<FromSize> sizes;
};

// The rules of Open MPI 4.1.0 to 4.1.8.
const std::map<Operation, std::vector<FromRanks>>& fixed_tables() {
  static const std::map<Operation, std::vector<FromRanks>> tables{
      {Operation::allreduce,
       {{2,
         {{0, 4},
          {8, 3},
          {4 * kib, 4},
          {8 * kib, 3},
          {16 * kib, 4},
          {64 * kib, 5},
          {256 * kib, 6}}},
        {4, {{0, 4}, {16, 3}, {8 * kib, 6}}},
        {8, {{0, 3}, {8 * kib, 6}}},
        {16, {{0, 5}, {64, 3}, {4 * kib, 6}}},
        {32, {{0, 5}, {128, 6}}},
        {64, {{0, 3}, {256 * kib, 6}}},
        {128, {{0, 2}, {128 * kib, 3}, {256 * kib, 6}}},
        {256, {{0, 2}, {4 * kib, 6}}},
        {512, {{0, 2}, {2 * kib, 3}, {16 * kib, 6}}},
        {2048, {{0, 2}, {2 * kib, 5}, {4 * kib, 3}, {16 * kib, 6}}},
        {4096, {{0, 2}, {2 * kib, 5}, {16 * kib, 3}, {32 * kib, 6}}}}},
      {Operation::bcast,
       {{2,
         {{0, 3},
          {32, 5},
          {256, 3},
          {512, 7},
          {kib, 1},
          {32 * kib, 5},
          {128 * kib, 2},
          {256 * kib, 1},
          {512 * kib, 6},
          {mib, 5}}},
        {4, {{0, 5}, {64, 6}, {128, 5}, {2 * kib, 6}, {8 * kib, 1}, {mib, 2}}},
        {8, {{0, 7}, {8, 5}, {64, 7}, {4 * kib, 5}, {16 * kib, 6}, {32 * kib, 1}}},
        {16, {{0, 7}, {4 * kib, 6}, {mib, 8}}},
        {32, {{0, 6}, {2 * kib, 7}}},
        {64, {{0, 7}}},
        {128, {{0, 6}, {2, 5}, {16 * kib, 1}, {32 * kib, 5}, {64 * kib, 7}}},
        {256, {{0, 7}, {16 * kib, 4}, {32 * kib, 7}}},
        {1024, {{0, 7}, {512 * kib, 8}}},
        {2048, {{0, 7}, {256 * kib, 8}}},
        {4096, {{0, 7}, {8 * kib, 5}, {16 * kib, 7}, {256 * kib, 8}}}}},
      {Operation::reduce,
       {{2, {{0, 7}, {8, 4}, {16, 3}, {32, 1}, {256 * kib, 3}, {512 * kib, 2}, {mib, 3}}},
        {4, {{0, 4}, {4 * kib, 2}, {64 * kib, 5}, {256 * kib, 1}, {512 * kib, 5}, {mib, 1}}},
        {8, {{0, 4}, {8 * kib, 5}}},
        {16, {{0, 4}, {4 * kib, 5}}},
        {32, {{0, 5}}},
        {256, {{0, 5}, {8 * kib, 6}, {16 * kib, 5}}},
        {512, {{0, 5}}},
        {2048, {{0, 5}, {512, 6}, {kib, 5}, {8 * kib, 6}, {16 * kib, 5}}},
        {4096, {{0, 5}, {16, 6}, {32, 5}, {kib, 6}, {2 * kib, 5}, {8 * kib, 6}, {16 * kib, 5}}}}},
      {Operation::barrier,
       {{2, {{0, 3}}},
        {4, {{0, 1}}},
        {8, {{0, 3}}},
        {64, {{0, 4}}},
        {256, {{0, 6}}},
        {512, {{0, 4}}},
        {1024, {{0, 6}}},
        {4096, {{0, 4}}}}},
      {Operation::alltoall,
       {{2,
         {{0, 2},
          {2, 5},
          {4, 2},
          {16, 5},
          {64, 2},
          {256, 5},
          {4 * kib, 2},
          {32 * kib, 4},
          {256 * kib, 5},
          {mib, 2}}},
        {3, {{0, 4}, {8 * kib, 1}, {16 * kib, 4}, {64 * kib, 1}, {512 * kib, 2}, {mib, 1}}},
        {8, {{0, 4}, {256 * kib, 1}}},
        {16,
         {{0, 4}, {4, 3}, {512, 4}, {8 * kib, 1}, {32 * kib, 4}, {256 * kib, 1}, {512 * kib, 4}}},
        {32, {{0, 3}, {512, 1}, {512 * kib, 4}}},
        {64, {{0, 3}, {kib, 1}, {2 * kib, 4}, {4 * kib, 1}, {256 * kib, 2}}},
        {128, {{0, 3}, {kib, 4}, {2 * kib, 1}, {256 * kib, 2}}},
        {256, {{0, 3}, {kib, 4}, {8 * kib, 1}, {32 * kib, 2}}},
        {512, {{0, 3}, {512, 4}, {8 * kib, 1}, {16 * kib, 4}, {128 * kib, 1}, {256 * kib, 2}}},
        {1024, {{0, 3}, {512, 4}, {kib, 1}, {2 * kib, 4}, {16 * kib, 1}, {256 * kib, 4}}},
        {2048, {{0, 3}, {kib, 4}, {4 * kib, 1}, {8 * kib, 4}, {128 * kib, 1}}},
        {4096, {{0, 3}, {2 * kib, 4}, {8 * kib, 1}, {16 * kib, 4}, {32 * kib, 1}, {64 * kib, 4}}}}},
      {Operation::allgather,
       {{2, {{0, 6}}},
        {3, {{0, 3}}},
        {32, {{0, 3}, {kib, 5}, {64 * kib, 4}}},
        {64, {{0, 3}, {512, 5}, {64 * kib, 4}}},
        {128, {{0, 3}, {512, 5}, {128 * kib, 4}, {512 * kib, 5}, {mib, 4}}},
        {256, {{0, 3}, {32, 2}, {128, 3}, {kib, 5}, {128 * kib, 4}, {512 * kib, 5}, {mib, 4}}},
        {512, {{0, 3}, {64, 2}, {256, 3}, {2 * kib, 5}}},
        {1024, {{0, 3}, {4, 2}, {8, 3}, {16, 2}, {32, 3}, {256, 2}, {512, 3}, {4 * kib, 5}}},
        {2048, {{0, 2}, {32, 3}, {128, 2}, {512, 3}, {4 * kib, 5}}},
        {4096, {{0, 3}, {2, 2}, {8, 3}, {16, 2}, {512, 3}, {4 * kib, 5}}}}},
      {Operation::reduce_scatter,
       {{2, {{0, 3}, {64 * kib, 4}, {128 * kib, 3}}},
        {4, {{0, 1}, {8, 2}, {256 * kib, 3}}},
        {8, {{0, 2}, {256 * kib, 3}}},
        {32, {{0, 1}, {64, 2}, {2 * kib, 4}, {512 * kib, 3}}},
        {64, {{0, 1}, {256, 2}, {512, 4}, {2 * kib, 2}, {4 * kib, 4}}},
        {128, {{0, 1}, {256, 2}, {512, 4}}},
        {256, {{0, 1}, {256, 2}, {kib, 4}}},
        {512, {{0, 1}, {512, 2}, {2 * kib, 4}, {8 * kib, 2}, {16 * kib, 4}}},
        {1024, {{0, 1}, {512, 2}, {4 * kib, 4}, {16 * kib, 2}, {32 * kib, 4}}},
        {2048, {{0, 1}, {512, 2}, {4 * kib, 4}}},
        {4096, {{0, 1}, {kib, 2}, {8 * kib, 4}}}}},
      {Operation::gather,
       {{2, {{0, 3}, {2, 1}, {4, 2}, {32 * kib, 1}, {64 * kib, 2}, {128 * kib, 3}}},
        {4, {{0, 2}, {kib, 1}, {8 * kib, 2}, {32 * kib, 1}, {256 * kib, 3}}},
        {8, {{0, 2}}},
        {256, {{0, 2}, {2 * kib, 1}, {8 * kib, 2}}},
        {512, {{0, 2}}}}},
      {Operation::scatter,
       {{2, {{0, 3}, {2, 1}, {128 * kib, 3}, {256 * kib, 1}}},
        {4, {{0, 2}, {2 * kib, 1}, {4 * kib, 2}, {8 * kib, 1}, {32 * kib, 3}, {mib, 1}}},
        {8, {{0, 2}, {16 * kib, 3}, {mib, 1}}},
        {16, {{0, 2}, {16 * kib, 1}, {32 * kib, 3}}},
        {32, {{0, 2}, {512, 3}, {8 * kib, 2}, {16 * kib, 3}}},
        {64, {{0, 2}, {512, 3}}}}},
      {Operation::allgatherv,
       {{2, {{0, 3}, {2 * kib, 5}, {4 * kib, 3}, {8 * kib, 5}}},
        {3, {{0, 1}, {256, 4}, {4 * kib, 3}, {8 * kib, 4}, {16 * kib, 2}, {256 * kib, 4}}},
        {8, {{0, 1}, {kib, 2}}},
        {16, {{0, 1}, {128, 2}, {256 * kib, 3}}},
        {32, {{0, 1}, {256, 2}, {8 * kib, 3}}},
        {64, {{0, 1}, {256, 2}, {4 * kib, 3}}},
        {128, {{0, 2}, {kib, 4}, {64 * kib, 3}}},
        {256, {{0, 2}, {kib, 3}}},
        {512, {{0, 2}, {512, 1}, {kib, 2}, {4 * kib, 4}, {mib, 3}}},
        {1024, {{0, 2}, {4 * kib, 4}}}}},
      {Operation::alltoallv,
       {{2, {{0, 2}}},
        {4, {{0, 1}}},
        {64, {{0, 2}}},
        {128, {{0, 1}}},
        {256, {{0, 2}}},
        {1024, {{0, 1}}}}},
  };
  return tables;
}

TunedChoice rule_of_4_1(const Job& job) {
  const auto table = fixed_tables().find(job.operation);
  if (table == fixed_tables().end()) return {1};
  const bool is_per_rank =
      traits_of(job.operation).blocked && job.operation != Operation::reduce_scatter;
  const std::uint64_t bytes =
      job.bytes() / static_cast<std::uint64_t>(is_per_rank ? job.ranks() : 1);
  const auto row =
      std::ranges::upper_bound(table->second, std::max(job.ranks(), 2), {}, &FromRanks::ranks) - 1;
  const int algorithm =
      (std::ranges::upper_bound(row->sizes, bytes, {}, &FromSize::bytes) - 1)->algorithm;
  // A lone rank never reaches these rules, and two_proc would refuse it.
  return {job.ranks() == 1 ? 1 : algorithm};
}

TunedChoice bcast_of_4_0(const Job& job) {
  constexpr int pipeline = 3;
  constexpr int split_binary = 4;
  const auto bytes = static_cast<double>(job.bytes());
  const int ranks = job.ranks();
  if (bytes < 2048) return {6};
  if (bytes < 370'728) return {split_binary, 0, kib};
  if (ranks < 1.6134e-6 * bytes + 2.1102) return {pipeline, 0, 128 * kib};
  if (ranks < 13) return {split_binary, 0, 8 * kib};
  if (ranks < 2.3679e-6 * bytes + 1.1787) return {pipeline, 0, 64 * kib};
  return {pipeline, 0, ranks < 3.2118e-6 * bytes + 8.7936 ? 16 * kib : 8 * kib};
}

// Recursive doubling and neighbour exchange fall back by themselves, to what these rules would
// choose.
TunedChoice rule_of_4_0(const Job& job) {
  const auto ranks = static_cast<std::uint64_t>(job.ranks());
  switch (job.operation) {
    case Operation::allreduce:
      if (job.bytes() < 10'000) return {3};
      if (job.count <= ranks) return {2};
      return job.bytes() <= ranks * mib ? TunedChoice{4} : TunedChoice{5, 0, mib};
    case Operation::alltoall:
      if (ranks == 2) return {5};
      if (job.bytes() / ranks < 200 && ranks > 12) return {3};
      return {job.bytes() / ranks < 3000 ? 1 : 2};
    case Operation::allgather:
      if (ranks == 2) return {6};
      return {job.bytes() < 50'000 ? 3 : 5};
    default:
      return bcast_of_4_0(job);
  }
}

}  // namespace

bool has_4_0_rules(Operation operation) {
  using enum Operation;
  return operation == allreduce || operation == bcast || operation == alltoall ||
         operation == allgather;
}

TunedChoice open_mpi_fixed_rule(const Job& job, bool is_4_0) {
  return is_4_0 && has_4_0_rules(job.operation) ? rule_of_4_0(job) : rule_of_4_1(job);
}

}  // namespace collsim::profiles
