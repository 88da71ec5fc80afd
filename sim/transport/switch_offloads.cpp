#include "sim/transport/switch_offloads.hpp"

#include "models/base/errors.hpp"
#include "models/base/hash.hpp"

namespace collsim::sim {

using detail::Action;
using detail::GroupCall;

namespace {

std::uint64_t tree_of(detail::Group group, int rail) {
  std::uint64_t key = static_cast<std::uint64_t>(rail) + 1;
  for (int member = 0; member < group.size; ++member)
    key = hash_mix(key, static_cast<std::uint64_t>(number(group[member])));
  return key;
}

}  // namespace

SwitchOffloads::SwitchOffloads(ProtocolContext& context)
    : context_(context),
      trees_per_switch_{rank_map_.system().tracked(param::sharp_groups),
                        rank_map_.system().tracked(param::sharp_streams)} {}

bool SwitchOffloads::offers(Offload engine, detail::Group group) {
  return rank_map_.offers(engine, group);
}

OffloadCosts SwitchOffloads::costs_of(const GroupCall& call, const Members& members) const {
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
  if (call.pattern == GroupCall::allreduce) return nvls_allreduce(machine, members, whole);
  return nvls_exchange(machine, members,
                       call.pattern == GroupCall::reduce_scatter ? NvlsWay::up : NvlsWay::down,
                       whole, call.heads);
}

OffloadCosts SwitchOffloads::compute_costs(const GroupCall& call, detail::Group group,
                                           const Action& member_action) {
  if (call.engine == Offload::nvls && member_action.target.memory() != Memory::gpu) {
    throw RunError("misuses Comm:\n  rank {} at {} asks for NVLS on host memory",
                   number(member_action.rank), detail::describe(member_action.where));
  }
  Members members;
  members.reserve(static_cast<std::size_t>(group.size));
  for (int member = 0; member < group.size; ++member)
    members.push_back(
        rank_map_.endpoint(group[member], member_action.target.memory(), member_action.rail));
  OffloadCosts offload_costs = costs_of(call, members);
  add_packing(
      rank_map_.machine(),
      {.bytes = call.count * size_of(call.datatype), .block = rank_map_.point().stride_block},
      offload_costs);
  return offload_costs;
}

SwitchOffloads::Operation& SwitchOffloads::new_operation(const GroupCall& call, detail::Group group,
                                                         const Action& member_action) {
  CachedCosts& cached = cached_costs_[number(group[0]) * 4 + call.pattern];
  const Endpoint first =
      rank_map_.endpoint(group[0], member_action.target.memory(), member_action.rail);
  if (!cached.offload_costs || cached.call != call || cached.first != first ||
      cached.rail != member_action.rail || !cached.group.has_members_of(group))
    cached = {call,
              group,
              first,
              member_action.rail,
              tree_of(group, member_action.rail),
              std::make_shared<OffloadCosts>(compute_costs(call, group, member_action))};
  Operation& operation = operations_.take();
  operation.owner = this;
  operation.weight = member_action.weight;
  operation.channels = rank_map_.channel_copies(member_action);
  operation.stage = Operation::Stage::posted;
  operation.offload_costs = cached.offload_costs;
  operation.costs = cached.offload_costs->costs;
  // A group has one stream, which NCCL's channels share. Any other operation has a tree to itself.
  operation.tree = operation.offload_costs->streams ? cached.stream_tree : ++last_own_tree_;
  // Each channel has a thread block of its own to post it.
  if (member_action.channel >= 0)
    operation.costs.add_latency(std::exchange(operation.costs.post, {}));

  operation.receivers.clear();
  operation.members_missing = 0;
  return operation;
}

void SwitchOffloads::post(Action& action, const GroupCall& call, detail::Group group) {
  ++posts_;
  if (call.engine == Offload::multicast) {
    post_multicast(action, call, group);
    return;
  }
  const std::vector<Action*> actions =
      offload_matcher_.join(action, call, group, rank_map_.symmetry().slots.copies);
  if (actions.empty()) return;
  Operation& operation = new_operation(call, group, action);
  Time start = queue_.now();
  for (const Action* member : actions) {
    if (call.pattern != GroupCall::bcast || member->rank == member->peer)
      start = std::max(start, processors_.occupy_for(*member, operation.costs.post));
  }
  operation.receivers = actions;
  queue_.schedule(operation, start);
}

// Multicast datagrams arrive in pre-posted buffers, so the root does not wait for the receivers.
void SwitchOffloads::post_multicast(Action& action, const GroupCall& call, detail::Group group) {
  Operation*& open = multicasts_[action.context];
  if (open == nullptr) {
    open = &new_operation(call, group, action);
    open->members_missing = group.size;
  }
  Operation& operation = *open;
  if (--operation.members_missing == 0) multicasts_.erase(action.context);
  if (action.rank == action.peer) {
    MessageCosts& costs = operation.costs;
    const Time start = processors_.start_sender_copy(action.rank, costs.post, costs);
    queue_.schedule(operation, start);
    context_.progress.complete_when_polled(action, start + costs.sender_copy);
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
  if (std::exchange(operation.stage, Operation::Stage::last_byte) == Operation::Stage::first_byte) {
    // The latencies of a stream's messages overlap, but their bytes follow one another.
    if (operation.offload_costs->streams) {
      std::deque<Operation*>& stream = streams_[operation.tree];
      stream.push_back(&operation);
      if (stream.size() > 1) return;
    }
    start_flow(operation);
    return;
  }
  end_flow(operation);
}

void SwitchOffloads::start_flow(Operation& operation) {
  operation.first_byte = queue_.now();
  operation.copies = 1;
  context_.flows.set_tree(operation, operation.offload_costs->route,
                          rank_map_.symmetry().slots.copies);
  operation.multiply(operation.channels);
  operation.limit = operation.costs.limit;
  if (!context_.flows.start(operation, operation.costs.wire_bytes)) end_flow(operation);
}

void SwitchOffloads::end_flow(Operation& operation) {
  Operation* next = nullptr;
  if (operation.offload_costs->streams) {
    std::deque<Operation*>& stream = streams_.at(operation.tree);
    stream.pop_front();
    if (!stream.empty()) next = stream.front();
  }
  finish(operation);
  if (next != nullptr) start_flow(*next);
}

// A switch serves only a few SHARP trees at once. An operation reserves all its switches together
// or none, so two operations cannot deadlock.
void SwitchOffloads::admit_waiting() {
  std::erase_if(waiting_, [this](Operation* operation) {
    const OffloadCosts& offload_costs = *operation->offload_costs;
    const std::size_t kind = offload_costs.streams ? 1 : 0;
    auto& in_use = trees_in_use_.at(kind);
    if (std::ranges::any_of(offload_costs.switches, [&](std::uint32_t chip) {
          return std::ssize(in_use[chip]) >= trees_per_switch_.at(kind)() &&
                 !in_use[chip].contains(operation->tree);
        }))
      return false;
    for (const std::uint32_t chip : offload_costs.switches) ++in_use[chip][operation->tree];
    operation->stage = Operation::Stage::first_byte;
    queue_.schedule(*operation, queue_.now() + offload_costs.costs.latency);
    return true;
  });
}

void SwitchOffloads::finish(Operation& operation) {
  const MessageCosts& costs = operation.costs;
  operation.stage = Operation::Stage::ended;
  for (Action* receiver : operation.receivers) {
    if (context_.tracer != nullptr) {
      context_.tracer->trace().offloads[context_.tracer->action_tracer().id_of(*receiver)] = {
          operation.first_byte, queue_.now(),
          std::min(operation.offload_costs->route.narrowest(), costs.limit)
              .time_for(costs.wire_bytes)};
    }
    if (costs.receiver_copy > Time{})
      processors_.occupy_from(receiver->rank, operation.first_byte, costs.receiver_copy);
    context_.progress.complete_when_polled(*receiver,
                                           processors_.occupy_for(*receiver, costs.deliver));
  }
  operation.receivers.clear();
  for (const std::uint32_t chip : operation.offload_costs->switches) {
    auto& trees = trees_in_use_.at(operation.offload_costs->streams ? 1 : 0)[chip];
    if (--trees[operation.tree] == 0) trees.erase(operation.tree);
  }
  if (operation.members_missing == 0) operations_.give_back(operation);
  admit_waiting();
}

}  // namespace collsim::sim
