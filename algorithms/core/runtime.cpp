#include "algorithms/core/runtime.hpp"

#include <algorithm>

#include "algorithms/core/prefetch.hpp"
#include "models/units/errors.hpp"
#include "models/units/hash.hpp"
#include "models/units/units.hpp"

namespace collsim {
namespace detail {

void continue_with(Strand& strand, std::coroutine_handle<> next) noexcept { strand.next = next; }

Runtime::~Runtime() {
  tearing_down_ = true;
  strands_.for_each([](Strand& strand) { strand.task = {}; });
}

Comm Runtime::world(WorldRank rank) { return on_roster(0, number(rank)); }

std::uint32_t Runtime::add_roster(Roster roster) {
  roster.context = scramble(0x0705'7e75, ++rosters_added_);
  rosters_.push_back(std::move(roster));
  return static_cast<std::uint32_t>(rosters_.size() - 1);
}

Comm Runtime::on_roster(std::uint32_t roster, int place) {
  Comm comm;
  comm.runtime_ = this;
  comm.context_ = rosters_[roster].context;
  comm.roster_ = roster;
  comm.size_ = rosters_[roster].layout.ranks();
  comm.rank_ = place;
  return comm;
}

Strand& Runtime::spawn(WorldRank rank, Task task) {
  if (task.await_ready()) throw RunError("returns a Task that is empty or has already run");
  Strand& strand = strands_.take();
  task.handle_.promise().strand_ = &strand;
  strand.next = task.handle_;
  strand.rank = rank;
  strand.ticket = 0;
  strand.join = nullptr;
  strand.task = std::move(task);
  strand.contexts_taken.clear();
  ++live_strands_;
  make_ready(strand);
  return strand;
}

Request Runtime::fork(Task branch) {
  Strand& strand = spawn(running_->rank, std::move(branch));
  strand.ticket = running_->ticket;
  strand.join = &prepare(Action::join, {});
  if (observer_ != nullptr) observer_->forked(strand, *strand.join);
  if (witness_ != nullptr) witness_->forked(strand, *running_);
  return request_for(*strand.join);
}

void Runtime::prefetch_after(const Strand& next) {
  constexpr std::size_t usual_frame = 512;
  if (next.awaited != nullptr) prefetch(next.awaited->sibling, sizeof(Action));
  const Strand* later = next.next_ready;
  if (later == nullptr) return;
  prefetch(later->next.address(), usual_frame);
  prefetch(later->awaited, sizeof(Action));
  prefetch(later->next_ready, sizeof(Strand));
}

void Runtime::run() {
  while (first_ready_ != nullptr) {
    running_ = std::exchange(first_ready_, first_ready_->next_ready);
    if (first_ready_ != nullptr) prefetch_after(*first_ready_);
    advance(*running_);
  }
}

void Runtime::advance(Strand& strand) {
  while (strand.next && strand.waits == 0 && !fault_) std::exchange(strand.next, {}).resume();
  if (strand.waits == 0 && !fault_) {
    strand.task = {};
    if (strand.join != nullptr && witness_ != nullptr) witness_->joined(strand, *strand.join);
    if (strand.join != nullptr) complete(*strand.join);
    strands_.give_back(strand);
    --live_strands_;
  }
  if (fault_) std::rethrow_exception(fault_);
}

void Runtime::retire(Action& first) {
  for (Action* action = &first; action != nullptr; action = action->sibling) {
    if (action->kind == Action::attach) {
      action->handle->buffer_ = action->target;
      action->handle->owner_ = number(action->peer);
    }
    if (observer_ != nullptr) observer_->awaited(*action);
    action->kind = Action::unused;
    actions_.give_back(*action);
  }
}

std::uint64_t Runtime::take_context(std::uint64_t parent) {
  auto& taken = running_->contexts_taken;
  auto entry = std::ranges::find_if(taken, [&](const auto& each) { return each.first == parent; });
  if (entry == taken.end()) entry = taken.insert(entry, {parent, 0});
  return scramble(parent, entry->second++);
}

Buffer Runtime::allocate(std::uint64_t count, Datatype datatype, Memory memory, Where where) {
  // Room for any multiple of a real buffer, yet a negative count is caught.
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
  constexpr std::size_t most_shown = 8;
  std::string text;
  for (std::size_t index = 0; index < std::min(waits.size(), most_shown); ++index) {
    const Action& action = *waits[index];
    text += fmt::format("\n  rank {} {} at {} to {}", number(action.rank),
                        action.waiter != nullptr ? "waits" : "has asked", describe(action.where),
                        describe(action));
  }
  if (waits.size() > most_shown) text += fmt::format("\n  and {} more", waits.size() - most_shown);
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
  detail::Strand& strand = request_->runtime_->running();
  strand.next = waiter;
  strand.awaited = request_->action_;
  for (detail::Action* action = request_->action_; action != nullptr; action = action->sibling) {
    if (action->done) continue;
    action->waiter = &strand;
    ++strand.waits;
  }
}

void Request::Awaiter::await_resume() const {
  if (request_->action_ != nullptr) {
    request_->runtime_->retire(*std::exchange(request_->action_, nullptr));
  }
}

void Request::abandon() noexcept { runtime_->abandon(*action_); }

}  // namespace collsim
