#pragma once

#include "emu/fabric/fabric_protocol.hpp"

namespace collsim::emu {

// A rank's endpoint on one adapter or on shared memory, with the protocols that run over it. It
// talks to one port of each peer.
struct Port {
  Port(const ProviderInfo& provider_info, Arena& arena, const GpuDevice* device, int rank,
       int ranks, const EagerLimits& limits);

  ProviderInfo adapter;
  FabricEndpoint endpoint;
  FabricProtocol protocol;
  std::unique_ptr<DataPath> gpu_path{};  // null in a host job
  bool is_polled = false;
};

// Chooses the port of each message, as `sim` chooses its route. Both ends make the same choice.
class Router {
 public:
  static constexpr int no_hint = -1;

  struct Ports {
    std::vector<std::unique_ptr<Port>> rails{};
    std::vector<int> nearest_rails{};  // by rank
    // Joins the ranks' nearest adapters across rails. Without it, a message that has no hint stays
    // on its sender's nearest rail.
    std::unique_ptr<Port> cross_rail{};
    std::unique_ptr<Port> shared_memory{};
    std::vector<bool> is_on_node{};  // by rank
  };

  Router(Ports ports, WorldRank rank);

  [[nodiscard]] const Ports& ports() const { return ports_; }
  [[nodiscard]] int rails() const { return static_cast<int>(ports_.rails.size()); }
  [[nodiscard]] int nearest_rail(WorldRank rank) const {
    return ports_.nearest_rails[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] bool is_on_node(const MatchKey& key) const {
    return ports_.is_on_node[static_cast<std::size_t>(key.from == rank_ ? key.to : key.from)];
  }

  // Also starts to poll that port.
  Port& port_for(const MatchKey& key, int rail = no_hint) {
    if (ports_.shared_memory && is_on_node(key)) return *ports_.shared_memory;
    if (rail == no_hint && ports_.cross_rail) return *ports_.cross_rail;
    return activate(
        *ports_.rails[static_cast<std::size_t>(rail == no_hint ? nearest_rail(key.from) : rail)]);
  }
  // A port that reaches every rank of the node, and is always polled.
  [[nodiscard]] Port& port_within_node() const { return *polled_.front(); }
  // The ports that a message with that key may take, under any hint.
  [[nodiscard]] std::vector<Port*> ports_for(const MatchKey& key) const;
  [[nodiscard]] std::vector<Port*> all_ports() const;

  // Each port that is polled delays the others' messages. So a rail that only hints reach is
  // polled from its first use until `deactivate_rails`, which needs all messages to have arrived.
  Port& activate(Port& port) {
    if (!std::exchange(port.is_polled, true)) polled_.push_back(&port);
    return port;
  }
  void deactivate_rails();
  // True if any operation completed.
  bool poll();

 private:
  Ports ports_;
  WorldRank rank_;
  std::vector<Port*> polled_;
  std::size_t always_polled_ = 0;  // the first of `polled_`
};

}  // namespace collsim::emu
