#include "algorithms/catalogue.hpp"

#include "algorithms/core/operations.hpp"

namespace collsim {

// An entry must come after the entries that its parameters name. `auto` breaks a tie in favour of
// the earlier entry.
void register_builtin_algorithms(Registry& registry) {
  const std::size_t first = registry.algorithms_->size();
  for (const auto add_family : {add_bcast_trees,
                                add_bcast_scatter_gather,
                                add_bcast_hpl,
                                add_bcast_hierarchical,
                                add_reduce_trees,
                                add_reduce_rabenseifner,
                                add_reduce_hierarchical,
                                add_gather_gather,
                                add_scatter_scatter,
                                add_allgather_ring_bruck_doubling,
                                add_allgather_pat_swing_bine,
                                add_allgather_hierarchical,
                                add_reduce_scatter_halving,
                                add_reduce_scatter_ring_pairwise,
                                add_reduce_scatter_circulant_pat_swing,
                                add_reduce_scatter_hierarchical,
                                add_alltoall_exchanges,
                                add_alltoall_combining,
                                add_scan_scan,
                                add_allreduce_hypercubes,
                                add_allreduce_rings,
                                add_allreduce_hierarchical,
                                add_allreduce_recursive_multiplying,
                                add_allreduce_composed,
                                add_allreduce_torus,
                                add_allreduce_channels,
                                add_allreduce_sharp,
                                add_allreduce_nvls,
                                add_barrier_barrier,
                                add_point_to_point_direct,
                                add_point_to_point_protocols,
                                add_send_recv_channels,
                                add_symmetric_kernels,
                                add_experts_low_latency,
                                add_experts_deduplicated}) {
    add_family(registry);
  }
  for (std::size_t index = first; index < registry.algorithms_->size(); ++index)
    (*registry.algorithms_)[index].is_builtin = true;
}

const Registry& builtin_algorithms() {
  static const Registry registry = [] {
    Registry all;
    register_builtin_algorithms(all);
    return all;
  }();
  return registry;
}

Variant builtin_variant(std::string_view title) {
  const std::size_t slash = title.find('/');
  const auto operation =
      static_cast<Operation>(parse_name(title.substr(0, slash), operation_names(), "an operation"));
  return builtin_algorithms().find(operation, title.substr(slash + 1));
}

}  // namespace collsim
