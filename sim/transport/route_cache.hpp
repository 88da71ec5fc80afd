#pragma once

#include <vector>

#include "sim/engine/flows.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// Finds each message's route and stages. A rank in a ring sends alike message after message, so the
// last are kept for one that has the same peer twice in a row.
class RouteCache {
 public:
  RouteCache(const RankMap& rank_map, Flows& flows)
      : costs_(rank_map.machine().costs()),
        flows_(flows),
        last_targets_(std::min(rank_map.ranks(), max_kept), WorldRank{-1}),
        kept_(last_targets_.size()) {}

  // Gives the flow its links. The route lasts until the next call.
  const Route& plan(Flow& flow, const SendDescriptor& descriptor, MessageCosts& costs) {
    const std::size_t slot = static_cast<std::size_t>(descriptor.source.rank) % max_kept;
    const bool repeats =
        std::exchange(last_targets_[slot], descriptor.target.rank) == descriptor.target.rank;
    const Question question{flow.from, flow.to, flow.route_kind, flows_.epoch(),
                            descriptor.transfer};
    Kept& kept = kept_[slot];
    if (repeats && kept.question == question) {
      flow.epoch = question.epoch;
      flow.follow(kept.route);
      costs = kept.costs;
      return kept.route;
    }
    const Route& route = flows_.route(flow);
    costs = costs_.message_costs(descriptor.transfer, route);
    if (repeats) {
      kept.question = question;
      kept.route = route;
      kept.costs = costs;
    }
    return route;
  }

 private:
  // Beyond so many ranks, reading them back from memory would cost more than it spares.
  static constexpr std::size_t max_kept = 4096;

  // All that a route and its stages depend on.
  struct Question {
    Endpoint from;
    Endpoint to;
    RouteKind route_kind = RouteKind::plain;
    std::uint32_t epoch = UINT32_MAX;
    Transfer transfer;

    bool operator==(const Question&) const = default;
  };
  struct Kept {
    Question question;
    Route route;
    MessageCosts costs;
  };

  const Costs& costs_;
  Flows& flows_;
  std::vector<WorldRank> last_targets_;
  std::vector<Kept> kept_;
};

}  // namespace collsim::sim
