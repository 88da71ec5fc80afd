// collsim's own tuning file: an algorithm for each operation, scale and range of sizes.
#pragma once

#include <map>

#include "algorithms/core/variant.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace collsim {

// A version 2 rule applies only to its own nodes, ranks and sizes. A version 1 rule has no node
// count and no upper bounds: a job takes the last rule at or below its ranks and size, or else the
// first rule.
class SelectionTable {
 public:
  struct Scale {
    int ranks = 0;
    int nodes = 0;
    auto operator<=>(const Scale&) const = default;
  };
  struct Rule {
    Bytes min_bytes = 0;
    Bytes max_bytes = 0;
    std::string variant;
  };

  // True if the file starts with a selection table's title.
  static bool is_at(const std::string& path);
  // Throws an InputError that names the line.
  static SelectionTable read(const std::string& path, const Registry& registry);

  // Throws an InputError if the rule overlaps an earlier one.
  void add(Operation operation, Scale scale, Rule rule);
  // "auto" where no rule holds, or if the rule's algorithm cannot serve the job.
  [[nodiscard]] std::string choice_for(const Job& job, const Registry& registry) const;
  [[nodiscard]] bool has(Operation operation) const { return rules_.contains(operation); }
  [[nodiscard]] bool has_scale_of(const Job& job) const { return rules_for(job) != nullptr; }
  // The table as a version 2 file.
  [[nodiscard]] std::string text(std::string_view comment) const;

 private:
  using Rules = std::map<Bytes, Rule>;  // by min_bytes

  void add_line(const Names& words, const Registry& registry);
  [[nodiscard]] const Rules* rules_for(const Job& job) const;

  bool is_version_1_ = false;
  std::map<Operation, std::map<Scale, Rules>> rules_;
};

}  // namespace collsim
