#pragma once

#include <unordered_map>
#include <vector>

#include "algorithms/core/action.hpp"
#include "algorithms/core/collective_offload.hpp"
#include "sim/point/point.hpp"

namespace collsim::sim {

// How many times each byte crosses the memory bus.
constexpr float passes_of_copy = 2;
constexpr float passes_of_reduction = 3;

struct MessageEnd {
  WorldRank rank{};
  Endpoint endpoint;
};

// A relay is in the sender's node, and in the receiver's slot.
inline MessageEnd relay_end(WorldRank relay, Endpoint from, Endpoint to) {
  return {relay, {from.node, to.slot, true}};
}

// The message that an action sends or fetches. `transfer.qp_type` is set later, by Nic::connect.
struct SendDescriptor {
  MessageEnd source;
  MessageEnd target;
  Transfer transfer;
  // Under PXN, the rank whose adapter and queue pair send the message; otherwise negative.
  WorldRank relay{-1};
  std::int8_t channel = -1;  // of a kernel

  [[nodiscard]] bool is_relayed() const { return relay >= WorldRank{0}; }

  [[nodiscard]] MessageEnd initiator() const {
    if (is_relayed()) return relay_end(relay, source.endpoint, target.endpoint);
    return transfer.verb == Verb::get ? target : source;
  }
  [[nodiscard]] const MessageEnd& responder() const {
    return transfer.verb == Verb::get ? source : target;
  }
};

// The facts about a collective call that change the costs of its actions.
struct CallContext {
  LibraryTraits library_traits;
  Bytes bytes = 0;
  Memory memory = Memory::host;  // where the algorithm's buffers are
  Stack stack = Stack::native;
  bool sends_are_eager = false;
  float uncached_share = 0;
  bool forwards_data = false;  // most messages carry data that has just arrived, and is in cache
  bool is_memory_bound = false;
  std::uint8_t block_set = 0;
};

// Maps a point's ranks to places on its machine, and their actions to messages between those
// places.
class RankMap {
 public:
  explicit RankMap(const Point& point);

  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const System& system() const { return machine_.cluster().system(); }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t ranks() const { return endpoints_.size(); }

  // Returns the id that the call's fibers and actions carry. The point's own call has id 0.
  std::uint32_t add_call(const Job& job, const LibraryTraits& library_traits,
                         bool sends_are_eager = false, std::uint8_t block_set = 0);
  [[nodiscard]] const CallContext& call(std::uint32_t call_id) const { return calls_[call_id]; }

  [[nodiscard]] const Symmetry& symmetry() const { return point_.symmetry; }
  // The channels that do what the action's does, including its own.
  [[nodiscard]] int channel_copies(const detail::Action& action) const {
    return action.channel < 0 ? 1 : symmetry().channels.copies;
  }
  [[nodiscard]] bool is_simulated(WorldRank rank) const {
    return symmetry().representative_of(layout_, rank) == rank;
  }

  [[nodiscard]] Endpoint endpoint(WorldRank rank, Memory memory, std::int8_t rail = -1) const {
    const Endpoint place = endpoints_[static_cast<std::size_t>(rank)];
    return {place.node, place.slot, memory == Memory::gpu, rail};
  }
  [[nodiscard]] std::size_t nics() const { return node_count_ * rails_; }
  [[nodiscard]] std::size_t nic_of(Endpoint endpoint) const {
    return static_cast<std::size_t>(endpoint.node) * rails_ +
           static_cast<std::size_t>(machine_.working_port_of(endpoint).rail);
  }

  // In a folded run, the NIC of a simulated rank that receives what the endpoint's NIC would.
  [[nodiscard]] std::size_t simulated_nic_of(Endpoint endpoint) const {
    return simulated_nics_.empty() ? nic_of(endpoint) : simulated_nics_[nic_of(endpoint)];
  }

  // In a folded run, the ends of the copy of a message that a simulated rank receives.
  [[nodiscard]] std::pair<MessageEnd, MessageEnd> copy_to_simulated(const MessageEnd& from,
                                                                    const MessageEnd& to) const;

  [[nodiscard]] bool offers(Offload engine, detail::Group group) const;

  // The message that an action sends or fetches; for a receive, the message that it expects.
  [[nodiscard]] SendDescriptor describe(const detail::Action& action) const;
  // The adapters that the message is divided among, unless it goes over UD.
  [[nodiscard]] int stripes_of(const SendDescriptor& send) const {
    const Endpoint from = send.source.endpoint;
    if (rails_ == 1 || (from.rail >= 0 && !send.is_relayed()) ||
        from.node == send.target.endpoint.node)
      return 1;
    if (send.transfer.is_by_kernel()) return machine_.gpu_stripes();
    const Costs& costs = machine_.costs();
    return costs.uses_rdma(send.transfer) && costs.waits_for_receive(send.transfer)
               ? machine_.stripes()
               : 1;
  }

 private:
  [[nodiscard]] bool is_memory_bound(const CallContext& call) const;
  void fold_nics();
  void add_relay(SendDescriptor& send) const;

  const Point& point_;
  const Machine& machine_;
  Layout layout_;
  std::size_t node_count_;  // the job's highest node id + 1, so it includes unused nodes
  std::size_t rails_;
  std::vector<CallContext> calls_;
  std::vector<Endpoint> endpoints_;
  std::vector<std::size_t> simulated_nics_;  // by NIC; empty unless the run is folded
  // By first member: the latest group found to lie in one NVLink domain. Every chunk asks again.
  mutable std::unordered_map<WorldRank, detail::Group> in_one_domain_;
};

}  // namespace collsim::sim
