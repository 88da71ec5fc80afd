#pragma once

#include <unordered_set>

#include "sim/transport/channel.hpp"
#include "sim/transport/channel_copies.hpp"
#include "sim/transport/one_sided.hpp"
#include "sim/transport/rendezvous.hpp"
#include "sim/transport/route_cache.hpp"
#include "sim/transport/switch_offloads.hpp"

namespace collsim::sim {

// The simulated back end of the algorithms. It matches sends with receives, finds each message's
// route and costs, and hands the message to its protocol.
class SimTransport final : detail::Wire {
 public:
  SimTransport(const RankMap& rank_map, EventQueue& queue, Flows& flows, Hosts& hosts, Nic& nic);

  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }
  [[nodiscard]] HostProgress& progress() { return progress_; }
  [[nodiscard]] LocalExecutor& executor() { return executor_; }
  // Call this before any rank runs.
  void set_tracer(MessageTracer& tracer);

  // Once a shortcut pairs a send with another block's receive, the two may differ by one element.
  void tolerate_uneven_blocks() { count_tolerance_ = 1; }

  // True once a loop has sent a message that would cost much less with one element fewer, as just
  // above the eager limit. Iterations whose sizes differ by one element are then not alike.
  [[nodiscard]] bool has_met_cost_step() const { return has_met_cost_step_; }

  // Throws a RunError if a rank still waits, or a message was never received.
  void require_finished() const;
  [[nodiscard]] Time last_receipt(WorldRank rank) const {
    return context_.last_receipts[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] std::uint64_t offloads_posted() const { return offloads_.posts(); }

 private:
  using Action = detail::Action;

  // A protocol in its two forms: driven by cores, and on an NCCL channel.
  template <class Base>
  struct ProtocolPair {
    explicit ProtocolPair(ProtocolContext& context) : plain(context), on_channel(context) {}
    MessageProtocol& select(const MessageCosts& costs) {
      return costs.on_channel ? on_channel : plain;
    }

    Base plain;
    ChannelProtocol<Base> on_channel;
  };

  void send(Action& action) override { start(match_send(action), action); }
  void receive(Action& action) override;
  void put(Action& action) override;
  void get(Action& action) override {
    start(new_message(detail::MatchKey::incoming(action)), action);
  }

  Message& new_message(const detail::MatchKey& key);
  [[nodiscard]] detail::MatchKey key_of_receive(const Action& action) const;
  void require_same_shape(const Message& message) const;
  Message& match_send(Action& action);
  void start(Message& message, Action& action);
  Time register_buffers(Message& message, const SendDescriptor& send);
  void look_for_cost_step(const Message& message, Transfer transfer, const Route& route);
  void add_disturbances(Message& message, const SendDescriptor& send);
  MessageProtocol& protocol_for(const Message& message);

  HostProgress progress_;
  LocalExecutor executor_;
  ProtocolContext context_;
  ProtocolPair<EagerProtocol> eager_{context_};
  ProtocolPair<RendezvousProtocol> rendezvous_{context_};
  ProtocolPair<PutProtocol> put_{context_};
  ProtocolPair<GetProtocol> get_{context_};
  ChannelCopies channel_copies_{context_};
  RouteCache route_cache_;
  SwitchOffloads offloads_;
  Tracked<Time> jitter_;
  std::uint64_t jitter_draws_ = 0;
  std::uint64_t count_tolerance_ = 0;
  std::unordered_set<std::uint64_t> sizes_in_loops_;  // each with its locality
  bool has_met_cost_step_ = false;
  // Each key's queue holds either sends that await a receive, or receives that await a send.
  detail::Matcher<Message> unmatched_;
  detail::Runtime runtime_;  // last, since its coroutines use the rest as they are destroyed
};

}  // namespace collsim::sim
