#pragma once

#include "sim/plan/algorithm_rules.hpp"
#include "sim/plan/replay.hpp"
#include "sim/plan/selector.hpp"

namespace collsim::plan {

// A replay's choices of algorithms, eager limit and progress, which are the same on every back end.
class ReplayPolicy {
 public:
  ReplayPolicy(const ReplayRequest& request, const System& system, Memory memory);

  [[nodiscard]] Memory memory() const { return memory_; }

  [[nodiscard]] Selector selector() const { return {&rules_.catalogue().registry, library_}; }
  [[nodiscard]] Bytes eager_limit() const { return eager_limit_; }
  [[nodiscard]] LibraryTraits default_traits() const;
  [[nodiscard]] bool needs_progress_calls(const replay::Workload& workload) const;
  // True if the request names an algorithm for the operation.
  [[nodiscard]] bool has_rule_for(Operation operation) const {
    return rules_.by_operation().contains(operation);
  }

  [[nodiscard]] replay::ReplayContext context_for(drivers::ReplayBackend& backend,
                                                  const replay::Workload& workload,
                                                  std::vector<WorldRank> members) const;
  // Warns of rules that no collective used, and of what the library's profile lacks.
  void warn_of_choices(const std::vector<replay::Row>& rows, const Diagnostics& diagnostics) const;

 private:
  [[nodiscard]] drivers::Selection choose(const Job& job, const detail::MachineSummary& machine,
                                          const Layout& layout) const;

  std::optional<Library> library_;
  AlgorithmRules rules_;
  Memory memory_;
  Bytes eager_limit_;
  bool finds_critical_path_;
  bool keeps_spans_;
  std::optional<bool> needs_progress_calls_;
};

}  // namespace collsim::plan
