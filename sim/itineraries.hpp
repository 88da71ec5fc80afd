#pragma once

#include <vector>

#include "sim/flows.hpp"
#include "sim/seating.hpp"

namespace collsim::sim {

// Finds each message's route and stages. A rank in a ring sends alike message after message, so the
// last are kept for one that has the same peer twice in a row.
class Itineraries {
 public:
  Itineraries(const Seating& seating, Flows& flows)
      : costs_(seating.machine().costs()),
        flows_(flows),
        last_targets_(std::min(seating.ranks(), most_kept), WorldRank{-1}),
        kept_(last_targets_.size()) {}

  // Gives the flow its links. The route lasts until the next call.
  const Route& plan(Flow& flow, const Dispatch& dispatch, Passage& passage) {
    const std::size_t slot = static_cast<std::size_t>(dispatch.source.rank) % most_kept;
    const bool repeats =
        std::exchange(last_targets_[slot], dispatch.target.rank) == dispatch.target.rank;
    const Question question{flow.from, flow.to, flow.manner, flows_.epoch(), dispatch.transfer};
    Kept& kept = kept_[slot];
    if (repeats && kept.question == question) {
      flow.epoch = question.epoch;
      flow.follow(kept.route);
      passage = kept.passage;
      return kept.route;
    }
    const Route& route = flows_.route(flow);
    passage = costs_.passage(dispatch.transfer, route);
    if (repeats) {
      kept.question = question;
      kept.route = route;
      kept.passage = passage;
    }
    return route;
  }

 private:
  // Beyond so many ranks, reading them back from memory would cost more than it spares.
  static constexpr std::size_t most_kept = 4096;

  // All that a route and its stages depend on.
  struct Question {
    Endpoint from;
    Endpoint to;
    Manner manner = Manner::plain;
    std::uint32_t epoch = UINT32_MAX;
    Transfer transfer;

    bool operator==(const Question&) const = default;
  };
  struct Kept {
    Question question;
    Route route;
    Passage passage;
  };

  const Costs& costs_;
  Flows& flows_;
  std::vector<WorldRank> last_targets_;
  std::vector<Kept> kept_;
};

}  // namespace collsim::sim
