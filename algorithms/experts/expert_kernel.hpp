// What the algorithms of dispatch and combine have in common.
#pragma once

#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/node_grid.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// A kernel that posts its own writes, as DeepEP's do through NVSHMEM. Its thread blocks take the
// messages in turn.
class ExpertKernel {
 public:
  // Messages match only within their stream.
  enum Stream : std::uint8_t { counts, relayed_counts, tokens, relayed_tokens };

  ExpertKernel(const Comm& comm, const Call& call)
      : comm_(detail::Runtime::initiated_by_gpu(comm)),
        thread_blocks_(call.settings->integer("thread_blocks")) {}

  static Parameter thread_blocks_parameter(std::string usual) {
    return {.name = "thread_blocks",
            .help = "the thread blocks that share a GPU's writes",
            .values = {std::move(usual)},
            .most = max_channels - 1};
  }

  Request send(Stream stream, const Buffer& data, int to, Where where = Where::current()) {
    next_ = (next_ + 1) % thread_blocks_;
    return comm_.tagged(stream).on_channel(next_, Protocol::simple).send(data, to, where);
  }
  // Warps of their own hand these to the NIC, so they keep their order whatever the others write.
  Request send_to_nic(const Buffer& data, int to, Where where = Where::current()) const {
    return comm_.tagged(tokens).on_channel(thread_blocks_, Protocol::simple).send(data, to, where);
  }
  // The data is written in place, so a receive keeps no thread block busy.
  Request recv(Stream stream, const Buffer& data, int from, Where where = Where::current()) const {
    return comm_.tagged(stream).on_channel(0, Protocol::simple).recv(data, from, where);
  }

 private:
  Comm comm_;
  int thread_blocks_;
  int next_ = 0;
};

// The other ranks, counting nodes and slots from the caller's, so that all ranks see one order.
inline std::vector<int> peers_from_here(const Comm& comm) {
  const NodeGrid grid(comm);
  std::vector<int> peers;
  peers.reserve(static_cast<std::size_t>(comm.size()));
  for (int step = 0; step < grid.nodes(); ++step) {
    const int node = (grid.node_of(comm.rank()) + step) % grid.nodes();
    const int size = grid.size_of(node);
    for (int slot = step == 0 ? 1 : 0; slot < size; ++slot)
      peers.push_back(grid.rank_at(node, (grid.slot_of(comm.rank()) + slot) % size));
  }
  return peers;
}

// The busiest rank's load over the mean.
inline double imbalance_of(const TokenRouting& routing) {
  return static_cast<double>(routing.max_load()) / routing.spec().tokens / routing.spec().top_k;
}

}  // namespace collsim
