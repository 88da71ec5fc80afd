// The built-in algorithms. Others compose them by calling `run` and `cost`.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

const Algorithm& allreduce_ring();
const Algorithm& allreduce_recursive_doubling();
const Algorithm& allreduce_rabenseifner();
const Algorithm& allreduce_hierarchical();
const Algorithm& allgather_ring();
const Algorithm& reduce_scatter_ring();
const Algorithm& alltoall_pairwise();
const Algorithm& bcast_binomial();
const Algorithm& reduce_binomial();
const Algorithm& barrier_dissemination();
const Algorithm& pingpong_direct();
const Algorithm& bandwidth_direct();
const Algorithm& sendrecv_direct();

// The same call on other buffers.
inline Call with_buffers(Call call, const Buffer& input, const Buffer& output) {
  call.input = input;
  call.output = output;
  return call;
}

}  // namespace collsim
