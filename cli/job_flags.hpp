#pragma once

#include <vector>

#include "algorithms/core/operations.hpp"
#include "algorithms/formats/counts_file.hpp"
#include "algorithms/libraries/library.hpp"
#include "cli/algorithm_flags.hpp"
#include "models/system/system.hpp"

namespace collsim::cli {

// What the flags ask for, on any number of ranks.
class JobMatrix {
 public:
  struct Item {
    Variant variant;
    Job job;
    // Under --algorithm all, on the first of the items that compete for one job: their number.
    std::size_t rivals = 0;
  };

  JobMatrix(const JobFlags& flags, const System& system);

  [[nodiscard]] Timing timing() const { return timing_; }
  [[nodiscard]] const std::optional<Library>& library() const { return library_; }
  [[nodiscard]] std::string_view library_name() const;
  [[nodiscard]] std::size_t sizes() const { return operations_.size() * sizes_.size(); }
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  // For a back end to add its own.
  [[nodiscard]] Registry& registry() { return catalogue_.registry; }
  // Each operation at each size, with the algorithms chosen for it.
  [[nodiscard]] std::vector<Item> items(const Layout& layout, Memory memory,
                                        const detail::MachineSummary& machine) const;
  // Warns of an operation that means little on that many ranks, or under that library.
  void warn(int ranks) const;

 private:
  void keep_operations(bool (*serves)(Operation), std::string_view flag);
  [[nodiscard]] bool is_served(Operation operation) const;
  void add_items(const Job& job, const detail::MachineSummary& machine,
                 std::vector<Item>& items) const;

  std::vector<Operation> operations_;
  std::vector<Bytes> sizes_;
  bool scales_counts_;
  std::optional<CountsFile> counts_;
  Catalogue catalogue_;
  std::optional<Library> library_;
  Flag rival_;
  bool takes_all_;
  Job job_;
  Timing timing_;
};

Memory parse_memory(const Flag& flag, Memory usual);
Overlap parse_overlap(const OverlapFlags& flags, Memory memory);

}  // namespace collsim::cli
