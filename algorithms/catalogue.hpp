// The built-in algorithms.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

const Algorithm& allreduce_ring();
const Algorithm& allreduce_recursive_doubling();
const Algorithm& allreduce_rabenseifner();
const Algorithm& allreduce_hierarchical();
const Algorithm& allreduce_recursive_multiplying();
const Algorithm& allreduce_reduce_bcast();
const Algorithm& allreduce_sharp();
const Algorithm& allreduce_nvls();
const Algorithm& allgather_ring();
const Algorithm& reduce_scatter_ring();
const Algorithm& alltoall_pairwise();
const Algorithm& bcast_binomial();
const Algorithm& bcast_multicast();
const Algorithm& bcast_core_direct();
const Algorithm& reduce_binomial();
const Algorithm& barrier_dissemination();
const Algorithm& barrier_sharp();
const Algorithm& barrier_core_direct();
const Algorithm& pingpong_direct();
const Algorithm& bandwidth_direct();
const Algorithm& sendrecv_direct();
const Algorithm& scatter_linear();
const Algorithm& incast_direct();
const Algorithm& bisection_direct();

// An entry with its default parameters, for other algorithms to build on.
template <const Algorithm& (*Entry)()>
const Variant& plain() {
  static const Variant variant = Variant::of(Entry());
  return variant;
}

}  // namespace collsim
