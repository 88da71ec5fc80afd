#include "sim/run/repeated_calls.hpp"

#include <algorithm>
#include <set>

#include "models/fabric/params.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {
namespace {

constexpr int agreements_to_skip = 2;
constexpr int skips_per_agreement = 32;
constexpr double span_tolerance = 0.005;

// True if a call's time may change while the ranks do the same.
bool varies_with_time(const Machine& machine) {
  return !machine.later_faults().empty() ||
         is_any_set(machine.cluster().system(),
                    {&param::noise_duration, &param::jitter, &param::background_load});
}

// True if flows can meet only at the adapters.
bool is_non_blocking(const Machine& machine) {
  const System& system = machine.cluster().system();
  if (!machine.link_faults().empty() || machine.is_lossless() ||
      is_any_set(system, {&param::fabric_import, &param::taper, &param::hosts_per_leaf,
                          &param::uplinks_per_leaf, &param::spines, &param::leaves_per_pod,
                          &param::uplinks_per_spine, &param::cores}))
    return false;
  const Choice topology = system.get(param::topology);
  return topology == "star" ||
         (topology == "fat_tree" && machine.epochs().front().router->spreads());
}

}  // namespace

RepeatedCalls::RepeatedCalls(Simulator& simulator)
    : simulator_(simulator), loads_(rank_map_.ranks()) {}

RepeatedCalls::Series RepeatedCalls::make_series(const RankGroup& group) const {
  const Machine& machine = rank_map_.machine();
  const Layout& layout = rank_map_.layout();
  const Memory memory = rank_map_.point().job.memory;
  const bool has_nvswitch = memory == Memory::gpu && machine.cluster().has_nvswitch() &&
                            layout.ranks_per_node <= machine.cluster().gpus();
  Series series;
  std::set<int> domains;
  std::set<WorldRank> representatives;
  for (const WorldRank member : group.members) {
    const NodeId node = rank_map_.endpoint(member, memory).node;
    domains.insert(has_nvswitch ? machine.domain_of(node) : number(node));
    representatives.insert(rank_map_.symmetry().representative_of(layout, member));
    if (rank_map_.is_simulated(member)) series.members.push_back(member);
  }
  std::ranges::sort(series.members);
  series.calls_begun.resize(series.members.size());
  const bool fills_nodes = group.layout.min_per_node() == layout.ranks_per_node;
  series.has_own_links =
      representatives.size() == series.members.size() && !varies_with_time(machine);
  if (domains.size() < group.members.size()) {
    series.media.push_back(within_domain);
    series.has_own_links &= has_nvswitch || fills_nodes;
  }
  if (domains.size() > 1) {
    series.media.push_back(fabric);
    series.has_own_links &= is_non_blocking(machine) &&
                            (fills_nodes || layout.ranks_per_node <= machine.cluster().rails());
  }
  return series;
}

RepeatedCalls::Series& RepeatedCalls::series_of(const Comm& comm,
                                                const drivers::Selection& selection) {
  const auto [entry, is_new] = series_.try_emplace(&selection);
  if (is_new)
    entry->second = make_series(runtime_.rank_group(detail::Runtime::rank_group_index(comm)));
  return entry->second;
}

void RepeatedCalls::note_message(WorldRank from, WorldRank to, bool begins) {
  if (series_.empty()) return;
  const Memory memory = rank_map_.point().job.memory;
  const PeerLocality locality = rank_map_.machine().locality(rank_map_.endpoint(from, memory),
                                                             rank_map_.endpoint(to, memory));
  for (const WorldRank rank : {from, to}) {
    Load& load = load_of(rank, locality == PeerLocality::other_node ? fabric : within_domain);
    load.in_flight = std::max(0, load.in_flight + (begins ? 1 : -1));
    if (begins) ++load.begun;
  }
}

RepeatedCalls::Load RepeatedCalls::change_load(const Series& series, WorldRank rank, int by) {
  Load sum;
  for (const Medium medium : series.media) {
    Load& load = load_of(rank, medium);
    sum.in_flight += load.in_flight;
    load.in_flight += by;
    if (by > 0) ++load.begun;
    sum.begun += load.begun;
  }
  return sum;
}

// The first member to arrive decides for all.
RepeatedCalls::OpenCall RepeatedCalls::decide(Series& series, WorldRank rank, bool is_last) {
  const std::uint64_t actions =
      runtime_.actions_posted().front() * static_cast<std::uint64_t>(rank_map_.symmetry().copies());
  if (!is_last && series.has_own_links && series.agreements >= agreements_to_skip &&
      series.skipped < skips_per_agreement * series.agreements &&
      change_load(series, rank, 0).in_flight == 0 &&
      actions >= rank_map_.point().shortcuts.min_actions &&
      !simulator_.nic().depends_on_history()) {
    has_skipped_ = true;
    ++series.skipped;
    series.skipped_weight += runtime_.running().weight;
    return {.is_skipped = true};
  }
  return {.added_weight = std::exchange(series.skipped_weight, 0),
          .exits = std::vector<Time>(series.members.size())};
}

void RepeatedCalls::learn(Series& series, const OpenCall& call) {
  if (call.is_disturbed) return;
  std::vector<Time> spans = call.exits;
  for (Time& span : spans) span -= call.last_entry;
  const auto agree = [](Time a, Time b) {
    return a >= Time{} && std::abs(to_seconds(a - b)) <= span_tolerance * to_seconds(a);
  };
  series.agreements = std::ranges::equal(spans, series.spans, agree) ? series.agreements + 1 : 0;
  series.spans = std::move(spans);
  series.skipped = 0;
}

Task RepeatedCalls::call(Comm comm, const drivers::Selection* selection, bool is_last,
                         Task messages) {
  detail::Fiber& fiber = runtime_.running();
  Series& series = series_of(comm, *selection);
  const auto member = static_cast<std::size_t>(
      std::ranges::lower_bound(series.members, fiber.rank) - series.members.begin());
  const auto [entry, is_first] = series.open.try_emplace(series.calls_begun[member]++);
  OpenCall& open = entry->second;
  if (is_first) open = decide(series, fiber.rank, is_last);
  open.last_entry = simulator_.now();
  const Load at_entry = change_load(series, fiber.rank, +1);
  if (!open.is_skipped) {
    fiber.weight += open.added_weight;
    co_await messages;
    fiber.weight -= open.added_weight;
    open.exits[member] = simulator_.now();
  } else {
    if (++open.entered < series.members.size()) {
      open.waiters.push_back(&runtime_.prepare(detail::Action::join, {}));
      co_await runtime_.request_for(*open.waiters.back());
    } else {
      for (detail::Action* waiter : open.waiters) runtime_.complete(*waiter);
    }
    co_await simulator_.driver().sleep_until(simulator_.now() +
                                             std::max(series.spans[member], Time{}));
  }
  const Load at_exit = change_load(series, fiber.rank, -1);
  open.is_disturbed |= at_entry.in_flight > 0 || at_exit.begun != at_entry.begun;
  if (++open.left < series.members.size()) co_return;
  if (!open.is_skipped) learn(series, open);
  series.open.erase(entry);
}

}  // namespace collsim::sim
