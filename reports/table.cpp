#include "reports/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/shares.hpp"

namespace collsim::reports {
namespace {

struct ToCell {
  bool is_time = false;
  TimeUnit unit = TimeUnit::microseconds;
  std::string operator()(std::monostate /*none*/) const { return "-"; }
  std::string operator()(double number) const {
    if (is_time && unit == TimeUnit::seconds) return fmt::format("{:.6f}", number / 1e6);
    return is_time ? format_microseconds(number / 1e6) : fmt::format("{:.3f}", number);
  }
  std::string operator()(const std::string& text) const { return printable(text); }
  std::string operator()(std::integral auto number) const { return fmt::format("{}", number); }
};

}  // namespace

std::string table_of(const std::vector<Record>& records, const Names& hidden, TimeUnit unit) {
  if (records.empty()) return {};
  std::vector<std::string> lines(records.size() + 1, " ");
  lines.front().front() = '#';
  for (std::size_t column = 0; column < records.front().size(); ++column) {
    const auto& [name, value] = records.front()[column];
    if (std::ranges::count(hidden, name) > 0) continue;
    const bool is_time = name.ends_with("_us");
    std::vector<std::string> cells{is_time ? fmt::format("{} ({})", name.substr(0, name.size() - 3),
                                                         unit == TimeUnit::seconds ? "s" : "us")
                                           : std::string(name)};
    for (const Record& record : records)
      cells.push_back(std::visit(ToCell{is_time, unit}, record[column].value));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t row = 0; row < cells.size(); ++row) {
      lines[row] += std::holds_alternative<std::string>(value)
                        ? fmt::format(" {:<{}} ", cells[row], width)
                        : fmt::format(" {:>{}} ", cells[row], width);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace collsim::reports
