#include "traces/logs/hints.hpp"

#include <algorithm>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/names.hpp"
#include "models/base/units.hpp"

namespace collsim::logs {
namespace {

// An algorithm's parameters have commas between them too: "algorithm=a:x=1,y=2,nodes=4".
std::vector<std::string> hint_pieces(std::string_view text, const Names& keys) {
  std::vector<std::string> pieces;
  bool in_parameters = false;
  for (const std::string_view piece : split_list(text)) {
    const std::string key = lowercase(split(piece, '=').front());
    if (in_parameters && std::ranges::count(keys, key) == 0) {
      pieces.back().append(",").append(piece);
    } else {
      pieces.emplace_back(piece);
      in_parameters = key == "algorithm" && piece.find(':') != std::string_view::npos;
    }
  }
  return pieces;
}

void set_hint(Hints& hints, std::string_view key, std::string_view value) {
  if (value.empty()) throw InputError("has no value.");
  if (key == "nodes") hints.nodes = parse_rank_count(value);
  if (key == "ranks") hints.ranks = parse_rank_count(value);
  if (key == "ranks_per_node")
    hints.ranks_per_node = static_cast<int>(parse_integer(value, 1, max_ranks_per_node));
  if (key == "placement") hints.cyclic = parse_name(value, {"block", "cyclic"}, "a placement") == 1;
  if (key == "operation") hints.operation = parse_operation_name(value);
  if (key == "memory") hints.memory = parse_memory_name(value);
  if (key == "root") hints.root = static_cast<int>(parse_integer(value, 0, max_ranks - 1));
  if (key == "timing") hints.timing = parse_timing_name(value);
  if (key == "datatype")
    hints.datatype = static_cast<Datatype>(parse_name(value, datatype_names(), "a datatype"));
  if (key == "library") hints.library = lowercase(value);
  if (key == "algorithm") hints.algorithm = lowercase(value);
  if (key == "transport") hints.transport = lowercase(value);
}

void complete_layout(Hints& hints) {
  if (hints.nodes && hints.ranks_per_node) {
    const std::int64_t ranks = std::int64_t{*hints.nodes} * *hints.ranks_per_node;
    if (ranks > max_ranks)
      throw InputError("@nodes and @ranks_per_node make {} ranks, past the limit of {}.", ranks,
                       max_ranks);
    if (hints.ranks && *hints.ranks != ranks)
      throw InputError("@nodes and @ranks_per_node make {} ranks, but @ranks is {}.", ranks,
                       *hints.ranks);
    hints.ranks = static_cast<int>(ranks);
  } else if (hints.ranks && (hints.nodes || hints.ranks_per_node)) {
    const int given = hints.nodes.value_or(hints.ranks_per_node.value_or(1));
    if (*hints.ranks % given != 0)
      throw InputError("@ranks={} does not divide evenly by @{}={}. It counts the whole job's.",
                       *hints.ranks, hints.nodes ? "nodes" : "ranks_per_node", given);
    (hints.nodes ? hints.ranks_per_node : hints.nodes) = *hints.ranks / given;
  }
}

}  // namespace

Hints parse_hints(std::string_view text) {
  const Names keys{"nodes",     "ranks",  "ranks_per_node", "operation", "memory",    "library",
                   "algorithm", "timing", "datatype",       "transport", "placement", "root"};
  Hints hints;
  std::set<std::string_view> seen;
  for (const std::string_view piece : hint_pieces(text, keys)) {
    const std::size_t equals = piece.find('=');
    if (equals == std::string_view::npos)
      throw InputError("{} after the @ is not key=value, as in @nodes=2,ranks=16.",
                       in_quotes(piece));
    const std::string_view key = keys.at(reading(
        "a key after the @", [&] { return parse_name(piece.substr(0, equals), keys, "known"); }));
    if (!seen.insert(key).second) throw InputError("@{} is given twice.", key);
    reading(fmt::format("@{}", key), [&] { set_hint(hints, key, trim(piece.substr(equals + 1))); });
  }
  complete_layout(hints);
  return hints;
}

std::optional<Operation> find_operation(std::string_view name) {
  const std::string word = lowercase(trim(name));
  const auto index =
      find_name(word.substr(0, word.size() - (word.ends_with("perf") ? 4 : 0)), operation_names());
  return index ? std::optional(static_cast<Operation>(*index)) : std::nullopt;
}

Operation parse_operation_name(std::string_view name) {
  if (const auto operation = find_operation(name)) return *operation;
  return static_cast<Operation>(parse_name(name, operation_names(), "an operation"));
}

Memory parse_memory_name(std::string_view name) {
  return static_cast<Memory>(parse_name(name, memory_names(), "a kind of memory"));
}

Timing parse_timing_name(std::string_view name) {
  return static_cast<Timing>(parse_name(name, timing_names(), "a timing"));
}

int parse_rank_count(std::string_view text) {
  return static_cast<int>(parse_integer(text, 1, max_ranks));
}

}  // namespace collsim::logs
