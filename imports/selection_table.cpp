#include "imports/selection_table.hpp"

#include <filesystem>
#include <fstream>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/selection.hpp"
#include "models/system/input_file.hpp"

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
  const std::string text = read_input_file(path, Bytes{4} << 20);
  if (text.find('\n') == std::string::npos && trim(text).find('\r') != std::string_view::npos) {
    throw InputError("{} ends its lines with carriage returns alone. Save it with LF or CRLF.",
                     printable(path));
  }
  SelectionTable table;
  bool has_title = false;
  for (std::size_t number = 0; const std::string_view line : lines_of(text)) {
    const Names words = words_of(line.substr(0, line.find('#')));
    reading(fmt::format("{}:{}:", printable(path), ++number), [&] {
      if (words.empty()) return;
      if (!std::exchange(has_title, true)) {
        if (lowercase(join({words.begin(), words.end() - 1}, " ")) != title)
          throw InputError("{} stands where \"{} 1\" should.", in_quotes(line), title);
        if (words.back() != "1")
          throw InputError("this collsim reads version 1 of selection tables, not {}.",
                           in_quotes(words.back()));
        return;
      }
      if (words.size() != 4)
        throw InputError("a line has an operation, ranks, a size and an algorithm.");
      const auto operation = static_cast<Operation>(reading("the operation", [&] {
        return parse_name(words[0], operation_names(), "one that collsim has");
      }));
      const auto ranks = static_cast<int>(
          reading("ranks", [&] { return parse_integer(words[1], 1, most_ranks_in_job); }));
      const Bytes from =
          reading("the size", [&] { return parse_size(words[2], BareNumber::is_bytes); });
      if (table.rules_[operation][ranks].contains(from))
        throw InputError("an earlier line is for the same operation, ranks and size.");
      table.add(operation, ranks, from, reading("the algorithm", [&] {
                                          return registry.find(operation, words[3]);
                                        }).name());
    });
  }
  if (table.rules_.empty()) throw InputError("{} has no rule.", printable(path));
  return table;
}

std::string SelectionTable::choice_for(const Job& job, const Registry& registry) const {
  if (!has(job.operation)) return "auto";
  const std::string& name =
      at_or_below(at_or_below(rules_.at(job.operation), job.ranks()), job.bytes());
  const Variant variant = registry.find(job.operation, name);
  return variant.refusal(rounded_for(variant, job)).empty() ? name : "auto";
}

std::string SelectionTable::text(std::string_view comment) const {
  std::string lines = fmt::format("{} 1\n# {}\n# {:<13}{:>8}{:>14}  algorithm\n", title, comment,
                                  "operation", "ranks", "from bytes");
  for (const auto& [operation, scales] : rules_) {
    for (const auto& [ranks, sizes] : scales) {
      for (const auto& [from, variant] : sizes)
        lines += fmt::format("{:<15}{:>8}{:>14}  {}\n", name_of(operation), ranks, from, variant);
    }
  }
  return lines;
}

}  // namespace collsim
