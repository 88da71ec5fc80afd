#include "sim/group_offloads.hpp"

#include "models/units/errors.hpp"

namespace collsim::sim {

using detail::Action;
using detail::GroupCall;

GroupOffloads::GroupOffloads(const Seating& seating, EventQueue& queue, Processors& processors,
                             Flows& flows, CompleteAt complete_at)
    : seating_(seating),
      queue_(queue),
      processors_(processors),
      flows_(flows),
      complete_at_(std::move(complete_at)),
      room_{seating.machine().cluster().system().get(param::sharp_groups),
            seating.machine().cluster().system().get(param::sharp_streams)} {}

bool GroupOffloads::offers(Offload engine, detail::Group group) {
  const Job& job = seating_.point().job;
  if (!job.offloads.test(static_cast<std::size_t>(engine))) return false;
  if (engine != Offload::nvls) return true;
  const auto node_of = [&](int member) {
    return seating_.endpoint(group[member], Memory::gpu).node;
  };
  for (int member = 1; member < group.size; ++member) {
    if (!seating_.machine().share_nvswitch(node_of(0), node_of(member))) return false;
  }
  return job.memory == Memory::gpu;
}

GroupPassage GroupOffloads::plan_for(const GroupCall& call,
                                     const std::vector<Action*>& actions) const {
  const Machine& machine = seating_.machine();
  Members members;
  members.reserve(actions.size());
  for (const Action* action : actions)
    members.push_back(seating_.endpoint(action->rank, action->target.memory(), action->rail));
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
  if (!std::ranges::all_of(members, &Endpoint::on_gpu)) {
    throw RunError("misuses Comm:\n  rank {} at {} asks for NVLS on host memory",
                   number(actions.front()->rank), detail::describe(actions.front()->where));
  }
  // A GPU's own part goes through the switch like any other's.
  const Bytes share = whole / members.size();
  if (call.pattern == GroupCall::allreduce)
    return nvls_exchange(machine, members, NvlsWay::both, whole + share);
  return nvls_exchange(machine, members,
                       call.pattern == GroupCall::reduce_scatter ? NvlsWay::up : NvlsWay::down,
                       whole);
}

void GroupOffloads::post(Action& action, const GroupCall& call, detail::Group group) {
  const std::vector<Action*> actions = meetings_.join(action, call, group);
  if (actions.empty()) return;
  Operation& operation = operations_.take();
  operation.owner = this;
  operation.stage = Operation::Stage::posted;
  operation.plan = plan_for(call, actions);
  operation.receivers.clear();
  const Passage& passage = operation.plan.passage;
  Time start = queue_.now();
  for (Action* member : actions) {
    const bool is_root = member->rank == member->peer;
    if (call.pattern != GroupCall::bcast || is_root) {
      const Time done = processors_.occupy(member->rank, passage.post + passage.push);
      start = std::max(start, done - passage.push);
      if (call.engine == Offload::multicast) {
        complete_at_(*member, done);
        continue;
      }
    }
    operation.receivers.push_back(member);
  }
  queue_.schedule(operation, start);
}

void GroupOffloads::advance(Operation& operation) {
  if (operation.stage == Operation::Stage::posted) {
    waiting_.push_back(&operation);
    admit_waiting();
    return;
  }
  if (std::exchange(operation.stage, Operation::Stage::flowed) == Operation::Stage::reached) {
    operation.first_byte = queue_.now();
    operation.follow(operation.plan.route);
    operation.limit = operation.plan.passage.limit;
    if (flows_.start(operation, operation.plan.passage.wire_bytes)) return;
  }
  finish(operation);
}

// An operation takes all its switches at once, so none holds one while it waits for another.
void GroupOffloads::admit_waiting() {
  std::erase_if(waiting_, [this](Operation* operation) {
    const GroupPassage& plan = operation->plan;
    const std::size_t kind = plan.streams ? 1 : 0;
    auto& taken = taken_.at(kind);
    if (std::ranges::any_of(plan.switches,
                            [&](std::uint32_t chip) { return taken[chip] >= room_.at(kind); }))
      return false;
    for (const std::uint32_t chip : plan.switches) ++taken[chip];
    operation->stage = Operation::Stage::reached;
    queue_.schedule(*operation, queue_.now() + plan.passage.latency);
    return true;
  });
}

void GroupOffloads::finish(Operation& operation) {
  const Passage& passage = operation.plan.passage;
  for (Action* receiver : operation.receivers) {
    if (passage.drain > Time{})
      processors_.occupy_from(receiver->rank, operation.first_byte, passage.drain);
    complete_at_(*receiver, processors_.occupy(receiver->rank, passage.deliver));
  }
  for (const std::uint32_t chip : operation.plan.switches)
    --taken_.at(operation.plan.streams ? 1 : 0)[chip];
  operations_.give_back(operation);
  admit_waiting();
}

}  // namespace collsim::sim
