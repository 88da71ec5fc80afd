// The time that a call's data needs to cross the narrowest cut of its machine.
#include <cmath>
#include <numeric>

#include "models/fabric/cuts.hpp"
#include "sim/point/rank_map.hpp"
#include "sim/studies/explanation.hpp"

namespace collsim::studies {
namespace {

// The bytes that must cross, in the busier direction, between a part that holds `inside` ranks and
// the rest of the job.
double bytes_across(const Job& job, double inside, bool has_root) {
  using enum Operation;
  const auto whole = static_cast<double>(job.bytes());
  const double block = whole / job.ranks();
  const double outside = job.ranks() - inside;
  if (!traits_of(job.operation).blocked) return whole;
  if (job.operation == alltoall || job.operation == alltoallv) return inside * outside * block;
  if (traits_of(job.operation).rooted) return (has_root ? outside : inside) * block;
  return std::max(inside, outside) * block;
}

double seconds_across(const Job& job, const Cut& cut,
                      const std::vector<std::size_t>& terminal_of_rank, Offload reducer) {
  std::vector<double> ranks(cut.capacities.size());
  for (const std::size_t terminal : terminal_of_rank) ++ranks[cut.part_of[terminal]];
  const std::size_t root = cut.part_of[terminal_of_rank[static_cast<std::size_t>(job.root)]];
  double seconds = 0;
  for (std::size_t part = 0; part < ranks.size(); ++part)
    seconds =
        std::max(seconds, bytes_across(job, ranks[part], part == root) / cut.capacities[part]);
  if (job.operation != Operation::allreduce || job.offloads.test(static_cast<std::size_t>(reducer)))
    return seconds;
  // Unless switches reduce, k parts receive each element 2(k - 1) times in all: Patarasuk and Yuan,
  // JPDC 69(2), 2009.
  const double bytes = 2 * static_cast<double>(ranks.size() - 1) * static_cast<double>(job.bytes());
  return std::max(seconds, bytes / std::reduce(cut.capacities.begin(), cut.capacities.end()));
}

struct Bound {
  Time latency{};
  double seconds = 0;  // for the data
};

// The total bandwidth into a GPU from other GPUs. Zero without NVLink.
double capacity_of_gpu(const Node& node, std::size_t gpu) {
  if (node.gpu_to_switch.size() == node.gpus.size())
    return node.gpu_to_switch.at(gpu).bytes_per_second;
  double capacity =
      node.gpu_to_switch.contains(gpu) ? node.gpu_to_switch.at(gpu).bytes_per_second : 0;
  for (const auto& [pair, rate] : node.gpu_to_gpu) {
    if (pair.second == gpu) capacity += rate.bytes_per_second;
  }
  return capacity == 0 ? 0 : capacity + node.pcie[node.gpus[gpu].pcie.back()].bytes_per_second;
}

std::optional<Bound> bound_within_domain(const sim::RankMap& rank_map) {
  const Machine& machine = rank_map.machine();
  const Job& job = rank_map.point().job;
  if (job.memory != Memory::gpu || job.ranks_per_node > machine.cluster().gpus())
    return std::nullopt;
  Cut cut;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const RankBinding& binding =
        machine.bindings()[rank_map.endpoint(WorldRank{rank}, Memory::gpu).slot];
    cut.part_of.push_back(cut.part_of.size());
    cut.capacities.push_back(capacity_of_gpu(machine.cluster().node(), binding.gpu));
  }
  if (std::ranges::count(cut.capacities, 0) > 0) return std::nullopt;
  return Bound{machine.cluster().system().get(param::nvlink_latency),
               seconds_across(job, cut, cut.part_of, Offload::nvls)};
}

// Nodes, or for GPU buffers NVLink domains, in the order that bisects the fabric.
std::vector<Terminal> terminals_of(const Machine& machine, Memory memory) {
  std::vector<NodeId> nodes(machine.nodes().begin(), machine.nodes().end());
  std::ranges::sort(nodes, {}, [&](NodeId node) {
    return std::pair(machine.fabric().bisection_order(node), node);
  });
  std::vector<Terminal> terminals;
  std::map<int, std::size_t> numbers;
  for (const NodeId node : nodes) {
    const int label = memory == Memory::gpu ? machine.domain_of(node) : number(node);
    const std::size_t terminal = numbers.try_emplace(label, numbers.size()).first->second;
    terminals.resize(numbers.size());
    terminals[terminal].push_back(node);
  }
  return terminals;
}

Bound bound_in_fabric(const sim::RankMap& rank_map, const std::vector<Terminal>& terminals) {
  std::map<NodeId, std::size_t> terminal_of_node;
  for (std::size_t terminal = 0; terminal < terminals.size(); ++terminal) {
    for (const NodeId node : terminals[terminal]) terminal_of_node[node] = terminal;
  }
  const Job& job = rank_map.point().job;
  std::vector<std::size_t> terminal_of_rank;
  terminal_of_rank.reserve(rank_map.ranks());
  for (int rank = 0; rank < job.ranks(); ++rank)
    terminal_of_rank.push_back(
        terminal_of_node[rank_map.endpoint(WorldRank{rank}, job.memory).node]);
  const SwitchMap map(rank_map.machine().fabric(), rank_map.machine().permanent_faults());
  std::vector<Cut> cuts = cuts_by_level(map, terminals);
  cuts.push_back(bisection_of(map, terminals));
  Bound bound{min_latency(map, terminals)};
  for (const Cut& cut : cuts)
    bound.seconds =
        std::max(bound.seconds, seconds_across(job, cut, terminal_of_rank, Offload::sharp));
  return bound;
}

}  // namespace

std::optional<double> lower_bound(const sim::Point& point) {
  const Job& job = point.job;
  if (job.ranks() == 1 || point.timing == Timing::mean || traits_of(job.operation).point_to_point ||
      job.counts || traits_of(job.operation).routed ||
      (job.count == 0 && job.operation != Operation::barrier))
    return std::nullopt;
  const sim::RankMap rank_map(point);
  const std::vector<Terminal> terminals = terminals_of(*point.machine, job.memory);
  const std::optional<Bound> bound =
      terminals.size() == 1 ? bound_within_domain(rank_map) : bound_in_fabric(rank_map, terminals);
  if (!bound) return std::nullopt;
  // A rank that MPI's barrier releases late is timed from then, while others' data is under way.
  const Time skew = point.library_traits.is_mpi
                        ? point.machine->cluster().system().get(param::barrier_skew)
                        : Time{};
  const double latency = point.calls() > 1 ? 0 : to_seconds(bound->latency);
  return std::max(0.0, latency + bound->seconds - to_seconds(skew) * std::log2(job.ranks()));
}

}  // namespace collsim::studies
