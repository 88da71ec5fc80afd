// Slurm's topology.conf, and the output of `scontrol show topology`.
#include <algorithm>
#include <optional>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/text.hpp"
#include "models/fabric/formats/slurm_records.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

// Removes quotes, and the blanks that people put around "=" and after commas.
std::string closed_up(std::string_view line) {
  std::string text;
  for (const std::string_view word : words_of(line)) {
    const bool continues =
        text.empty() || text.ends_with('=') || text.ends_with(',') || word.find_first_of("=,") == 0;
    text += fmt::format("{}{}", continues ? "" : " ", word);
  }
  std::erase(text, '"');
  return text;
}

// Unset for a record that adds no switch.
std::optional<SlurmRecord> if_complete(SlurmRecord record) {
  if (record.name.empty() && record.nodes.empty() && record.children.empty()) return std::nullopt;
  if (record.name.empty()) throw InputError("the line has no SwitchName, BlockName or RingName.");
  if (record.nodes.empty() && record.children.empty() && record.kind == SlurmRecord::block)
    return std::nullopt;
  if (record.nodes.empty() == record.children.empty()) {
    throw InputError("{} must have either Nodes or Switches.", in_quotes(record.name));
  }
  return record;
}

// Unset for a line that affects only scheduling.
std::optional<SlurmRecord> parse_record(std::string_view line) {
  static const Names keys{"switchname", "blockname", "ringname",   "nodes",
                          "switches",   "linkspeed", "blocksizes", "level",
                          "blockindex", "blocksize", "ringindex",  "ringsize"};
  const std::string text = closed_up(line);
  const bool is_pasted_command = contains(line, "scontrol show");
  if (is_pasted_command || lowercase(text).starts_with("aggregatedblock=")) return std::nullopt;
  SlurmRecord record;
  bool has_level = false;
  for (const std::string_view word : words_of(text)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos)
      throw InputError("{} is not of the form Key=value.", in_quotes(word));
    const std::size_t key = reading(
        "the key", [&] { return parse_name(word.substr(0, equals), keys, "one of Slurm's"); });
    const std::string_view value = word.substr(equals + 1);
    has_level = has_level || keys[key] == "level";
    if (value == "(null)") continue;
    if (key <= SlurmRecord::ring) {
      if (!record.name.empty()) throw InputError("the line has two records.");
      record.kind = static_cast<SlurmRecord::Kind>(key);
      record.name = printable(value);
    } else if (keys[key] == "nodes" || keys[key] == "switches") {
      std::vector<std::string>& names = keys[key] == "nodes" ? record.nodes : record.children;
      if (!names.empty()) throw InputError("{} is given twice.", word.substr(0, equals));
      names = reading(word.substr(0, equals), [&] { return expand_hostlist(value); });
    }
  }
  // scontrol, which alone prints a level, repeats all the nodes below an upper switch.
  if (has_level && !record.children.empty()) record.nodes.clear();
  return if_complete(std::move(record));
}

}  // namespace

void read_slurm_conf(std::string_view text, const std::string& file_name,
                     const OnSlurmRecord& add) {
  const auto cite = [&](int line) { return fmt::format("{}:{}", file_name, line); };
  std::string pending;
  std::ptrdiff_t open_brackets = 0;
  int number = 0;
  Names lines = lines_of(text);
  lines.emplace_back();
  for (int first = 1; const std::string_view line : lines) {
    ++number;
    if (pending.empty()) first = number;
    const std::string_view piece = trim(line.substr(0, line.find('#')));
    pending += piece;
    open_brackets += std::ranges::count(piece, '[') - std::ranges::count(piece, ']');
    if (pending.size() > longest_input_line) {
      throw InputError("{}: the continued line is longer than the limit of {}.", cite(first),
                       format_size(longest_input_line));
    }
    if (pending.ends_with('\\')) {
      pending.pop_back();
      if (open_brackets == 0) pending += ' ';
      continue;
    }
    std::optional<SlurmRecord> record =
        reading(cite(first) + ":", [&] { return parse_record(pending); });
    pending.clear();
    open_brackets = 0;
    if (!record) continue;
    record->line = first;
    add(std::move(*record));
  }
}

}  // namespace collsim
