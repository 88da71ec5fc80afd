#include "sim/transport/switch_offloads.hpp"

#include "models/base/errors.hpp"

namespace collsim::sim {

using detail::Action;
using detail::GroupCall;

SwitchOffloads::SwitchOffloads(const RankMap& rank_map, EventQueue& queue, Processors& processors,
                               Flows& flows, RailSymmetry& mirror, CompleteAt complete_at)
    : rank_map_(rank_map),
      queue_(queue),
      processors_(processors),
      flows_(flows),
      rail_symmetry_(mirror),
      complete_at_(std::move(complete_at)),
      room_{rank_map.machine().cluster().system().tracked(param::sharp_groups),
            rank_map.machine().cluster().system().tracked(param::sharp_streams)} {}

bool SwitchOffloads::offers(Offload engine, detail::Group group) {
  return rank_map_.offers(engine, group);
}

OffloadCosts SwitchOffloads::plan_for(const GroupCall& call, const Members& members) const {
  const Machine& machine = rank_map_.machine();
  const Bytes whole = call.count * size_of(call.datatype);
  if (call.engine != Offload::nvls) {
    if (std::ranges::any_of(machine.later_faults(), &CableFault::is_failure)) {
      throw InputError(
          "{} cannot be simulated with a failure during the run, as its tree would have to be "
          "rebuilt.",
          detail::name_of(call.engine));
    }
    if (call.engine == Offload::sharp) return sharp_allreduce(machine, members, whole);
    return multicast(machine, members, static_cast<std::size_t>(call.root), whole);
  }
  // A GPU's own part goes through the switch like any other's.
  const Bytes share = whole / members.size();
  if (call.pattern == GroupCall::allreduce) {
    OffloadCosts plan = nvls_exchange(machine, members, NvlsWay::both, whole + share);
    add_idle_time(plan.costs, plan.route,
                  nvls_fill_time(machine, plan.route, members.size(), share));
    return plan;
  }
  return nvls_exchange(machine, members,
                       call.pattern == GroupCall::reduce_scatter ? NvlsWay::up : NvlsWay::down,
                       whole);
}

OffloadCosts SwitchOffloads::make_plan(const GroupCall& call, detail::Group group,
                                       const Action& like) {
  if (call.engine == Offload::nvls && like.target.memory() != Memory::gpu) {
    throw RunError("misuses Comm:\n  rank {} at {} asks for NVLS on host memory", number(like.rank),
                   detail::describe(like.where));
  }
  Members members;
  members.reserve(static_cast<std::size_t>(group.size));
  for (int member = 0; member < group.size; ++member)
    members.push_back(rank_map_.endpoint(group[member], like.target.memory(), like.rail));
  OffloadCosts plan = plan_for(call, members);
  const Transfer data{.bytes = call.count * size_of(call.datatype),
                      .block = rank_map_.point().stride_block};
  if (data.is_strided()) {
    const Time packing = rank_map_.machine().costs().host_copy(data, data.bytes);
    plan.costs.post += packing;
    plan.costs.deliver += packing;
  }
  if (rank_map_.point().uses_rail_symmetry)
    rail_symmetry_.keep_first_rail(members.front().node, plan.route);
  return plan;
}

SwitchOffloads::Operation& SwitchOffloads::new_operation(const GroupCall& call, detail::Group group,
                                                         const Action& like) {
  Memo& memo = memos_[number(group[0]) * 4 + call.pattern];
  const Endpoint first = rank_map_.endpoint(group[0], like.target.memory(), like.rail);
  if (!memo.plan || memo.call != call || memo.first != first || !memo.group.has_members_of(group))
    memo = {call, group, first, std::make_shared<OffloadCosts>(make_plan(call, group, like))};
  Operation& operation = operations_.take();
  operation.owner = this;
  operation.stage = Operation::Stage::posted;
  operation.plan = memo.plan;
  operation.costs = memo.plan->costs;
  operation.receivers.clear();
  operation.absent = 0;
  return operation;
}

void SwitchOffloads::post(Action& action, const GroupCall& call, detail::Group group) {
  if (call.engine == Offload::multicast) {
    post_multicast(action, call, group);
    return;
  }
  const std::vector<Action*> actions = rank_map_.point().uses_rail_symmetry
                                           ? std::vector{&action}
                                           : offload_matcher_.join(action, call, group);
  if (actions.empty()) return;
  Operation& operation = new_operation(call, group, action);
  Time start = queue_.now();
  for (const Action* member : actions) {
    if (call.pattern != GroupCall::bcast || member->rank == member->peer)
      start = std::max(start, processors_.occupy(member->rank, operation.costs.post));
  }
  operation.receivers = actions;
  queue_.schedule(operation, start);
}

// Datagrams land in buffers that were posted long ago, so the root waits for no one.
void SwitchOffloads::post_multicast(Action& action, const GroupCall& call, detail::Group group) {
  Operation*& open = multicasts_[action.context];
  if (open == nullptr) {
    open = &new_operation(call, group, action);
    open->absent = group.size;
  }
  Operation& operation = *open;
  if (--operation.absent == 0) multicasts_.erase(action.context);
  if (action.rank == action.peer) {
    MessageCosts& costs = operation.costs;
    const Time start = processors_.start_pushing(action.rank, costs.post, costs);
    queue_.schedule(operation, start);
    complete_at_(action, start + costs.push);
    return;
  }
  operation.receivers.push_back(&action);
  if (operation.stage == Operation::Stage::ended) finish(operation);
}

void SwitchOffloads::advance(Operation& operation) {
  if (operation.stage == Operation::Stage::posted) {
    waiting_.push_back(&operation);
    admit_waiting();
    return;
  }
  if (std::exchange(operation.stage, Operation::Stage::flowed) == Operation::Stage::reached) {
    operation.first_byte = queue_.now();
    operation.follow(operation.plan->route);
    operation.limit = operation.costs.limit;
    if (flows_.start(operation, operation.costs.wire_bytes)) return;
  }
  finish(operation);
}

// An operation takes all its switches at once, so none holds one while it waits for another.
void SwitchOffloads::admit_waiting() {
  std::erase_if(waiting_, [this](Operation* operation) {
    const OffloadCosts& plan = *operation->plan;
    const std::size_t kind = plan.streams ? 1 : 0;
    auto& taken = taken_.at(kind);
    if (std::ranges::any_of(plan.switches,
                            [&](std::uint32_t chip) { return taken[chip] >= room_.at(kind)(); }))
      return false;
    for (const std::uint32_t chip : plan.switches) ++taken[chip];
    operation->stage = Operation::Stage::reached;
    queue_.schedule(*operation, queue_.now() + plan.costs.latency);
    return true;
  });
}

void SwitchOffloads::finish(Operation& operation) {
  const MessageCosts& costs = operation.costs;
  operation.stage = Operation::Stage::ended;
  for (Action* receiver : operation.receivers) {
    if (tracer_ != nullptr) {
      tracer_->trace().offloads[tracer_->action_tracer().number_of(*receiver)] = {
          operation.first_byte, queue_.now(),
          std::min(operation.plan->route.narrowest(), costs.limit).time_for(costs.wire_bytes)};
    }
    if (costs.drain > Time{})
      processors_.occupy_from(receiver->rank, operation.first_byte, costs.drain);
    complete_at_(*receiver, processors_.occupy(receiver->rank, costs.deliver));
  }
  operation.receivers.clear();
  for (const std::uint32_t chip : operation.plan->switches)
    --taken_.at(operation.plan->streams ? 1 : 0)[chip];
  if (operation.absent == 0) operations_.give_back(operation);
  admit_waiting();
}

}  // namespace collsim::sim
