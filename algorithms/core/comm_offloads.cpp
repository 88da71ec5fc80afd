// The part of Comm that goes to the transport's group capability.
#include "algorithms/core/runtime.hpp"
#include "models/base/errors.hpp"
#include "models/base/hash.hpp"

namespace collsim {

using detail::Action;
using detail::GroupCall;

namespace {

GroupCall call_on(const Buffer& whole, Offload engine, GroupCall::Pattern pattern, Op op = Op::sum,
                  int root = 0) {
  return {engine,        pattern, op, whole.empty() ? Datatype::u8 : whole.datatype(),
          whole.count(), root};
}

bool can_do(const GroupCall& call) {
  if (call.engine == Offload::sharp) return call.pattern == GroupCall::allreduce;
  return call.engine == Offload::nvls ||
         (call.engine == Offload::multicast && call.pattern == GroupCall::bcast);
}

}  // namespace

detail::Group Comm::as_group() const {
  return {first_, stride_, size_, rank_, runtime_->rank_group(rank_group_).members};
}

bool Comm::offers(Offload engine) const {
  return runtime_->collective_offload() != nullptr &&
         runtime_->collective_offload()->offers(engine, as_group());
}

Comm Comm::on_adapter(Where where) const {
  if (!offers(Offload::core_direct))
    runtime_->throw_misuse(where, "asks for CORE-Direct, which its group lacks");
  Comm offloaded = *this;
  offloaded.by_adapter_ = true;
  return offloaded;
}

Request Comm::offload(const GroupCall& call, const Buffer& source, const Buffer& target,
                      Where where) const {
  if (size_ == 1) return copy(source, into(target), where);
  if (!can_do(call) || !offers(call.engine)) {
    runtime_->throw_misuse(
        where, fmt::format("asks for {}, which {}", detail::name_of(call.engine),
                           can_do(call) ? "its group lacks" : "cannot do that operation"));
  }
  Action& action = next_context().message(Action::offload, world_rank(call.root, where), where);
  // The context may also be that of a group with other members.
  action.context = hash_mix(action.context, static_cast<std::uint64_t>(world_rank(0, where)));
  action.op = call.op;
  action.source = source;
  action.target = target;
  if (call.pattern != GroupCall::bcast || rank_ == call.root) runtime_->count_message(source);
  runtime_->collective_offload()->post(action, call, as_group());
  return runtime_->request_for(action);
}

Request Comm::offload_allreduce(Offload engine, const Buffer& input, const Into& output, Op op,
                                Where where) const {
  runtime_->require_alike(input, output.buffer, where);
  return offload(call_on(input, engine, GroupCall::allreduce, op), input, output.buffer, where);
}

Buffer Comm::block_of_head(const Buffer& whole, int heads, Where where) const {
  if (heads < 1 || heads > size_)
    runtime_->throw_misuse(where, fmt::format("names {} heads in a group of {}", heads, size_));
  return rank_ < heads ? whole.split(heads)[rank_] : whole.first(0);
}

Request Comm::offload_reduce_scatter(Offload engine, const Buffer& input, const Into& output, Op op,
                                     Where where) const {
  return offload_reduce_scatter(engine, input, output, op, size_, where);
}

Request Comm::offload_reduce_scatter(Offload engine, const Buffer& input, const Into& output, Op op,
                                     int heads, Where where) const {
  runtime_->require_alike(block_of_head(input, heads, where), output.buffer, where);
  GroupCall call = call_on(input, engine, GroupCall::reduce_scatter, op);
  call.heads = heads;
  return offload(call, input, output.buffer, where);
}

Request Comm::offload_allgather(Offload engine, const Buffer& input, const Into& output,
                                Where where) const {
  return offload_allgather(engine, input, output, size_, where);
}

Request Comm::offload_allgather(Offload engine, const Buffer& input, const Into& output, int heads,
                                Where where) const {
  runtime_->require_alike(input, block_of_head(output.buffer, heads, where), where);
  GroupCall call = call_on(output.buffer, engine, GroupCall::allgather);
  call.heads = heads;
  return offload(call, input, output.buffer, where);
}

Request Comm::offload_bcast(Offload engine, const Buffer& data, int root, Where where) const {
  return offload(call_on(data, engine, GroupCall::bcast, Op::sum, root), data, data, where);
}

}  // namespace collsim
