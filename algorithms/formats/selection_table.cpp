#include "algorithms/formats/selection_table.hpp"

#include <filesystem>
#include <fstream>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/selection.hpp"
#include "models/base/input_file.hpp"

namespace collsim {
namespace {

constexpr std::string_view title = "collsim selection table";

const auto& at_or_below(const auto& entries, auto key) {
  const auto above = entries.upper_bound(key);
  return (above == entries.begin() ? above : std::prev(above))->second;
}

}  // namespace

bool SelectionTable::is_at(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  constexpr std::size_t room_for_comments = 4096;
  std::string head(room_for_comments, ' ');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return join(words_of(lowercase(head)), " ").find(title) != std::string::npos;
}

SelectionTable SelectionTable::read(const std::string& path, const Registry& registry) {
  const std::string bytes = read_input_file(path, Bytes{4} << 20);
  refuse_cr_line_ends(bytes, path);
  const std::string text = clean_text(bytes);
  SelectionTable table;
  std::size_t title_line = 0;
  for (std::size_t number = 0; const std::string_view line : lines_of(text)) {
    const Names words = words_of(line.substr(0, line.find('#')));
    reading(fmt::format("{}:{}:", printable(path), ++number), [&] {
      if (words.empty()) return;
      if (title_line != 0) {
        table.add_line(words, registry);
        return;
      }
      title_line = number;
      if (lowercase(join({words.begin(), words.end() - 1}, " ")) != title)
        throw InputError("{} stands where \"{} 2\" should.", in_quotes(line), title);
      if (words.back() != "1" && words.back() != "2")
        throw InputError("this collsim reads versions 1 and 2 of selection tables, not {}.",
                         in_quotes(words.back()));
      table.is_version_1_ = words.back() == "1";
    });
  }
  if (table.rules_.empty())
    throw InputError("{}:{}: the table has no rule.", printable(path),
                     std::max<std::size_t>(title_line, 1));
  return table;
}

void SelectionTable::add_line(const Names& words, const Registry& registry) {
  if (is_version_1_ && words.size() != 4)
    throw InputError("a line has an operation, ranks, a size and an algorithm.");
  if (!is_version_1_ && words.size() != 6)
    throw InputError(
        "a line has an operation, nodes, ranks, a least size, a greatest size and an algorithm.");
  auto word = words.begin();
  const auto next_count = [&](std::string_view name) {
    return static_cast<int>(
        reading(name, [&] { return parse_integer(*word++, 1, max_ranks_in_job); }));
  };
  const auto next_size = [&] {
    return reading("the size", [&] { return parse_size(*word++, BareNumber::is_bytes); });
  };
  const auto operation = static_cast<Operation>(reading("the operation", [&] {
    return parse_name(*word++, operation_names(), "one that collsim has");
  }));
  const int nodes = is_version_1_ ? 0 : next_count("nodes");
  const int ranks = next_count("ranks");
  const Bytes least = next_size();
  const Bytes most = is_version_1_ ? least : next_size();
  if (nodes > ranks) throw InputError("there are more nodes than ranks.");
  if (least > most) throw InputError("the least size is above the greatest.");
  const Variant variant = reading("the algorithm", [&] { return registry.find(operation, *word); });
  add(operation, {ranks, nodes}, {least, most, variant.name()});
}

void SelectionTable::add(Operation operation, Scale scale, Rule rule) {
  Rules& rules = rules_[operation][scale];
  const auto above = rules.upper_bound(rule.max_bytes);
  if (above != rules.begin() && std::prev(above)->second.max_bytes >= rule.min_bytes)
    throw InputError("an earlier line is for the same operation, ranks and size.");
  const Bytes least = rule.min_bytes;
  rules.emplace(least, std::move(rule));
}

const SelectionTable::Rules* SelectionTable::rules_for(const Job& job) const {
  if (!has(job.operation)) return nullptr;
  const std::map<Scale, Rules>& scales = rules_.at(job.operation);
  if (is_version_1_) return &at_or_below(scales, Scale{job.ranks(), 0});
  const auto found = scales.find({job.ranks(), job.nodes});
  return found == scales.end() ? nullptr : &found->second;
}

std::string SelectionTable::choice_for(const Job& job, const Registry& registry) const {
  const Rules* rules = rules_for(job);
  if (rules == nullptr) return "auto";
  const auto& [least, most, name] = at_or_below(*rules, job.bytes());
  if (!is_version_1_ && (job.bytes() < least || job.bytes() > most)) return "auto";
  const Variant variant = registry.find(job.operation, name);
  return variant.refusal(rounded_for(variant, job)).empty() ? name : "auto";
}

std::string SelectionTable::text(std::string_view comment) const {
  constexpr std::string_view columns = "{:<15} {:>7} {:>7} {:>13} {:>13}  {}\n";
  std::string lines =
      fmt::format("{} 2\n# {}\n", title, comment) +
      fmt::format(columns, "# operation", "nodes", "ranks", "from bytes", "to bytes", "algorithm");
  for (const auto& [operation, scales] : rules_) {
    for (const auto& [scale, rules] : scales) {
      for (const auto& [least, rule] : rules)
        lines += fmt::format(columns, name_of(operation), scale.nodes, scale.ranks, least,
                             rule.max_bytes, rule.variant);
    }
  }
  return lines;
}

}  // namespace collsim
