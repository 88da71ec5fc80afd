#pragma once

#include <vector>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/selection.hpp"
#include "cli/commands.hpp"
#include "models/units/units.hpp"

namespace collsim::cli {

// What the flags ask for, on any number of ranks.
class Workload {
 public:
  struct Item {
    Variant variant;
    Job job;
  };

  explicit Workload(const JobFlags& flags);

  [[nodiscard]] Timing timing() const { return timing_; }
  [[nodiscard]] std::size_t sizes() const { return operations_.size() * sizes_.size(); }
  // Each operation at each size, with the algorithms chosen for it.
  [[nodiscard]] std::vector<Item> items(const Registry& registry, const Layout& layout,
                                        Memory memory, const detail::MachineSummary& machine) const;
  // Warns of an operation that means little on that many ranks.
  void warn_if_pointless(int ranks) const;

 private:
  std::vector<Operation> operations_;
  std::vector<Bytes> sizes_;
  std::string algorithm_;
  bool takes_all_;
  Job job_;
  Timing timing_;
};

Memory parse_memory(const Flag& flag, Memory usual);

}  // namespace collsim::cli
