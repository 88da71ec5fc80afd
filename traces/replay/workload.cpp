#include "traces/replay/workload.hpp"

#include <algorithm>

namespace collsim::replay {

Time Outcome::finish() const { return std::ranges::max(ranks, {}, &RankTimes::finish).finish; }

std::optional<double> TrainingFigures::mfu(Time step) const {
  if (peak.per_second == 0) return {};
  return model_flops / to_seconds(step) / (peak.per_second * tensor * context * data * pipeline);
}

void Outcome::merge(const Outcome& part) {
  if (part.finish() > finish()) critical_path = part.critical_path;
  spans.insert(spans.end(), part.spans.begin(), part.spans.end());
  lacks_spans |= part.lacks_spans;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (part.ranks[rank].finish > ranks[rank].finish) ranks[rank] = part.ranks[rank];
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[index].calls += part.rows[index].calls;
    rows[index].bytes += part.rows[index].bytes;
    rows[index].seconds += part.rows[index].seconds;
  }
  traffic.messages += part.traffic.messages;
  traffic.payload_bytes += part.traffic.payload_bytes;
}

std::vector<Outcome> play(std::vector<Part> parts) {
  drivers::ReplayBackend& backend = *parts.front().second.backend;
  const detail::Traffic before = backend.runtime().traffic();
  std::vector<std::unique_ptr<Replayer>> replayers;
  replayers.reserve(parts.size());
  for (auto& [workload, context] : parts) replayers.push_back(workload->start(std::move(context)));
  backend.run();
  const detail::Traffic after = backend.traffic();
  std::vector<Outcome> outcomes;
  outcomes.reserve(replayers.size());
  for (const auto& replayer : replayers) {
    outcomes.push_back(replayer->outcome());
    outcomes.back().shortcuts = backend.shortcuts();
    outcomes.back().traffic = {after.messages - before.messages,
                               after.payload_bytes - before.payload_bytes};
  }
  return outcomes;
}

}  // namespace collsim::replay
