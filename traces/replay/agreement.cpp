// Checks that ranks agree on their collectives, which match only by their order within a group.
#include <algorithm>

#include "models/base/errors.hpp"
#include "traces/replay/graph.hpp"

namespace collsim::replay {
namespace {

using Calls = std::vector<const TraceOp*>;

std::map<std::uint32_t, Calls> calls_by_group(const Graph& graph, const RankGraph& rank) {
  std::map<std::uint32_t, Calls> found;
  for (const TraceOp& step : rank.steps()) {
    if (step.kind != TraceOp::collective) continue;
    Calls& calls = found[graph.collectives[step.amount].group];
    calls.resize(std::max<std::size_t>(calls.size(), step.tag + 1));
    calls[step.tag] = &step;
  }
  return found;
}

struct RankCalls {
  int rank = -1;
  Calls calls;
};

void require_same(const Graph& graph, const Group& group, const RankCalls& first,
                  const RankCalls& other) {
  const auto [ours, theirs] =
      std::ranges::mismatch(first.calls, other.calls, {}, &TraceOp::amount, &TraceOp::amount);
  if (ours == first.calls.end() && theirs == other.calls.end()) return;
  const auto index = static_cast<std::size_t>(ours - first.calls.begin());
  const auto describe_call = [&](const RankCalls& rank_calls) {
    const Origin& origin = graph.ranks[static_cast<std::size_t>(rank_calls.rank)]->origin();
    if (index == rank_calls.calls.size()) {
      return fmt::format("{}: rank {} ends after {}", origin.cite(0), rank_calls.rank,
                         counted(index, "collective"));
    }
    const TraceOp& call = *rank_calls.calls[index];
    return fmt::format("{}: rank {} calls {}", origin.cite(call.line), rank_calls.rank,
                       graph.describe(call));
  };
  throw InputError("ranks {} and {} disagree on collective {} of group {}:\n  {}\n  {}", first.rank,
                   other.rank, index + 1, in_quotes(group.name), describe_call(first),
                   describe_call(other));
}

}  // namespace

void Graph::require_agreement() const {
  std::vector<std::vector<std::uint32_t>> memberships(ranks.size());
  for (std::uint32_t group = 0; group < groups.size(); ++group) {
    for (const int rank : groups[group].members)
      memberships[static_cast<std::size_t>(rank)].push_back(group);
  }
  std::vector<RankCalls> firsts(groups.size());
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const auto rank = static_cast<int>(index);
    std::map<std::uint32_t, Calls> calls = calls_by_group(*this, *ranks[index]);
    for (const std::uint32_t group : memberships[index]) {
      RankCalls rank_calls{rank, std::move(calls[group])};
      calls.erase(group);
      if (firsts[group].rank < 0) {
        firsts[group] = std::move(rank_calls);
      } else {
        require_same(*this, groups[group], firsts[group], rank_calls);
      }
    }
    if (calls.empty()) continue;
    const auto& [group, strays] = *calls.begin();
    throw InputError("{}: rank {} calls {} in group {}, which it is no member of.",
                     ranks[index]->origin().cite(strays.front()->line), rank,
                     describe(*strays.front()), in_quotes(groups[group].name));
  }
}

}  // namespace collsim::replay
