// The built-in algorithms, a family to a file, and what their entries have in common.
#pragma once

#include <array>

#include "collsim/registry.hpp"

namespace collsim {

void add_bcast_trees(Registry& registry);
void add_bcast_scatter_gather(Registry& registry);
void add_bcast_hpl(Registry& registry);
void add_bcast_hierarchical(Registry& registry);
void add_reduce_trees(Registry& registry);
void add_reduce_rabenseifner(Registry& registry);
void add_reduce_hierarchical(Registry& registry);
void add_gather_gather(Registry& registry);
void add_scatter_scatter(Registry& registry);
void add_allgather_ring_bruck_doubling(Registry& registry);
void add_allgather_pat_swing_bine(Registry& registry);
void add_allgather_hierarchical(Registry& registry);
void add_reduce_scatter_ring_pairwise(Registry& registry);
void add_reduce_scatter_halving(Registry& registry);
void add_reduce_scatter_circulant_pat_swing(Registry& registry);
void add_reduce_scatter_hierarchical(Registry& registry);
void add_alltoall_exchanges(Registry& registry);
void add_alltoall_combining(Registry& registry);
void add_scan_scan(Registry& registry);
void add_allreduce_hypercubes(Registry& registry);
void add_allreduce_rings(Registry& registry);
void add_allreduce_recursive_multiplying(Registry& registry);
void add_allreduce_composed(Registry& registry);
void add_allreduce_torus(Registry& registry);
void add_allreduce_channels(Registry& registry);
void add_allreduce_hierarchical(Registry& registry);
void add_allreduce_sharp(Registry& registry);
void add_allreduce_nvls(Registry& registry);
void add_barrier_barrier(Registry& registry);
void add_point_to_point_direct(Registry& registry);
void add_point_to_point_protocols(Registry& registry);
void add_send_recv_channels(Registry& registry);
void add_symmetric_kernels(Registry& registry);
void add_experts_low_latency(Registry& registry);
void add_experts_deduplicated(Registry& registry);

// An algorithm's title as a template argument, such as "allgather/ring".
template <std::size_t Size>
struct Title {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a string literal
  constexpr Title(const char (&literal)[Size]) : text(std::to_array(literal)) {}
  std::array<char, Size> text;
};
Variant builtin_variant(std::string_view title);

// A built-in algorithm with its default parameters, for others to build on.
template <Title Which>
const Variant& use() {
  static const Variant variant = builtin_variant(Which.text.data());
  return variant;
}

namespace sources {
constexpr const char* mpich = "Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005, and MPICH";
constexpr const char* open_mpi =
    "Open MPI's coll/base; Pješivac-Grbović and others, Cluster Computing 10(2), 2007";
constexpr const char* libnbc = "Hoefler, Lumsdaine and Rehm, SC 2007";
constexpr const char* nccl = "NCCL 2.27";
constexpr const char* hpl = "HPL 2.3";
constexpr const char* osu = "OSU Micro-Benchmarks";
constexpr const char* ring = "Patarasuk and Yuan, JPDC 69(2), 2009";
constexpr const char* rabenseifner = "Rabenseifner, ICCS 2004";
constexpr const char* bruck = "Bruck and others, IEEE TPDS 8(11), 1997";
constexpr const char* swing = "De Sensi and others, arXiv:2401.09356";
constexpr const char* bine = "De Sensi and others, arXiv:2508.17311";
constexpr const char* pat = "NCCL 2.27's parallel aggregated trees";
constexpr const char* circulant =
    "Träff, Optimal, Non-pipelined Reduce-scatter and Allreduce Algorithms, 2024";
constexpr const char* by_node = "Sistare, vandeVaart and Loh, SC 1999";
constexpr const char* multi_rail = "Liu, Vishnu and Panda, SC 2004";
constexpr const char* sharp = "Graham and others, COMHPC 2016";
constexpr const char* core_direct = "Graham and others, IPDPS 2010";
constexpr const char* deep_ep = "DeepSeek's DeepEP";
}  // namespace sources

using Texts = std::vector<std::string>;
Parameter segment_parameter(Texts values);
Parameter radix_parameter(Texts values);
Parameter fanout_parameter();
Parameter choice_parameter(std::string name, std::string help, Texts values);
Parameter algorithm_parameter(std::string name, std::string help, Operation operation,
                              Texts values);
Parameter between_parameter(Operation operation, Texts values);

std::string unless_power_of_two(const Job& job, const Settings& settings);
std::string unless_even(const Job& job, const Settings& settings);
std::string unless_two_ranks(const Job& job, const Settings& settings);
// An inner algorithm may be handed a vector that does not divide evenly.
std::string unless_blocks_are_equal(const Job& job, const Settings& settings);
std::string equal_layers_refusal(const Job& job, const Settings& settings);
std::string nvls_refusal(const Job& job, const Settings& settings);
Algorithm nvls_entry(Operation operation, const char* summary, const char* default_between,
                     Task (*run)(Comm, Call));

// For an algorithm that runs the algorithms of its parameters one after the other.
std::string sequence_refusal(const Job& job, const Settings& settings);
Cost sequence_cost(const CostModel& model, double bytes, const Settings& settings);
// The `within` algorithm on all blocks, plus the `between` algorithm on one rail's blocks.
Cost block_layers_cost(const CostModel& model, double bytes, const Settings& settings);

Cost rooted_leaders_cost(const CostModel& model, double bytes, const Settings& settings);
// The cost of a reduce-scatter: that of the matching allgather, plus the reductions.
template <Cost (*BaseCost)(const CostModel&, double, const Settings&)>
Cost with_reductions(const CostModel& model, double bytes, const Settings& settings) {
  return BaseCost(model, bytes, settings) + model.reduce_on_receipt(bytes);
}

// Every rank sends a block to every other: to `at_once` peers at a time, to one, or to all.
Cost overlapped_cost(const CostModel& model, double bytes, int at_once);
Cost pairwise_cost(const CostModel& model, double bytes, const Settings& settings);
Cost all_pairs_cost(const CostModel& model, double bytes, const Settings& settings);

}  // namespace collsim
