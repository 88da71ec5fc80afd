#pragma once

#include "algorithms/core/action.hpp"
#include "algorithms/core/collective_offload.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::sim {

// How often each byte crosses the memory bus.
constexpr float passes_of_copy = 2;
constexpr float passes_of_reduction = 3;

// One end of a message.
struct MessageEnd {
  WorldRank rank{};
  Endpoint endpoint;
};

// An action as a message. Its service is left to Connections.
struct SendDescriptor {
  MessageEnd source;
  MessageEnd target;
  Transfer transfer;

  [[nodiscard]] const MessageEnd& initiator() const {
    return transfer.verb == Verb::get ? target : source;
  }
  [[nodiscard]] const MessageEnd& responder() const {
    return transfer.verb == Verb::get ? source : target;
  }
};

// What the costs of an action owe to the call that it is part of.
struct CallContext {
  LibraryTraits library_traits;
  Bytes bytes = 0;
  Memory memory = Memory::host;  // that its algorithm works in
  Stack stack = Stack::own;
  bool sends_are_eager = false;
  float uncached_share = 0;
  bool sources_are_recent = false;  // so a short message is read from cache, wherever it is written
  bool memory_is_crowded = false;
};

// A rank's part in one call of the point. An algorithm may fork before it first suspends, which
// only a running strand can do.
Task call_once(Comm comm, const Point* point);

// Where a point's ranks are on its machine.
class RankMap {
 public:
  explicit RankMap(const Point& point);

  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  // Returns the ticket for that call's strand. The point's own call has 0.
  std::uint32_t add_call(const Job& job, const LibraryTraits& library_traits,
                         bool sends_are_eager = false);
  [[nodiscard]] const CallContext& conditions(std::uint32_t call_id) const {
    return calls_[call_id];
  }
  [[nodiscard]] std::size_t ranks() const { return homes_.size(); }
  // The ranks that each one that plays stands for.
  [[nodiscard]] int copies() const {
    return point_.uses_rail_symmetry ? layout_.ranks_per_node : 1;
  }
  [[nodiscard]] bool plays(WorldRank rank) const {
    return !point_.uses_rail_symmetry || layout_.slot_of(rank) == 0;
  }

  [[nodiscard]] Endpoint endpoint(WorldRank rank, Memory memory, std::int8_t rail = -1) const {
    const Endpoint home = homes_[static_cast<std::size_t>(rank)];
    return {home.node, home.slot, memory == Memory::gpu, rail};
  }
  [[nodiscard]] std::size_t adapters() const { return extent_ * rails_; }
  [[nodiscard]] std::size_t adapter_of(Endpoint endpoint) const {
    return static_cast<std::size_t>(endpoint.node) * rails_ +
           static_cast<std::size_t>(machine_.port_of(endpoint).rail);
  }

  [[nodiscard]] bool offers(Offload engine, detail::Group group) const;
  // Of a send, a put, a get or their kin; or of the message that a receive expects.
  [[nodiscard]] SendDescriptor descriptor(const detail::Action& action) const;
  [[nodiscard]] bool is_striped(const SendDescriptor& descriptor) const {
    return descriptor.source.endpoint.rail < 0 &&
           descriptor.source.endpoint.node != descriptor.target.endpoint.node &&
           machine_.costs().uses_rdma(descriptor.transfer) &&
           machine_.costs().waits_for_receive(descriptor.transfer) && machine_.stripes() > 1;
  }

 private:
  [[nodiscard]] bool memory_is_crowded(const CallContext& call) const;

  const Point& point_;
  const Machine& machine_;
  Layout layout_;
  std::size_t extent_;
  std::size_t rails_;
  std::vector<CallContext> calls_;
  std::vector<Endpoint> homes_;
};

}  // namespace collsim::sim
