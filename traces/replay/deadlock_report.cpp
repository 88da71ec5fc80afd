#include "traces/replay/deadlock_report.hpp"

#include <algorithm>

#include "algorithms/drivers/tag_matcher.hpp"
#include "models/base/errors.hpp"

namespace collsim::replay {
namespace {

struct Finding {
  Waiter waiter;
  std::optional<Waiter> partner{};  // that it waits for, and that is never reached
};

// Visits the steps that were never ready.
void for_each_unreached(const Graph& graph, const std::vector<Needs>& needs, const auto& visit) {
  for (std::size_t rank = 0; rank < needs.size(); ++rank) {
    for (Step step = 0; step < needs[rank].size(); ++step) {
      if (needs[rank][step] != 0 && needs[rank][step] != has_ended)
        visit(Waiter{static_cast<int>(rank), &graph.ranks[rank]->steps()[step]});
    }
  }
}

// Lets the rest of the trace meet those that wait, as if nothing held it up.
std::vector<Finding> find_message_partners(const Graph& graph, const std::vector<Needs>& needs,
                                           const std::vector<Waiter>& unmatched) {
  constexpr std::size_t unreached = SIZE_MAX;
  std::vector<Finding> findings;
  drivers::TagMatcher<std::size_t> mailroom(static_cast<int>(needs.size()));
  const auto offer = [&](const Waiter& waiter, std::size_t index) {
    const TraceOp& op = *waiter.op;
    return op.kind == TraceOp::send
               ? mailroom.send(WorldRank{op.peer}, {waiter.rank, op.tag}, index)
               : mailroom.receive(WorldRank{waiter.rank}, {op.peer, op.tag}, index);
  };
  for (const Waiter& waiter : unmatched) {
    offer(waiter, findings.size());
    findings.push_back({waiter});
  }
  for_each_unreached(graph, needs, [&](const Waiter& waiter) {
    if (waiter.op->kind > TraceOp::receive) return;
    if (const std::size_t met = offer(waiter, unreached).value_or(unreached); met != unreached)
      findings[met].partner = waiter;
  });
  return findings;
}

void add_collectives(const Graph& graph, const std::vector<Needs>& needs,
                     std::vector<Finding>& findings) {
  const auto key = [&](const TraceOp& op) {
    return std::pair(graph.collectives[op.amount].group, op.tag);
  };
  std::map<std::pair<std::uint32_t, std::uint64_t>, Waiter> absent;
  for_each_unreached(graph, needs, [&](const Waiter& waiter) {
    if (waiter.op->kind == TraceOp::collective) absent.try_emplace(key(*waiter.op), waiter);
  });
  for (std::size_t rank = 0; rank < needs.size(); ++rank) {
    for (Step step = 0; step < needs[rank].size(); ++step) {
      const TraceOp& op = graph.ranks[rank]->steps()[step];
      if (needs[rank][step] != 0 || op.kind != TraceOp::collective) continue;
      if (const auto found = absent.find(key(op)); found != absent.end())
        findings.push_back({{static_cast<int>(rank), &op}, found->second});
    }
  }
}

}  // namespace

std::string deadlock_report(const Graph& graph, const std::vector<Needs>& needs,
                            const std::vector<Waiter>& unmatched) {
  std::vector<Finding> findings = find_message_partners(graph, needs, unmatched);
  add_collectives(graph, needs, findings);
  if (findings.empty()) return {};
  // Those with no partner at all are the cause; the others follow from them.
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.partner.has_value(), finding.waiter.rank, finding.waiter.op->line);
  });
  const auto cite = [&](const Waiter& waiter) {
    return graph.ranks[static_cast<std::size_t>(waiter.rank)]->origin().cite(waiter.op->line);
  };
  constexpr std::size_t max_shown = 8;
  std::string text =
      findings.front().partner ? "the trace deadlocks:" : "the trace has unmatched messages:";
  for (const auto& [waiter, partner] :
       std::span(findings).first(std::min(findings.size(), max_shown))) {
    text +=
        fmt::format("\n  {}: rank {}'s {} ", cite(waiter), waiter.rank, graph.describe(*waiter.op));
    if (partner) {
      text +=
          fmt::format("waits for rank {}, which never reaches {}", partner->rank, cite(*partner));
    } else {
      text += waiter.op->kind == TraceOp::send ? "has no receive" : "has no send";
    }
  }
  if (findings.size() > max_shown)
    text += fmt::format("\n  and {} more", findings.size() - max_shown);
  return text;
}

}  // namespace collsim::replay
