#include "collsim/comm.hpp"

#include <numeric>

#include "algorithms/core/runtime.hpp"
#include "models/base/errors.hpp"
#include "models/base/hash.hpp"

namespace collsim {
namespace {

using detail::Action;
using detail::Runtime;

Action& post_send(Runtime& runtime, Action& action, const Buffer& data) {
  action.source = data;
  runtime.count_message(data);
  runtime.wire().send(action);
  return action;
}

Action& post_recv(Runtime& runtime, Action& action, const Buffer& data) {
  action.target = data;
  runtime.wire().receive(action);
  return action;
}

Action& reducing(const Runtime& runtime, Action& action, const Buffer& operand, const Into& result,
                 Op op) {
  runtime.require_alike(operand, result.buffer, action.where);
  action.operand = operand;
  action.op = op;
  return action;
}

}  // namespace

Scratch::~Scratch() {
  if (runtime_ != nullptr) runtime_->release(*this);
}

int Comm::place_of(int rank, Where where) const {
  if (rank < 0 || rank >= size_) [[unlikely]] {
    runtime_->throw_misuse(where, fmt::format("names rank {} in a group of {}", rank, size_));
  }
  return first_ + rank * stride_;
}

int Comm::world_rank(int rank, Where where) const {
  const int place = place_of(rank, where);
  return rank_group_ == 0
             ? place
             : number(runtime_->rank_group(rank_group_).members[static_cast<std::size_t>(place)]);
}

Action& Comm::message(std::uint8_t kind, int world_peer, Where where) const {
  if (world_peer < 0) [[unlikely]] {
    runtime_->throw_misuse(where, "uses a Remote before its attach has been awaited");
  }
  Action& action = runtime_->prepare(static_cast<Action::Kind>(kind), where);
  action.peer = WorldRank{world_peer};
  action.context = context_ + runtime_->context_offset(channel_);
  action.by_adapter = by_adapter_;
  action.is_registered = is_registered_;
  action.has_own_warps = has_own_warps_;
  action.is_gpu_initiated = is_gpu_initiated_;
  action.rail = rail_;
  action.channel = channel_;
  action.protocol = protocol_;
  return action;
}

Request Comm::send(const Buffer& data, int to, Where where) const {
  Action& action = message(Action::send, world_rank(to, where), where);
  return runtime_->request_for(post_send(*runtime_, action, data));
}

Request Comm::recv(const Buffer& data, int from, Where where) const {
  Action& action = message(Action::recv, world_rank(from, where), where);
  return runtime_->request_for(post_recv(*runtime_, action, data));
}

// The receive is posted first, so that a real transport sees no unexpected message.
Request Comm::sendrecv(const Buffer& outgoing, int to, const Buffer& incoming, int from,
                       Where where) const {
  Action& action = message(Action::recv, world_rank(from, where), where);
  post_recv(*runtime_, action, incoming);
  action.sibling =
      &post_send(*runtime_, message(Action::send, world_rank(to, where), where), outgoing);
  return runtime_->request_for(action);
}

Request Comm::recv_reduce(int from, const Buffer& operand, const Into& result, Op op,
                          Where where) const {
  Action& action = message(Action::recv_reduce, world_rank(from, where), where);
  post_recv(*runtime_, reducing(*runtime_, action, operand, result, op), result.buffer);
  return runtime_->request_for(action);
}

Request Comm::sendrecv_reduce(const Buffer& outgoing, int to, int from, const Buffer& operand,
                              const Into& result, Op op, Where where) const {
  Action& action = message(Action::recv_reduce, world_rank(from, where), where);
  post_recv(*runtime_, reducing(*runtime_, action, operand, result, op), result.buffer);
  action.sibling =
      &post_send(*runtime_, message(Action::send, world_rank(to, where), where), outgoing);
  return runtime_->request_for(action);
}

Request Comm::expose(const Buffer& data, int to, Where where) const {
  Action& action = message(Action::expose, world_rank(to, where), where);
  action.source = data;
  runtime_->wire().send(action);
  return runtime_->request_for(action);
}

Request Comm::attach(Remote& handle, int from, Where where) const {
  Action& action = message(Action::attach, world_rank(from, where), where);
  action.handle = &handle;
  return runtime_->request_for(post_recv(*runtime_, action, {}));
}

Request Comm::put(const Buffer& data, const Remote& target, Where where) const {
  Action& action = message(Action::put, target.owner_, where);
  runtime_->require_alike(data, target.buffer_, where);
  action.source = data;
  action.target = target.buffer_;
  runtime_->count_message(data);
  runtime_->wire().put(action);
  return runtime_->request_for(action);
}

Request Comm::get(const Remote& source, const Into& target, Where where) const {
  Action& action = message(Action::get, source.owner_, where);
  runtime_->require_alike(source.buffer_, target.buffer, where);
  action.source = source.buffer_;
  action.target = target.buffer;
  runtime_->count_message(target.buffer);
  runtime_->wire().get(action);
  return runtime_->request_for(action);
}

Request Comm::signal(int to, Where where) const {
  Action& action = message(Action::signal, world_rank(to, where), where);
  action.source = action.target = {};
  runtime_->wire().put(action);
  return runtime_->request_for(action);
}

Request Comm::wait_signal(int from, Where where) const {
  Action& action = message(Action::wait_signal, world_rank(from, where), where);
  return runtime_->request_for(post_recv(*runtime_, action, {}));
}

Request Comm::copy(const Buffer& source, const Into& target, Where where) const {
  return Runtime::copy_by_warps(*this, source, target, {}, where);
}

Request Runtime::copy_by_warps(const Comm& comm, const Buffer& source, const Into& target,
                               CopyWarps warps, Where where) {
  Runtime& runtime = *comm.runtime_;
  runtime.require_alike(source, target.buffer, where);
  if (source == target.buffer || source.empty()) return {};
  Action& action = runtime.prepare(Action::copy, where);
  action.source = source;
  action.target = target.buffer;
  action.warps = warps;
  runtime.executor().copy(action);
  return runtime.request_for(action);
}

Request Comm::reduce(const Buffer& left, const Buffer& right, const Into& result, Op op,
                     Where where) const {
  runtime_->require_alike(left, result.buffer, where);
  Action& action = reducing(*runtime_, runtime_->prepare(Action::reduce, where), right, result, op);
  action.source = left;
  action.target = result.buffer;
  runtime_->executor().reduce(action);
  return runtime_->request_for(action);
}

Scratch Comm::scratch(const Buffer& like, std::uint64_t count, Where where) const {
  return scratch(like, count, like.memory(), where);
}

Scratch Comm::scratch(const Buffer& like, std::uint64_t count, Memory memory, Where where) const {
  return {*runtime_, runtime_->allocate(count, like.datatype(), memory, where)};
}

Comm Comm::next_context() const {
  Comm branch = *this;
  branch.context_ = runtime_->take_context(context_, channel_);
  return branch;
}

// Forks hash the context with 0, 1, 2..., so tags go through UINT64_MAX to stay distinct.
Comm Comm::tagged(std::uint64_t tag) const {
  Comm group = *this;
  group.context_ = hash_mix(hash_mix(context_, UINT64_MAX), tag);
  return group;
}

Request Comm::start(Task branch) const { return runtime_->fork(std::move(branch), channel_); }

Repeat Comm::repeat(int count, int lead_in, Where where) const {
  detail::Loop loop{.group = hash_mix(context_, static_cast<std::uint64_t>(world_rank(0, where))),
                    .where = where,
                    .count = count,
                    .lead_in = std::max(lead_in, 1)};
  const bool is_followed = runtime_->enter_loop(loop);
  return {is_followed ? runtime_ : nullptr, loop};
}

// Intersects this group with a strided range of ranks. Both hold the caller, and two arithmetic
// progressions that meet do so in a third.
Comm Comm::restricted_to(int world_first, int world_stride, int size) const {
  const std::int64_t self = first_ + rank_ * stride_;
  const std::int64_t stride = std::lcm<std::int64_t>(stride_, world_stride);
  const std::int64_t below = (self - std::max(first_, world_first)) / stride;
  const std::int64_t above =
      (std::min(first_ + (size_ - 1) * stride_, world_first + (size - 1) * world_stride) - self) /
      stride;
  Comm group = *this;
  group.first_ = static_cast<int>(self - below * stride);
  group.size_ = static_cast<int>(below + above + 1);
  group.stride_ = group.size_ == 1 ? 1 : static_cast<int>(stride);
  group.rank_ = static_cast<int>(below);
  // Groups that share no rank may share a context, which lets one rank of a symmetric job represent
  // another. `phase` separates those that overlap.
  const int phase = group.first_ / group.stride_ % group.size_;
  // Complemented, so that no group shares a context with a fork.
  for (const int part : {phase, group.stride_, group.size_}) {
    group.context_ = hash_mix(~group.context_, static_cast<std::uint64_t>(part));
  }
  return group;
}

Comm Comm::subgroup(int first, int stride, int size, Where where) const {
  const std::int64_t last = first + (std::int64_t{size} - 1) * stride;
  if (stride < 1 || first < 0 || last >= size_ || rank_ < first || rank_ > last ||
      (rank_ - first) % stride != 0) {
    runtime_->throw_misuse(
        where, fmt::format("asks for {} ranks from {} in steps of {}; they must lie in its group "
                           "of {}, and include its own rank there, {}",
                           size, first, stride, size_, rank_));
  }
  return restricted_to(first_ + first * stride_, size == 1 ? 1 : stride * stride_, size);
}

int Comm::rails() const { return runtime_->consult_layout(rank_group_).rails; }

Comm Comm::on_rail(int rail, Where where) const {
  if (rail < 0 || rail >= rails()) {
    runtime_->throw_misuse(where, fmt::format("names rail {} of {}", rail, rails()));
  }
  Comm hinted = *this;
  hinted.rail_ = static_cast<std::int8_t>(rail);
  return hinted;
}

Comm Comm::on_channel(int channel, Protocol protocol, Where where) const {
  if (channel < 0 || channel >= max_channels) {
    runtime_->throw_misuse(where, fmt::format("names channel {} of {}", channel, max_channels));
  }
  Comm hinted = *this;
  hinted.channel_ = static_cast<std::int8_t>(channel);
  hinted.protocol_ = protocol;
  return hinted;
}

}  // namespace collsim
