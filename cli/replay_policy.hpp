#pragma once

#include "algorithms/libraries/library.hpp"
#include "cli/algorithm_flags.hpp"
#include "models/system/system.hpp"
#include "traces/replay/workload.hpp"

namespace collsim::cli {

// How a replay's ranks communicate, wherever they run.
class ReplayPolicy {
 public:
  ReplayPolicy(const ReplayFlags& flags, const System& system, Memory memory);

  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] std::string memory_in_words() const {
    return memory_ == Memory::gpu ? "GPU memory" : "host memory";
  }
  [[nodiscard]] const std::optional<Library>& library() const { return library_; }
  [[nodiscard]] Bytes eager_limit() const { return eager_limit_; }
  [[nodiscard]] LibraryTraits default_traits() const;
  [[nodiscard]] bool needs_calls(const replay::Workload& workload) const;
  // True if --algorithm or --bcast says what to run for it.
  [[nodiscard]] bool has_rule_for(Operation operation) const { return rules_.contains(operation); }

  [[nodiscard]] replay::ReplayContext context(drivers::ReplayBackend& backend,
                                              const replay::Workload& workload,
                                              std::vector<WorldRank> members) const;
  // Of choices that no collective has met, of what the library's profile lacks, and of uneven
  // groups.
  void warn_about(const std::vector<replay::Row>& rows) const;

 private:
  struct Rule {
    std::string wanted;
    std::string flag;  // as typed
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
  std::optional<bool> needs_calls_;
  bool is_unchecked_;
  std::map<Operation, Rule> rules_;
};

}  // namespace collsim::cli
