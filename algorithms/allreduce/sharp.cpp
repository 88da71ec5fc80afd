#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/by_node.hpp"

namespace collsim {
namespace {

Task in_switches(Comm comm, Call call) {
  co_await comm.offload_allreduce(Offload::sharp, call.input, into(call.output), call.op);
}

Task by_rails(Comm comm, Call call) {
  const Comm node = comm.within_node();
  if (node.size() == 1) {
    co_await in_switches(comm, call);
    co_return;
  }
  const Buffer share = call.output.split(node.size())[node.rank()];
  co_await plain<reduce_scatter_ring>()(node, call.with_buffers(call.input, share));
  co_await in_switches(comm.across_nodes(), call.with_buffers(share, share));
  co_await plain<allgather_ring>()(node, call.with_buffers(share, call.output));
}

// The switches sum what the nodes send up a tree, and send the result down it.
// Graham and others, COMHPC 2016.
Task run(Comm comm, Call call) {
  if (call.settings->choice("senders") == "all") return by_rails(comm, call);
  return allreduce_by_leaders(comm, call, in_switches);
}

}  // namespace

const Algorithm& allreduce_sharp() {
  static const Algorithm entry{
      .operation = Operation::allreduce,
      .name = "sharp",
      .summary = "InfiniBand switches reduce between nodes",
      .parameters = {{.name = "senders",
                      .help = "one rank of each node sends the whole vector, or each sends a part",
                      .type = Parameter::Type::choice,
                      .values = {"leader", "all"}}},
      .needs = Offload::sharp,
      .run = run};
  return entry;
}

}  // namespace collsim
