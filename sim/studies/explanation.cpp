#include "sim/studies/explanation.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/graph.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::studies {
namespace {

// A finding is reported only if it accounts for this share of the critical path.
constexpr double notable = 0.1;

class Explainer {
 public:
  Explainer(const sim::Point& point, const sim::RunTrace& trace)
      : point_(point),
        machine_(*point.machine),
        trace_(trace),
        path_(critical_path(trace, machine_)) {}

  Explanation run() && {
    const double calls = point_.calls() * traits_of(point_.job.operation).transfers;
    result_.seconds = to_seconds(path_.total()) / calls;
    for (std::size_t cause = 0; cause < path_.causes.size(); ++cause)
      result_.causes[cause] = to_seconds(path_.causes[cause]) / calls;
    result_.messages_on_path = path_.messages;
    result_.lower_bound = lower_bound(point_);
    if (path_.total() == Time{}) return result_;
    list_busiest_links();
    name_slow_cables();
    name_contended_uplinks();
    name_victims();
    name_far_adapters();
    name_slow_ranks();
    note(path_.in_adapter_queues,
         trace_.cache_misses == 0
             ? "Messages queue at the adapters"
             : fmt::format("Messages queue at the adapters, whose context caches miss {} times",
                           trace_.cache_misses));
    return std::move(result_);
  }

 private:
  [[nodiscard]] double share(Time span) const {
    return to_seconds(span) / to_seconds(path_.total());
  }
  [[nodiscard]] double on_path(LinkId link) const {
    const auto found = path_.links.find(link);
    return found == path_.links.end() ? 0 : share(found->second);
  }
  void note(Time span, const std::string& text) {
    if (share(span) >= notable)
      result_.findings.push_back(fmt::format("{}: {:.0f}% of the path.", text, 100 * share(span)));
  }

  void list_busiest_links() {
    std::vector<std::tuple<double, double, std::size_t>>
        loads;  // negated, so the worst sorts first
    for (std::size_t link = 0; link < trace_.link_bytes.size(); ++link) {
      if (trace_.link_bytes[link] > 0)
        loads.emplace_back(-busy_seconds(trace_, machine_, static_cast<LinkId>(link)),
                           -on_path(static_cast<LinkId>(link)), link);
    }
    constexpr std::size_t max_listed = 5;
    const auto listed =
        loads.begin() + static_cast<std::ptrdiff_t>(std::min(loads.size(), max_listed));
    std::ranges::partial_sort(loads, listed);
    for (const auto& [seconds, part, index] : std::span(loads.begin(), listed)) {
      const auto link = static_cast<LinkId>(index);
      result_.links.push_back({machine_.name_of(link), machine_.bandwidth(link),
                               -seconds / to_seconds(trace_.end), -part});
    }
  }

  [[nodiscard]] const Cable* cable_of(LinkId link) const {
    if (!machine_.is_in_fabric(link)) return nullptr;
    const std::vector<Cable>& cables = machine_.fabric().graph().cables;
    return number(link) / 2 < cables.size() ? &cables[number(link) / 2] : nullptr;
  }

  // Names cables that are slower than the median of their tier, whether by a fault or as imported.
  void name_slow_cables() {
    std::map<const Cable*, std::pair<LinkId, Time>> spans;
    for (const auto& [link, span] : path_.links) {
      if (const Cable* cable = cable_of(link))
        spans.try_emplace(cable, link, Time{}).first->second.second += span;
    }
    for (const auto& [cable, entry] : spans) {
      const auto [link, span] = entry;
      if (share(span) < notable) continue;
      const FabricGraph& graph = machine_.fabric().graph();
      std::vector<Bandwidth> rates;
      for (const Cable& other : graph.cables) {
        if (graph.joins_switches(other) == graph.joins_switches(*cable))
          rates.push_back(other.total());
      }
      std::ranges::sort(rates);
      if (const Bandwidth usual = rates[rates.size() / 2]; machine_.bandwidth(link) < usual) {
        note(span,
             fmt::format("The cable {} runs at {}, where most run at {}", graph.describe(*cable),
                         format_bandwidth(machine_.bandwidth(link)), format_bandwidth(usual)));
      }
    }
  }

