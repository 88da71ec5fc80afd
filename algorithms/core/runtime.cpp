#include "algorithms/core/runtime.hpp"

#include <algorithm>

#include "algorithms/core/prefetch.hpp"
#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/base/units.hpp"

namespace collsim {
namespace detail {

void continue_with(Fiber& fiber, std::coroutine_handle<> next) noexcept { fiber.next = next; }

Runtime::~Runtime() {
  tearing_down_ = true;
  fibers_.for_each([](Fiber& fiber) { fiber.task = {}; });
}

Comm Runtime::world(WorldRank rank) { return on_rank_group(0, number(rank)); }

std::uint32_t Runtime::add_rank_group(RankGroup rank_group, std::optional<std::uint64_t> context) {
  rank_group.context = context ? *context : hash_mix(0x0705'7e75, ++rank_groups_added_);
  rank_groups_.push_back(std::move(rank_group));
  return static_cast<std::uint32_t>(rank_groups_.size() - 1);
}

Comm Runtime::on_rank_group(std::uint32_t rank_group, int place) {
  Comm comm;
  comm.runtime_ = this;
  comm.context_ = rank_groups_[rank_group].context;
  comm.rank_group_ = rank_group;
  comm.size_ = rank_groups_[rank_group].layout.ranks();
  comm.rank_ = place;
  return comm;
}

Fiber& Runtime::spawn(WorldRank rank, Task task) {
  if (task.await_ready()) throw RunError("returns a Task that is empty or has already run");
  Fiber& fiber = fibers_.take();
  task.handle_.promise().fiber_ = &fiber;
  fiber.next = task.handle_;
  fiber.rank = rank;
  fiber.call_id = 0;
  fiber.channel = -1;
  fiber.depth = 0;
  fiber.weight = 1;
  fiber.join = nullptr;
  fiber.task = std::move(task);
  fiber.contexts_taken.clear();
  ++live_fibers_;
  make_ready(fiber);
  return fiber;
}

Request Runtime::fork(Task branch, std::int8_t channel) {
  if (channel >= channels_run_) return {};
  Fiber& fiber = spawn(running_->rank, std::move(branch));
  fiber.call_id = running_->call_id;
  fiber.channel = channel;
  fiber.depth = running_->depth;
  fiber.weight = running_->weight;
  fiber.join = &prepare(Action::join, {});
  if (order_hook_ != nullptr) order_hook_->forked(fiber, *fiber.join);
  if (trace_hook_ != nullptr) trace_hook_->forked(fiber, *running_);
  return request_for(*fiber.join);
}

void Runtime::prefetch_after(const Fiber& next) {
  constexpr std::size_t typical_frame_bytes = 512;
  if (next.awaited != nullptr) prefetch(next.awaited->sibling, sizeof(Action));
  const Fiber* later = next.next_ready;
  if (later == nullptr) return;
  prefetch(later->next.address(), typical_frame_bytes);
  prefetch(later->awaited, sizeof(Action));
  prefetch(later->next_ready, sizeof(Fiber));
}

void Runtime::run() {
  while (first_ready_ != nullptr) {
    running_ = std::exchange(first_ready_, first_ready_->next_ready);
    if (first_ready_ != nullptr) prefetch_after(*first_ready_);
    advance(*running_);
  }
}

void Runtime::advance(Fiber& fiber) {
  while (fiber.next && fiber.waits == 0 && !fault_) std::exchange(fiber.next, {}).resume();
  if (fiber.waits == 0 && !fault_) {
    fiber.task = {};
    if (fiber.join != nullptr && trace_hook_ != nullptr) trace_hook_->joined(fiber, *fiber.join);
    if (fiber.join != nullptr) complete(*fiber.join);
    fibers_.give_back(fiber);
    --live_fibers_;
  }
  if (fault_) std::rethrow_exception(fault_);
}

void Runtime::retire(Action& first) {
  for (Action* action = &first; action != nullptr; action = action->sibling) {
    if (action->kind == Action::attach) {
      action->handle->buffer_ = action->target;
      action->handle->owner_ = number(action->peer);
    }
    if (order_hook_ != nullptr) order_hook_->awaited(*action);
    action->kind = Action::unused;
    actions_.give_back(*action);
  }
}

std::uint64_t Runtime::take_context(std::uint64_t parent, std::int8_t channel) {
  const std::uint64_t offset = context_offset(channel);
  const std::uint64_t key = parent + offset;
  auto& taken = running_->contexts_taken;
  auto entry = std::ranges::find_if(taken, [&](const auto& each) { return each.first == key; });
  if (entry == taken.end()) entry = taken.insert(entry, {key, 0});
  return hash_mix(parent, offset == 0 ? entry->second++ : ~(++entry->second));
}

bool Runtime::enter_loop(Loop& loop) {
  if (loop_hook_ == nullptr || running_->depth == max_loop_depth) return false;
  loop.outer_weight = running_->weight;
  if (!loop_hook_->enter(loop)) return false;
  ++running_->depth;
  return true;
}

void Runtime::begin_iteration(Loop& loop) {
  if (loop.index == loop.count) return;
  const int skipped = loop_hook_->begin_iteration(loop);
  loop.index += skipped;
  if (__builtin_mul_overflow(loop.outer_weight, skipped + 1, &running_->weight))
    throw_too_much_traffic();
}

bool Runtime::has_work_outside_loops(std::size_t depth) const {
  bool found = false;
  actions_.for_each([&](const Action& action) {
    const bool only_waits = action.kind == Action::recv || action.kind == Action::recv_reduce ||
                            action.kind == Action::wait_signal || action.kind == Action::join;
    found |= action.kind != Action::unused && !action.done && action.depth < depth && !only_waits;
  });
  return found;
}

Buffer Runtime::allocate(std::uint64_t count, Datatype datatype, Memory memory, Where where) {
  // The limit admits any likely multiple of a real buffer, yet catches a negative count.
  if (count > largest_size * 1024) {
    throw RunError("asks for too much scratch:\n  rank {} asks at {} for {} elements",
                   number(running_->rank), describe(where), count);
  }
  const Buffer scratch = BufferAccess::make(next_region_, count, datatype, memory);
  next_region_ = std::max(next_region_ + 1, static_cast<RegionId>(Region::first_scratch));
  executor_.allocate(running_->rank, scratch, where);
  return scratch;
}

template <class Step>
void Runtime::deferring_faults(const Step& step) noexcept {
  if (tearing_down_ || fault_) return;
  try {
    step();
  } catch (...) {
    fault_ = std::current_exception();
  }
}

void Runtime::release(const Buffer& scratch) noexcept {
  deferring_faults([&] { executor_.release(running_->rank, scratch); });
}

void Runtime::leave_loop(const Loop& loop) noexcept {
  deferring_faults([&] {
    --running_->depth;
    running_->weight = loop.outer_weight;
    loop_hook_->leave(loop);
  });
}

void Runtime::abandon(const Action& action) noexcept {
  deferring_faults([&] {
    if (action.kind == Action::join) {
      throw RunError("drops a request:\n  rank {} forks a branch and never awaits it",
                     number(action.rank));
    }
    throw RunError("drops a request:\n  rank {} asks at {} to {}, and never awaits it",
                   number(action.rank), describe(action.where), describe(action));
  });
}

std::string Runtime::describe_waits() const {
  std::vector<const Action*> waits;
  actions_.for_each([&](const Action& action) {
    if (action.kind != Action::unused && action.kind != Action::join && !action.done) {
      waits.push_back(&action);
    }
  });
  std::ranges::stable_sort(waits, {}, [](const Action* action) {
    return std::pair(action->waiter == nullptr, action->rank);
  });
  constexpr std::size_t max_shown = 8;
  std::string text;
  for (std::size_t index = 0; index < std::min(waits.size(), max_shown); ++index) {
    const Action& action = *waits[index];
    text += fmt::format("\n  rank {} {} at {} to {}", number(action.rank),
                        action.waiter != nullptr ? "waits" : "has asked", describe(action.where),
                        describe(action));
  }
  if (waits.size() > max_shown) text += fmt::format("\n  and {} more", waits.size() - max_shown);
  return text;
}

void Runtime::throw_misuse(Where where, std::string_view what) const {
  throw RunError("misuses Comm:\n  rank {} at {} {}", number(running_->rank), describe(where),
                 what);
}

void Runtime::throw_unequal(const Buffer& a, const Buffer& b, Where where) const {
  throw_misuse(where, fmt::format("pairs {} with {}, of another count or datatype", describe(a),
                                  describe(b)));
}

Traffic Traffic::times(std::uint64_t copies) const {
  if (payload_bytes > UINT64_MAX / copies) throw_too_much_traffic();
  return {messages * copies, payload_bytes * copies};
}

void throw_too_much_traffic() {
  throw InputError("the job sends more than the limit of 2^64 bytes in all.");
}

}  // namespace detail

bool Request::Awaiter::await_ready() const noexcept {
  const detail::Action* action = request_->action_;
  return action == nullptr ||
         (action->done && (action->sibling == nullptr || action->sibling->done));
}

void Request::Awaiter::await_suspend(std::coroutine_handle<> waiter) const noexcept {
  detail::Fiber& fiber = request_->runtime_->running();
  fiber.next = waiter;
  fiber.awaited = request_->action_;
  for (detail::Action* action = request_->action_; action != nullptr; action = action->sibling) {
    if (action->done) continue;
    action->waiter = &fiber;
    ++fiber.waits;
  }
}

void Request::Awaiter::await_resume() const {
  if (request_->action_ != nullptr) {
    request_->runtime_->retire(*std::exchange(request_->action_, nullptr));
  }
}

void Request::abandon() noexcept { runtime_->abandon(*action_); }

void Repeat::begin_iteration() { runtime_->begin_iteration(loop_); }

void Repeat::leave() noexcept { runtime_->leave_loop(loop_); }

}  // namespace collsim
