#pragma once

#include <set>

#include "algorithms/core/layout.hpp"
#include "algorithms/core/machine_summary.hpp"
#include "algorithms/formats/selection_table.hpp"
#include "mpi/settings.hpp"

namespace collsim::mpi {

// Chooses the algorithm of each call. A choice depends only on the arguments, so all ranks of a
// communicator make the same one without a message.
class Choices {
 public:
  struct Choice {
    Variant variant;
    std::string_view name;     // lives as long as the Choices
    std::string_view warning;  // likewise; empty if the call runs as the user asked
    bool needs_check = false;
  };

  explicit Choices(const Settings& settings);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Variant& barrier() const { return barrier_; }
  // `group_id` identifies the ranks that have `layout`. With `checks`, a plug-in's algorithm first
  // runs symbolically, and a fault throws a RunError.
  std::shared_ptr<const Choice> choose(const Job& job, const Layout& layout, std::uint64_t group_id,
                                       bool checks);

 private:
  using Key = std::tuple<std::uint64_t, std::uint64_t, Operation, Datatype, Op, int, bool>;

  Choice make_choice(const Job& job, const Layout& layout);
  Variant cheapest(const Job& job, const Layout& layout);
  std::string_view intern(std::string text) { return *texts_.insert(std::move(text)).first; }

  const Settings& settings_;
  Cluster cluster_;
  Registry registry_;
  const Algorithm* msccl_program_ = nullptr;
  std::optional<SelectionTable> table_;
  Variant barrier_;
  std::map<std::tuple<int, int, int, bool>, detail::MachineSummary> summaries_;
  std::map<Key, std::shared_ptr<Choice>> choices_;
  std::set<std::string> texts_;
};

}  // namespace collsim::mpi
