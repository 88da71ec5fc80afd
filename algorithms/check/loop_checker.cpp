#include "algorithms/check/loop_checker.hpp"

#include "models/base/errors.hpp"

namespace collsim::checking {
namespace {

using detail::Action;

bool is_regular(const detail::Loop& loop) {
  return loop.index >= loop.lead_in && loop.index + 1 < loop.count;
}

bool have_same_form(const Action& a, const Action& b) {
  return a.kind == b.kind &&
         (!a.has_peer() || (a.peer == b.peer && a.rail == b.rail && a.channel == b.channel &&
                            a.protocol == b.protocol));
}

}  // namespace

bool LoopChecker::enter(detail::Loop& loop) {
  open_[&runtime_.running()].push_back({loop});
  return true;
}

void LoopChecker::record(const Action& action) {
  if (runtime_.running().depth == 0) return;
  for (OpenLoop& open : open_[&runtime_.running()]) {
    if (is_regular(open.loop)) compare(open, action);
  }
}

void LoopChecker::compare(OpenLoop& open, const Action& action) const {
  const std::uint64_t count = action.data().count();
  if (open.loop.index == open.loop.lead_in) open.expected.push_back({action, count, count});
  if (open.posted == open.expected.size())
    throw_unlike(open, fmt::format("it also asks at {} to {}", detail::describe(action.where),
                                   describe(action)));
  Expected& expected = open.expected[open.posted++];
  expected.least = std::min(expected.least, count);
  expected.most = std::max(expected.most, count);
  if (!have_same_form(expected.action, action) || expected.most > expected.least + 1)
    throw_unlike(open,
                 fmt::format("it asks at {} to {}, and not to {}", detail::describe(action.where),
                             describe(action), describe(expected.action)));
}

int LoopChecker::begin_iteration(const detail::Loop& loop) {
  OpenLoop& open = open_[&runtime_.running()].back();
  if (is_regular(open.loop) && open.posted < open.expected.size())
    throw_unlike(open, "it does not " + describe(open.expected[open.posted].action));
  open.loop = loop;
  open.posted = 0;
  return 0;
}

void LoopChecker::leave(const detail::Loop& loop) {
  open_[&runtime_.running()].pop_back();
  if (loop.index + 1 < loop.count) {
    throw RunError(
        "leaves a declared loop early:\n  rank {} leaves the loop at {} in iteration {} of {}",
        number(runtime_.running().rank), detail::describe(loop.where), loop.index, loop.count);
  }
}

void LoopChecker::throw_unlike(const OpenLoop& open, const std::string& difference) const {
  throw RunError(
      "declares a loop whose iterations are not alike:\n  on rank {}, iteration {} of the loop at "
      "{} differs from iteration {}:\n  {}",
      number(runtime_.running().rank), open.loop.index, detail::describe(open.loop.where),
      open.loop.lead_in, difference);
}

}  // namespace collsim::checking
