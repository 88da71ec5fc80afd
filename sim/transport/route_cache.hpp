#pragma once

#include <vector>

#include "sim/engine/flows.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// Finds each message's route and costs. A rank in a ring sends many equal messages, so both are
// cached for a rank that sends to the same peer twice in a row.
class RouteCache {
 public:
  RouteCache(const RankMap& rank_map, Flows& flows)
      : costs_(rank_map.machine().costs()),
        flows_(flows),
        last_targets_(std::min(rank_map.ranks(), max_entries), WorldRank{-1}),
        entries_(last_targets_.size()) {}

  // Sets the flow's links, and fills in `costs`. The returned route lasts until the next call.
  const Route& find(Flow& flow, const SendDescriptor& send, MessageCosts& costs) {
    const std::size_t slot = static_cast<std::size_t>(send.source.rank) % max_entries;
    const bool repeats = std::exchange(last_targets_[slot], send.target.rank) == send.target.rank;
    const CacheKey key{flow.from, flow.to, flow.route_spec, flows_.epoch(), send.transfer};
    Entry& entry = entries_[slot];
    if (repeats && entry.key == key) {
      flow.epoch = key.epoch;
      flows_.set_route(flow, entry.route);
      costs = entry.costs;
      return entry.route;
    }
    const Route& route = flows_.route(flow);
    costs = costs_.message_costs(send.transfer, route);
    if (repeats) {
      entry.key = key;
      entry.route = route;
      entry.costs = costs;
    }
    return route;
  }

 private:
  // A larger table would miss the CPU cache, and cost more than it saves.
  static constexpr std::size_t max_entries = 4096;

  // All that a route and its costs depend on.
  struct CacheKey {
    Endpoint from;
    Endpoint to;
    RouteSpec route_spec;
    std::uint32_t epoch = UINT32_MAX;
    Transfer transfer;

    bool operator==(const CacheKey&) const = default;
  };
  struct Entry {
    CacheKey key;
    Route route;
    MessageCosts costs;
  };

  const Costs& costs_;
  Flows& flows_;
  std::vector<WorldRank> last_targets_;
  std::vector<Entry> entries_;
};

}  // namespace collsim::sim
