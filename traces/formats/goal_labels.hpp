#pragma once

#include <deque>
#include <unordered_map>

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// The labels of one rank's block, and the dependencies among them, which may come in any order.
class GoalLabels {
 public:
  void define(std::string_view label, Step step) { steps_.push_back({code_of(label), step}); }
  void depend(std::string_view later, std::string_view earlier, bool on_start, std::uint32_t line) {
    uses_.push_back({code_of(later), code_of(earlier), line, on_start});
  }
  // Throws an InputError for a label that is defined twice, or never.
  std::vector<RankGraph::Dependency> resolve(int rank, const Origin& origin,
                                             const std::vector<TraceOp>& steps) &&;

 private:
  // A label of up to nine ASCII characters is packed into its code, which avoids strings and
  // hashing.
  using Code = std::uint64_t;
  struct Definition {
    Code code;
    Step step;
    auto operator<=>(const Definition&) const = default;
  };
  struct Use {
    Code later;
    Code earlier;
    std::uint32_t line;
    bool on_start;
  };

  Code code_of(std::string_view label);
  [[nodiscard]] std::string name_of(Code code) const;
  std::optional<Step> find(Code code);

  std::vector<Definition> steps_;
  std::deque<Use> uses_;
  std::unordered_map<std::string, Code> long_labels_;
  std::size_t last_found_ = 0;
};

}  // namespace collsim::replay
