#pragma once

#include "algorithms/formats/counts_file.hpp"
#include "sim/plan/catalogue.hpp"
#include "sim/plan/selector.hpp"

namespace collsim::plan {

// The calls that a request asks for, on any number of ranks: each operation at each size.
class JobMatrix {
 public:
  struct Item {
    drivers::Selection selection;
    // Where several algorithms compete for one job, the first holds their number. Otherwise 0.
    std::size_t rivals = 0;
  };

  JobMatrix(const CallRequest& calls, const AlgorithmRequest& algorithms,
            std::optional<Library> library);

  [[nodiscard]] Timing timing() const { return timing_; }
  [[nodiscard]] Overlap overlap(Memory memory) const;
  [[nodiscard]] std::string_view library_name() const;
  [[nodiscard]] std::size_t size() const { return calls_.operations.size() * calls_.sizes.size(); }
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] Selector selector() const {
    return {&catalogue_.registry, library_, catalogue_.table ? &*catalogue_.table : nullptr};
  }
  // For an algorithm that only one back end has.
  void add_algorithm(const Algorithm& algorithm) { catalogue_.registry.add(algorithm); }

  [[nodiscard]] std::vector<Item> items(const Layout& layout, Memory memory,
                                        const detail::MachineSummary& machine,
                                        const Diagnostics& diagnostics) const;
  // Warns of a point-to-point test on a single rank, of an operation that the selection table
  // lacks, and of the library profile's caveats.
  void warn_of_operations(int ranks, const Diagnostics& diagnostics) const;

 private:
  void keep_operations(bool (*serves)(Operation), std::string_view flag);
  [[nodiscard]] bool is_served(Operation operation) const;
  void add_items(const Job& job, const detail::MachineSummary& machine,
                 std::vector<Item>& items) const;

  CallRequest calls_;
  bool runs_all_operations_ = calls_.operations.empty();
  bool scales_counts_ = !calls_.sizes.empty();
  Timing timing_ = calls_.timing.value_or(calls_.overlap.computes ? Timing::mean : Timing::slowest);
  std::optional<CountsFile> counts_;
  Catalogue catalogue_;
  std::optional<Library> library_;
};

}  // namespace collsim::plan
