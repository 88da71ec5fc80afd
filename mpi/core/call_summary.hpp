#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mpi/settings.hpp"

namespace collsim::mpi {

// Counts who served each collective, for the report at MPI_Finalize. All texts must outlive it.
class CallSummary {
 public:
  void count_ours(std::string_view function, Operation operation, std::string_view algorithm) {
    ++ours_[{function, algorithm}];
    operations_.insert(operation);
  }
  void count_library(std::string_view function, std::string_view reason) {
    ++library_[{function, reason}];
  }
  // A call of which a recording holds only the duration.
  void count_unrecorded(std::string_view function) { ++unrecorded_[function]; }
  void warn(std::string_view warning) { warnings_.insert(warning); }

  [[nodiscard]] std::string to_text() const;
  // The report, from the `to_text` of every rank.
  static std::string report(const std::vector<std::string>& ranks, const Settings& settings);

 private:
  using Counts = std::map<std::pair<std::string_view, std::string_view>, std::uint64_t>;

  Counts ours_;
  Counts library_;
  std::map<std::string_view, std::uint64_t> unrecorded_;
  std::set<Operation> operations_;
  std::set<std::string_view> warnings_;
};

}  // namespace collsim::mpi
