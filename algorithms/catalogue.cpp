#include "algorithms/catalogue.hpp"

namespace collsim {

// `auto` breaks a tie in favour of the earlier entry.
void register_builtin_algorithms(Registry& registry) {
  for (const auto entry : {allreduce_recursive_doubling,
                           allreduce_rabenseifner,
                           allreduce_ring,
                           allreduce_hierarchical,
                           allreduce_recursive_multiplying,
                           allreduce_reduce_bcast,
                           allreduce_sharp,
                           allreduce_nvls,
                           allgather_ring,
                           reduce_scatter_ring,
                           alltoall_pairwise,
                           bcast_binomial,
                           bcast_multicast,
                           bcast_core_direct,
                           reduce_binomial,
                           barrier_dissemination,
                           barrier_sharp,
                           barrier_core_direct,
                           pingpong_direct,
                           bandwidth_direct,
                           sendrecv_direct,
                           scatter_linear,
                           incast_direct,
                           bisection_direct}) {
    registry.add(entry());
  }
}

}  // namespace collsim
