// collsim's own tuning file: an algorithm for each operation, scale and size.
#pragma once

#include <map>

#include "algorithms/core/variant.hpp"
#include "models/units/units.hpp"

namespace collsim {

class SelectionTable {
 public:
  // True if the path names a file that begins as one does.
  static bool is_at(const std::string& path);
  // Throws an InputError that names the line.
  static SelectionTable read(const std::string& path, const Registry& registry);

  void add(Operation operation, int ranks, Bytes from_bytes, std::string variant) {
    rules_[operation][ranks][from_bytes] = std::move(variant);
  }
  // That of the last rank count and size that are not above the job's, or else of the first. "auto"
  // for an operation that it lacks, or if that algorithm cannot serve the job.
  [[nodiscard]] std::string choice_for(const Job& job, const Registry& registry) const;
  [[nodiscard]] bool has(Operation operation) const { return rules_.contains(operation); }
  [[nodiscard]] std::string text(std::string_view comment) const;

 private:
  std::map<Operation, std::map<int, std::map<Bytes, std::string>>> rules_;
};

}  // namespace collsim
