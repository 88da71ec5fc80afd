#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// The root multicasts to its like on each other node, and each of those broadcasts at home.
// Liu, Mamidala and Panda, IPDPS 2004.
Task run(Comm comm, Call call) {
  const Comm node = comm.within_node();
  const Comm likes = comm.across_nodes();
  // Ranks count through a node first, or through the nodes.
  const bool in_blocks = comm.size() == 1 || node.size() == 1 || comm.node_of(0) == comm.node_of(1);
  const int root_node = in_blocks ? call.root / node.size() : call.root % likes.size();
  call.root = in_blocks ? call.root % node.size() : call.root / likes.size();
  if (node.rank() == call.root)
    co_await likes.offload_bcast(Offload::multicast, call.output, root_node);
  co_await plain<bcast_binomial>()(node, call);
}

}  // namespace

const Algorithm& bcast_multicast() {
  static const Algorithm entry{.operation = Operation::bcast,
                               .name = "multicast",
                               .summary = "switches copy the root's packets to every node",
                               .needs = Offload::multicast,
                               .run = run};
  return entry;
}

}  // namespace collsim
