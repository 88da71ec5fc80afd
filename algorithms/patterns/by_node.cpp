#include "algorithms/patterns/by_node.hpp"

#include "algorithms/catalogue.hpp"

namespace collsim {

Task allreduce_by_leaders(Comm comm, Call call, Step between) {
  const Comm node = comm.within_node();
  if (node.size() == 1) {
    co_await between(comm.across_nodes(), call);
    co_return;
  }
  call.root = 0;
  co_await plain<reduce_binomial>()(node, call);
  const Call result = call.with_buffers(call.output, call.output);
  if (node.rank() == 0) co_await between(comm.across_nodes(), result);
  co_await plain<bcast_binomial>()(node, result);
}

}  // namespace collsim
