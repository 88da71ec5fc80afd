// MPICH 4's default rules, and MVAPICH as those rules between the leaders of nodes.
#include <bit>

#include "algorithms/core/layout.hpp"
#include "algorithms/libraries/profiles.hpp"

namespace collsim::profiles {
namespace {

struct MpichEntry {
  std::string_view name;
  std::string_view variant;
};

std::vector<MpichEntry> mpich_entries(Operation operation, const Job& job = {}) {
  using enum Operation;
  const bool is_power = std::has_single_bit(static_cast<unsigned>(job.ranks()));
  switch (operation) {
    case allreduce:
      return {{"recursive_doubling", "recursive_doubling"},
              {"reduce_scatter_allgather", "rabenseifner"}};
    case bcast:
      return {{"binomial", "binomial"},
              {"scatter_recursive_doubling_allgather", "scatter_doubling"},
              {"scatter_ring_allgather", "scatter_ring"}};
    case reduce:
      return {{"binomial", "binomial"}, {"reduce_scatter_gather", "rabenseifner"}};
    case allgather:
    case allgatherv:
      return {{"brucks", "bruck"},
              {"recursive_doubling", "recursive_doubling"},
              {"ring", operation == allgather ? "ring" : "segmented_ring"}};
    case alltoall:
      return {{"scattered", "scattered"},
              {"pairwise_sendrecv_replace", "swap"},
              {"brucks", "bruck"},
              {"pairwise", is_power ? "pairwise_xor" : "pairwise"}};
    case alltoallv:
      return {{"scattered", "scattered"}, {"pairwise_sendrecv_replace", "swap"}};
    case reduce_scatter:
      return {{"recursive_halving", "recursive_halving"}, {"pairwise", "pairwise"}};
    case gather:
    case scatter:
      return {{"binomial", "binomial"}};
    case gatherv:
    case scatterv:
      return {{"linear", "direct"}};
    case scan:
    case exscan:
      return {{"recursive_doubling", "recursive_doubling"}};
    case barrier:
      return {{"dissemination", "dissemination"}};
    default:
      return {};
  }
}

constexpr std::uint64_t short_bcast = 12'288;
constexpr std::uint64_t long_message = 512 << 10;

int mpich_alltoall(const Job& job) {
  const std::uint64_t per_peer = job.bytes() / static_cast<std::uint64_t>(job.ranks());
  if (job.in_place) return 2;
  if (job.operation == Operation::alltoallv) return 1;
  if (per_peer <= 256 && job.ranks() > 8) return 3;
  return per_peer <= 32'768 ? 1 : 4;
}

// The number of the entry that MPICH's default rules choose.
int mpich_rule(const Job& job, bool non_blocking) {
  using enum Operation;
  const auto ranks = static_cast<unsigned>(job.ranks());
  const std::uint64_t bytes = job.bytes();
  const bool is_power = std::has_single_bit(ranks);
  switch (job.operation) {
    case allreduce:
    case reduce: {
      const std::uint64_t small = job.operation == allreduce && !non_blocking ? 8 : 2048;
      return bytes <= small || job.count < std::bit_floor(ranks) ? 1 : 2;
    }
    case bcast:
      if (ranks < 8 || bytes <= short_bcast) return 1;
      return is_power && bytes <= long_message ? 2 : 3;
    case allgather:
    case allgatherv:
      if (is_power) return bytes < long_message ? 2 : 3;
      return bytes < 81'920 ? 1 : 3;
    case alltoall:
    case alltoallv:
      return mpich_alltoall(job);
    case reduce_scatter:
      return bytes < long_message ? 1 : 2;
    default:
      return 1;
  }
}

// Where a forced algorithm cannot run, MPICH falls back on its rules.
bool mpich_can_run(int number, const Job& job) {
  using enum Operation;
  const auto ranks = static_cast<unsigned>(job.ranks());
  switch (job.operation) {
    case allreduce:
    case reduce:
      return number != 2 || job.count >= std::bit_floor(ranks);
    case allgather:
    case allgatherv:
      return number != 2 || std::has_single_bit(ranks);
    case alltoall:
    case alltoallv:
      return (number == 2) == job.in_place;
    default:
      return true;
  }
}

bool goes_by_node(const Library& library, const Job& job) {
  using enum Operation;
  const bool is_mvapich = library.name == Library::Name::mvapich;
  if (job.nodes == 1 || job.ranks_per_node == 1 || (!is_mvapich && !library.mpich_by_node))
    return false;
  if (job.operation != bcast)
    return job.operation == allreduce || job.operation == reduce || job.operation == barrier;
  const bool is_power = std::has_single_bit(static_cast<unsigned>(job.ranks()));
  return is_mvapich || job.ranks() < 8 || job.bytes() < (is_power ? long_message : short_bcast);
}

std::string_view mvapich_offload(const Library::Mvapich& limits, const Job& job) {
  const auto has = [&](Offload engine) {
    return job.nodes > 1 && job.offloads.test(static_cast<std::size_t>(engine));
  };
  if (job.operation == Operation::bcast && has(Offload::multicast) &&
      job.nodes >= limits.multicast_from && job.bytes() <= limits.multicast_limit)
    return "multicast";
  const bool reduces = job.operation == Operation::allreduce || job.operation == Operation::barrier;
  return reduces && has(Offload::sharp) && limits.sharp_limit > 0 &&
                 job.bytes() <= limits.sharp_limit
             ? "sharp"
             : "";
}

}  // namespace

Names mpich_names(Operation operation) {
  Names names;
  for (const MpichEntry& entry : mpich_entries(operation)) names.push_back(entry.name);
  return names;
}

Decision mpich_choice(const Library& library, const Job& job, int forced) {
  if (library.name == Library::Name::mvapich && forced == 0) {
    if (const std::string_view offload = mvapich_offload(library.mvapich, job); !offload.empty())
      return {std::string(offload), {offload}};
  }
  const bool by_node = goes_by_node(library, job);
  const Job group = by_node ? placed_on(job, {job.nodes}) : job;
  const int number = forced != 0 && mpich_can_run(forced, group)
                         ? forced
                         : mpich_rule(group, library.non_blocking);
  const auto [name, variant] =
      mpich_entries(job.operation, group).at(static_cast<std::size_t>(number - 1));
  return {by_node ? "leaders:" + nested("between", variant) : std::string(variant), {name}};
}

}  // namespace collsim::profiles
