#include "sim/run/repeated_calls.hpp"

#include <algorithm>
#include <set>

#include "models/fabric/params.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {
namespace {

constexpr int skips_per_agreement = 64;
constexpr double span_tolerance = 0.005;
constexpr double budget_share = 0.01;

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
    : simulator_(simulator), ranks_(rank_map_.ranks()) {}

void RepeatedCalls::set_computation(Time computation) {
  budget_ = from_seconds(budget_share * to_seconds(computation));
}

RepeatedCalls::Series RepeatedCalls::make_series(const RankGroup& group,
                                                 const Variant& variant) const {
  const Machine& machine = rank_map_.machine();
  const Layout& layout = rank_map_.layout();
  const Memory memory = rank_map_.point().job.memory;
  const bool has_nvswitch = memory == Memory::gpu && machine.cluster().has_nvswitch() &&
                            layout.ranks_per_node <= machine.cluster().gpus();
  Series series;
  std::set<int> domains;
  std::set<int> slots;
  std::set<WorldRank> representatives;
  for (const WorldRank member : group.members) {
    const NodeId node = rank_map_.endpoint(member, memory).node;
    domains.insert(has_nvswitch ? machine.domain_of(node) : number(node));
    slots.insert(layout.slot_of(member));
    representatives.insert(rank_map_.symmetry().representative_of(layout, member));
    if (rank_map_.is_simulated(member)) series.members.push_back(member);
  }
  std::ranges::sort(series.members);
  series.calls_begun.resize(series.members.size());
  for (const Settings::Value& setting : variant.settings.values()) {
    if (setting.name != "channels") continue;
    const auto channels = static_cast<int>(setting.number);
    series.flows = {std::max(1, channels), std::max(1, channels / group.layout.ranks_per_node)};
  }
  const bool fills_nodes = group.layout.min_per_node() == layout.ranks_per_node;
  series.has_own_links =
      representatives.size() == series.members.size() && !varies_with_time(machine);
  if (domains.size() < group.members.size()) {
    series.media.push_back(within_domain);
    series.has_own_links &= has_nvswitch || fills_nodes;
  }
  if (domains.size() > 1) {
    // If the nodes have different slots, NCCL relays through the GPUs and adapters of other groups.
    const bool keeps_to_rails =
        slots.size() * static_cast<std::size_t>(group.layout.nodes) == group.members.size();
    series.borrows_links = !keeps_to_rails;
    series.media.push_back(fabric);
    series.has_own_links &= is_non_blocking(machine) &&
                            (fills_nodes || layout.ranks_per_node <= machine.cluster().rails());
  }
  return series;
}

RepeatedCalls::Series& RepeatedCalls::series_of(const Comm& comm,
                                                const drivers::Selection& selection) {
  const auto [entry, is_new] = series_.try_emplace(&selection);
  if (is_new) {
    entry->second = make_series(runtime_.rank_group(detail::Runtime::rank_group_index(comm)),
                                selection.variant);
    are_links_borrowed_ |= entry->second.borrows_links;
  }
  return entry->second;
}

// Beside n flows, a message moves at 1 / (n + 1) of its rate.
Task RepeatedCalls::receive(WorldRank from, WorldRank to, Request message) {
  const Memory memory = rank_map_.point().job.memory;
  const PeerLocality locality = rank_map_.machine().locality(rank_map_.endpoint(from, memory),
                                                             rank_map_.endpoint(to, memory));
  const Medium medium = locality == PeerLocality::other_node ? fabric : within_domain;
  const std::array loads{&state_of(from).loads.at(medium), &state_of(to).loads.at(medium)};
  for (const WorldRank rank : {from, to}) change_load(rank, medium, +1, false);
  const std::array before{loads[0]->skipping, loads[1]->skipping};
  co_await message;
  for (const WorldRank rank : {from, to}) change_load(rank, medium, -1, false);
  Time left{};  // to move at the full rate
  for (std::size_t end = 0; end < loads.size(); ++end) {
    const int flows = loads.at(end)->skipped_flows;
    left = std::max(left, (loads.at(end)->skipping - before.at(end)) / (flows + 1) * flows);
  }
  while (left > Time{}) {
    const Load& busier = *std::ranges::max(loads, {}, &Load::skip_end);
    const Time crowded = busier.skip_end - simulator_.now();
    const int slowdown = crowded > Time{} ? busier.skipped_flows + 1 : 1;
    const Time wait = crowded > Time{} ? std::min(crowded, left * slowdown) : left;
    left -= wait / slowdown;
    co_await simulator_.driver().sleep_until(simulator_.now() + wait);
  }
}

Time RepeatedCalls::change_load(WorldRank rank, Medium medium, int by, bool is_skipped) {
  RankState& state = state_of(rank);
  Load& load = state.loads.at(medium);
  const Time span = simulator_.now() - std::exchange(load.since, simulator_.now());
  if (load.in_flight > 1) load.shared += span;
  if (load.skipped > 0) load.skipping += span;
  if (load.in_flight > 1 && load.skipped > 0) state.spent += span;
  load.in_flight += by;
  if (is_skipped) load.skipped += by;
  return load.shared;
}

Time RepeatedCalls::change_load(WorldRank rank, const Series& series, int by, bool is_skipped) {
  Time shared{};
  for (const Medium medium : series.media) shared += change_load(rank, medium, by, is_skipped);
  return shared;
}

bool RepeatedCalls::may_skip(const Series& series, WorldRank rank) {
  const std::uint64_t actions =
      runtime_.actions_posted().front() * static_cast<std::uint64_t>(rank_map_.symmetry().copies());
  if (!series.has_own_links || are_links_borrowed_ ||
      series.skipped >= skips_per_agreement * series.agreements ||
      actions < rank_map_.point().shortcuts.min_actions || simulator_.nic().depends_on_history())
    return false;
  const RankState& state = state_of(rank);
  const bool is_alone = std::ranges::all_of(
      series.media, [&](Medium medium) { return state.loads.at(medium).in_flight == 0; });
  const Time at_risk = series.sample.shared + (is_alone ? Time{} : series.sample.spans.front());
  return state.spent + at_risk <= budget_;
}

// The first member to arrive decides for all.
RepeatedCalls::OpenCall RepeatedCalls::decide(Series& series, WorldRank rank, bool is_last) {
  if (is_last || !may_skip(series, rank)) {
    return {.added_weight = std::exchange(series.skipped_weight, 0),
            .sample = {std::vector<Time>(series.members.size())}};
  }
  has_skipped_ = true;
  ++series.skipped;
  series.skipped_weight += runtime_.running().weight;
  return {.is_skipped = true};
}

// Two samples may differ by as much as other traffic can explain. The less disturbed one is kept.
void RepeatedCalls::learn(Series& series, Sample sample) {
  const auto agree = [&](Time span, Time earlier) {
    const Time unexplained =
        std::chrono::abs(span - earlier) - sample.shared - series.sample.shared;
    return span >= Time{} && to_seconds(unexplained) <= span_tolerance * to_seconds(span);
  };
  const bool agrees = std::ranges::equal(sample.spans, series.sample.spans, agree);
  series.agreements = agrees ? series.agreements + 1 : 0;
  series.skipped = 0;
  if (!agrees || sample.shared <= series.sample.shared) series.sample = std::move(sample);
}

Task RepeatedCalls::sleep_through(const Series* series, OpenCall* open, std::size_t member) {
  state_of(series->members[member]).spent += series->sample.shared;
  if (++open->entered < series->members.size()) {
    open->waiters.push_back(&runtime_.prepare(detail::Action::join, {}));
    co_await runtime_.request_for(*open->waiters.back());
  } else {
    for (detail::Action* waiter : open->waiters) runtime_.complete(*waiter);
  }
  const Time end = simulator_.now() + std::max(series->sample.spans[member], Time{});
  for (const Medium medium : series->media) {
    Load& load = state_of(series->members[member]).loads.at(medium);
    load.skip_end = end;
    load.skipped_flows = series->flows.at(medium);
  }
  co_await simulator_.driver().sleep_until(end);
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
  const Time shared_before = change_load(fiber.rank, series, +1, open.is_skipped);
  if (open.is_skipped) {
    co_await sleep_through(&series, &open, member);
  } else {
    fiber.weight += open.added_weight;
    co_await messages;
    fiber.weight -= open.added_weight;
    open.sample.spans[member] = simulator_.now();
  }
  const Time shared = change_load(fiber.rank, series, -1, open.is_skipped) - shared_before;
  open.sample.shared = std::max(open.sample.shared, shared);
  if (++open.left < series.members.size()) co_return;
  for (Time& span : open.sample.spans) span -= open.last_entry;
  if (!open.is_skipped) learn(series, std::move(open.sample));
  series.open.erase(entry);
}

}  // namespace collsim::sim
