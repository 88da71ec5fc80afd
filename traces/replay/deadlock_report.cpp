#include "traces/replay/deadlock_report.hpp"

#include <algorithm>

#include "algorithms/drivers/tag_matcher.hpp"
#include "models/base/errors.hpp"

namespace collsim::replay {
namespace {

struct BlockedOp {
  RankOp blocked;
  std::optional<RankOp> partner{};  // the matching operation, which is never reached
};

// Visits the steps that were never ready.
void for_each_unreached(const Graph& graph, const std::vector<WaitCounts>& wait_counts,
                        const auto& visit) {
  for (std::size_t rank = 0; rank < wait_counts.size(); ++rank) {
    for (Step step = 0; step < wait_counts[rank].size(); ++step) {
      if (wait_counts[rank][step] != 0 && wait_counts[rank][step] != has_ended)
        visit(RankOp{static_cast<int>(rank), &graph.ranks[rank]->steps()[step]});
    }
  }
}

// Matches the unreached operations against the blocked ones, as if the trace had gone on.
std::vector<BlockedOp> find_message_partners(const Graph& graph,
                                             const std::vector<WaitCounts>& wait_counts,
                                             const std::vector<RankOp>& unmatched) {
  constexpr std::size_t unreached = SIZE_MAX;
  std::vector<BlockedOp> stuck;
  drivers::TagMatcher<std::size_t> matcher(static_cast<int>(wait_counts.size()));
  const auto offer = [&](const RankOp& blocked, std::size_t index) {
    const TraceOp& op = *blocked.op;
    return op.kind == TraceOp::send
               ? matcher.send(WorldRank{op.peer}, {blocked.rank, op.tag}, index)
               : matcher.receive(WorldRank{blocked.rank}, {op.peer, op.tag}, index);
  };
  for (const RankOp& blocked : unmatched) {
    offer(blocked, stuck.size());
    stuck.push_back({blocked});
  }
  for_each_unreached(graph, wait_counts, [&](const RankOp& blocked) {
    if (blocked.op->kind > TraceOp::receive) return;
    if (const std::size_t met = offer(blocked, unreached).value_or(unreached); met != unreached)
      stuck[met].partner = blocked;
  });
  return stuck;
}

void add_collectives(const Graph& graph, const std::vector<WaitCounts>& wait_counts,
                     std::vector<BlockedOp>& stuck) {
  const auto key = [&](const TraceOp& op) {
    return std::pair(graph.collectives[op.amount].group, op.tag);
  };
  std::map<std::pair<std::uint32_t, std::uint64_t>, RankOp> absent;
  for_each_unreached(graph, wait_counts, [&](const RankOp& blocked) {
    if (blocked.op->kind == TraceOp::collective) absent.try_emplace(key(*blocked.op), blocked);
  });
  for (std::size_t rank = 0; rank < wait_counts.size(); ++rank) {
    for (Step step = 0; step < wait_counts[rank].size(); ++step) {
      const TraceOp& op = graph.ranks[rank]->steps()[step];
      if (wait_counts[rank][step] != 0 || op.kind != TraceOp::collective) continue;
      if (const auto found = absent.find(key(op)); found != absent.end())
        stuck.push_back({{static_cast<int>(rank), &op}, found->second});
    }
  }
}

}  // namespace

std::string deadlock_report(const Graph& graph, const std::vector<WaitCounts>& wait_counts,
                            const std::vector<RankOp>& unmatched) {
  std::vector<BlockedOp> stuck = find_message_partners(graph, wait_counts, unmatched);
  add_collectives(graph, wait_counts, stuck);
  if (stuck.empty()) return {};
  // Operations with no partner at all are the root cause, so they come first.
  std::ranges::stable_sort(stuck, {}, [](const BlockedOp& entry) {
    return std::tuple(entry.partner.has_value(), entry.blocked.rank, entry.blocked.op->line);
  });
  const auto cite = [&](const RankOp& blocked) {
    return graph.ranks[static_cast<std::size_t>(blocked.rank)]->origin().cite(blocked.op->line);
  };
  constexpr std::size_t max_shown = 8;
  std::string text =
      stuck.front().partner ? "the trace deadlocks:" : "the trace has unmatched messages:";
  for (const auto& [blocked, partner] : std::span(stuck).first(std::min(stuck.size(), max_shown))) {
    text += fmt::format("\n  {}: rank {}'s {} ", cite(blocked), blocked.rank,
                        graph.describe(*blocked.op));
    if (partner) {
      text +=
          fmt::format("waits for rank {}, which never reaches {}", partner->rank, cite(*partner));
    } else {
      text += blocked.op->kind == TraceOp::send ? "has no receive" : "has no send";
    }
  }
  if (stuck.size() > max_shown) text += fmt::format("\n  and {} more", stuck.size() - max_shown);
  return text;
}

}  // namespace collsim::replay
