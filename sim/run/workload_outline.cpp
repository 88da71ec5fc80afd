#include "sim/run/workload_outline.hpp"

#include "models/base/hash.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/untimed_backend.hpp"

namespace collsim::sim {
namespace {

class Outliner final : public drivers::ReplayBackend, UntimedBackend {
 public:
  Outliner(const RankMap& rank_map, WorkloadOutline& outline)
      : UntimedBackend(rank_map, false), outline_(outline) {
    outline.ranks.resize(rank_map.ranks());
  }

  detail::Runtime& runtime() override { return UntimedBackend::runtime(); }
  [[nodiscard]] bool wants_outline() const override { return true; }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return {}; }
  [[nodiscard]] detail::MachineSummary summary(const RankGroup& rank_group) const override {
    return summarize(rank_map_, rank_group);
  }

  void prepare(drivers::Selection& selection) override {
    if (selection.library_traits.through_host) selection.job.memory = Memory::host;
    selection.call_id = static_cast<std::uint32_t>(outline_.selections.size() + 1);
    outline_.selections.push_back(selection);
  }

  Task call(Comm comm, const drivers::Selection* selection) override {
    const std::uint32_t group = detail::Runtime::rank_group_index(comm);
    if (group >= outline_.groups.size()) outline_.groups.resize(group + 1);
    if (outline_.groups[group].members.empty())
      outline_.groups[group] = runtime().rank_group(group);
    add_to_order(drivers::TraceOp::collective,
                 count_in(running().calls,
                          {&outline_.selections[selection->call_id - 1], group, comm.rank()}));
    return {};
  }

  void post(const drivers::PostedOp& posted) override {
    const drivers::TraceOp& op = *posted.op;
    const bool is_message = op.kind <= drivers::TraceOp::receive;
    add_to_order(op.kind,
                 is_message ? count_in(running().messages,
                                       {op.kind == drivers::TraceOp::send, posted.peer, op.amount})
                            : op.amount,
                 op.tag, op.stream);
    posted.listener->started(posted);
    if (is_message) posted.listener->matched(posted);
    posted.listener->finished(posted);
  }

  drivers::LoopSkip skip_from(detail::Loop& loop, drivers::LoopMembers /*members*/) override {
    return {loop.index == 1 ? std::max(0, loop.count - 1 - drivers::LoopSkip::iterations_left) : 0};
  }

  void run() override { runtime().run(); }
  [[nodiscard]] std::vector<drivers::PostedOp> unmatched() const override { return {}; }

 private:
  using UntimedBackend::post;

  void forked(detail::Fiber& /*branch*/, Action& join) override { add_to_order(join.kind); }
  void awaited(const Action& action) override { add_to_order(action.kind); }

  WorkloadOutline::Rank& running() {
    return outline_.ranks[static_cast<std::size_t>(runtime().running().rank)];
  }
  void add_to_order(auto... parts) {
    std::uint64_t& order = running().order;
    ((order = hash_mix(order, static_cast<std::uint64_t>(parts))), ...);
  }

  // Returns the operation's index in the list.
  template <class Entry>
  std::uint64_t count_in(std::vector<Entry>& list, const Entry& wanted) {
    auto entry = std::ranges::find(list, wanted.key(), &Entry::key);
    if (entry == list.end()) entry = list.insert(entry, wanted);
    entry->count += runtime().running().weight;
    return static_cast<std::uint64_t>(entry - list.begin());
  }

  WorkloadOutline& outline_;
};

}  // namespace

WorkloadOutline outline_workload(const Point& point,
                                 const std::function<void(drivers::ReplayBackend&)>& play) {
  const RankMap rank_map(point);
  WorkloadOutline outline;
  Outliner outliner(rank_map, outline);
  play(outliner);
  return outline;
}

}  // namespace collsim::sim
