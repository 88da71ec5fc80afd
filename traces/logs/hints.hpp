// What the user adds after a log's name, as in "osu.txt@nodes=4,ranks=32".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "algorithms/core/operations.hpp"

namespace collsim::logs {

constexpr int max_ranks = 1 << 22;
constexpr int max_ranks_per_node = 4096;

struct Hints {
  // Where two of these three are set, so is the third.
  std::optional<int> nodes{};
  std::optional<int> ranks{};
  std::optional<int> ranks_per_node{};
  std::optional<bool> cyclic{};
  std::optional<Operation> operation{};
  std::optional<Memory> memory{};
  std::optional<int> root{};
  std::optional<Timing> timing{};
  std::optional<Datatype> datatype{};
  std::optional<std::string> library{};
  std::optional<std::string> algorithm{};
  std::optional<std::string> transport{};
};

Hints parse_hints(std::string_view text);

// Knows the benchmarks' spellings too, such as "all_reduce_perf" and "Broadcast".
std::optional<Operation> find_operation(std::string_view name);

// These throw in the style of the unit parsers.
Operation parse_operation_name(std::string_view name);
Memory parse_memory_name(std::string_view name);
Timing parse_timing_name(std::string_view name);
int parse_rank_count(std::string_view text);

}  // namespace collsim::logs
