#pragma once

#include <unordered_map>
#include <vector>

#include "algorithms/core/runtime.hpp"

namespace collsim::checking {

// Verifies what Comm::repeat declares. It skips no iteration, and throws a RunError if two
// iterations that should be alike are not, or if a loop is left early.
class LoopChecker final : public detail::LoopHook {
 public:
  explicit LoopChecker(const detail::Runtime& runtime) : runtime_(runtime) {}

  // Takes each action that the running fiber posts.
  void record(const detail::Action& action);

  bool enter(detail::Loop& loop) override;
  int begin_iteration(const detail::Loop& loop) override;
  void leave(const detail::Loop& loop) override;

 private:
  // An action of the first regular iteration, with the range of its sizes in all so far.
  struct Expected {
    detail::Action action;
    std::uint64_t least;
    std::uint64_t most;
  };
  struct OpenLoop {
    detail::Loop loop;
    std::vector<Expected> expected{};
    std::size_t posted = 0;  // in the current iteration
  };

  void compare(OpenLoop& open, const detail::Action& action) const;
  [[noreturn]] void throw_unlike(const OpenLoop& open, const std::string& difference) const;

  const detail::Runtime& runtime_;
  // Each fiber's loops, the outermost first.
  std::unordered_map<const detail::Fiber*, std::vector<OpenLoop>> open_;
};

}  // namespace collsim::checking