  void name_contended_uplinks() {
    Time span{};
    for (const auto& [link, time] : path_.links) {
      if (const Cable* cable = cable_of(link);
          cable != nullptr && machine_.fabric().graph().joins_switches(*cable))
        span += time;
    }
    note(std::min(span, path_.of(Cause::contention) - path_.in_adapter_queues),
         "Flows contend for the links between switches");
  }

  // Names the root whose victims lose the most time, and the victims that lose the most to it.
  void name_victims() {
    constexpr std::size_t max_named = 3;
    Time simulated = trace_.end;
    for (const sim::Skip& skip : trace_.skips) simulated -= skip.skipped;
    const auto seconds_lost = [](const sim::Victims::value_type& root) {
      double seconds = 0;
      for (const auto& [nodes, flows] : root.second) seconds += flows.seconds;
      return seconds;
    };
    const auto worst = std::ranges::max_element(trace_.victims, {}, seconds_lost);
    if (worst == trace_.victims.end() || seconds_lost(*worst) < notable * to_seconds(simulated))
      return;
    std::vector<std::pair<std::pair<NodeId, NodeId>, sim::VictimFlows>> victims(
        worst->second.begin(), worst->second.end());
    std::ranges::stable_sort(victims, {},
                             [](const auto& victim) { return -victim.second.seconds; });
    std::string names;
    for (const auto& [nodes, flows] :
         std::span(victims).first(std::min(victims.size(), max_named))) {
      names += fmt::format("{}{} to {} at {}", names.empty() ? "" : ", ",
                           machine_.host_name(nodes.first), machine_.host_name(nodes.second),
                           format_bandwidth({flows.bytes / flows.seconds}));
    }
    if (victims.size() > max_named)
      names += fmt::format(", and {} more", victims.size() - max_named);
    const std::size_t others = trace_.victims.size() - 1;
    result_.findings.push_back(fmt::format(
        "Back-pressure from the full port {} stalls flows that do not cross it. The victims are "
        "{}.{}",
        machine_.name_of(worst->first), names,
        others == 0
            ? ""
            : fmt::format(" Victims of {} are not listed.", counted(others, "other port"))));
  }

  void name_far_adapters() {
    const Node& node = machine_.cluster().node();
    for (const auto& [slot, span] : path_.by_slot) {
      const RankBinding& binding = machine_.bindings()[slot];
      const auto& adapter = node.adapters[static_cast<std::size_t>(binding.rail)];
      if (adapter.socket == binding.socket) continue;
      note(span,
           fmt::format("Rank {} of a node is on socket {}, but its adapter {} is on socket {}",
                       slot, binding.socket, adapter.name, adapter.socket));
    }
  }

  void name_slow_ranks() {
    const System& system = machine_.cluster().system();
    const std::vector<double> speeds = read_rank_speeds(system, point_.job.ranks());
    const std::vector<Time> delays = read_rank_delays(system, point_.job.ranks());
    for (const auto& [rank, span] : path_.own_work) {
      const auto index = static_cast<std::size_t>(rank);
      if (!speeds.empty() && speeds[index] < 1)
        note(span, fmt::format("Rank {} works at {:g}% speed", index, 100 * speeds[index]));
      if (!delays.empty() && delays[index] > Time{})
        note(std::min(span, delays[index]),
             fmt::format("Rank {} starts {:g} us late", index, to_seconds(delays[index]) * 1e6));
    }
  }

  const sim::Point& point_;
  const Machine& machine_;
  const sim::RunTrace& trace_;
  CriticalPath path_;
  Explanation result_;
};

}  // namespace

Explanation explain(const sim::Point& point, const sim::RunTrace& trace) {
  return Explainer(point, trace).run();
}

}  // namespace collsim::studies
