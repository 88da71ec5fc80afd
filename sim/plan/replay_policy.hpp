#pragma once

#include "sim/plan/catalogue.hpp"

#include "sim/plan/replay.hpp"
#include "sim/plan/selector.hpp"

namespace collsim::plan {

// A replay's choices of algorithms, eager limit and progress, which are the same on every back end.
class ReplayPolicy {
 public:
  ReplayPolicy(const ReplayRequest& request, const System& system, Memory memory);

  [[nodiscard]] Memory memory() const { return memory_; }

  [[nodiscard]] Selector selector() const { return {&catalogue_.registry, library_}; }
  [[nodiscard]] Bytes eager_limit() const { return eager_limit_; }
  [[nodiscard]] LibraryTraits default_traits() const;
  [[nodiscard]] bool needs_progress_calls(const replay::Workload& workload) const;
  // True if the request names an algorithm for the operation.
  [[nodiscard]] bool has_rule_for(Operation operation) const { return rules_.contains(operation); }

  [[nodiscard]] replay::ReplayContext context_for(drivers::ReplayBackend& backend,
                                                  const replay::Workload& workload,
                                                  std::vector<WorldRank> members) const;
  // Warns of rules that no collective used, and of what the library's profile lacks.
  void warn_of_choices(const std::vector<replay::Row>& rows, const Diagnostics& diagnostics) const;

 private:
  struct Rule {
    std::string wanted;
    std::string flag;  // the rule as the user gave it, for warnings
  };

  void add_rule(const std::string& text);
  [[nodiscard]] bool is_known(Operation operation, std::string_view wanted) const;
  [[nodiscard]] std::string wanted_for(Operation operation) const;
  [[nodiscard]] drivers::Selection choose(const Job& job, const detail::MachineSummary& machine,
                                          const Layout& layout) const;

  Catalogue catalogue_;
  std::optional<Library> library_;
  Memory memory_;
  Bytes eager_limit_;
  std::optional<bool> needs_progress_calls_;

  std::map<Operation, Rule> rules_;
};

}  // namespace collsim::plan
