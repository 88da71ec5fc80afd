#include "traces/logs/lines.hpp"

#include <algorithm>
#include <map>

#include "models/base/line_prefixes.hpp"
#include "traces/logs/reader.hpp"

namespace collsim::logs {
namespace {

// Terminals leave colour codes in a log, and web pages no-break spaces.
std::string as_plain_text(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    if (line.starts_with("\x1b[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;", 2), line.size() - 1) + 1);
    } else {
      const bool is_space = line.starts_with("\xc2\xa0");
      text += is_space ? ' ' : line.front();
      line.remove_prefix(is_space ? 2 : 1);
    }
  }
  return text;
}

struct PrefixedLine {
  Line line;
  std::string prefix{};

  void take_prefix(std::size_t size) {
    prefix.append(line.text, 0, size).append(" ");
    line.text.erase(0, size);
  }
};

std::vector<PrefixedLine> labelled_lines(std::string_view text) {
  std::vector<PrefixedLine> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view raw = text.substr(0, text.find('\n'));
    const bool is_ended = raw.size() < text.size();
    PrefixedLine line{
        {number, std::string(trim(without_mpirun_tags(as_plain_text(raw)))), is_ended, raw}};
    line.take_prefix(size_of_labels(line.line.text));
    if (!line.line.text.empty()) lines.push_back(std::move(line));
    text.remove_prefix(raw.size() + (is_ended ? 1 : 0));
  }
  return lines;
}

// What stands before a benchmark's own header, which starts with a # except in a CSV.
std::string_view prefix_of_header(std::string_view text) {
  if (const std::size_t hash = text.find('#');
      hash != std::string_view::npos && marks_a_tool(text.substr(hash)))
    return text.substr(0, hash);
  if (!marks_csv(text)) return {};
  const std::string_view first_cell = text.substr(0, text.find_first_of(",;\t"));
  const std::string_view prefix = first_cell.substr(0, first_cell.rfind(' ') + 1);
  return prefix.find_first_of(":|") == std::string_view::npos ? "" : prefix;
}

// A logger's prefix can be anything, so prefixes are learnt from the header lines. Sorted longest
// first.
std::vector<std::string> prefixes_of_headers(const std::vector<PrefixedLine>& lines) {
  constexpr std::size_t max_prefixes = 256;
  std::vector<std::string> prefixes;
  for (std::size_t index = 0; index < lines.size() && prefixes.size() < max_prefixes; ++index) {
    const std::string_view prefix = prefix_of_header(lines[index].line.text);
    const auto is_known = [&](const std::string& known) {
      return prefix_like(prefix, known) == prefix.size();
    };
    if (prefix.empty() || std::ranges::any_of(prefixes, is_known)) continue;
    // Numbers alone may be a row that was cut off before the next run's title.
    const bool may_be_row = prefix.find_first_not_of("0123456789. \t") == std::string_view::npos;
    if (!may_be_row ||
        (index + 1 < lines.size() && prefix_like(lines[index + 1].line.text, prefix)))
      prefixes.emplace_back(prefix);
  }
  std::ranges::stable_sort(prefixes, std::greater{}, &std::string::size);
  return prefixes;
}

// pdsh and srun interleave the output of several hosts. A line from a writer that printed no
// header, such as another rank, stays with the line before it.
std::vector<Line> grouped_by_writer(std::vector<PrefixedLine> lines) {
  std::map<std::string, std::size_t> groups;
  for (const PrefixedLine& each : lines) {
    if (marks_a_tool(each.line.text)) groups.try_emplace(writer_in(each.prefix), groups.size());
  }
  std::vector<std::vector<Line>> grouped(std::max<std::size_t>(groups.size(), 1));
  for (std::size_t group = 0; PrefixedLine & each : lines) {
    if (const auto found = groups.find(writer_in(each.prefix)); found != groups.end())
      group = found->second;
    if (!each.line.text.empty()) grouped[group].push_back(std::move(each.line));
  }
  std::vector<Line> all;
  for (std::vector<Line>& group : grouped) std::ranges::move(group, std::back_inserter(all));
  return all;
}

}  // namespace

std::vector<Line> benchmark_lines(std::string_view text) {
  std::vector<PrefixedLine> lines = labelled_lines(text);
  const std::vector<std::string> prefixes = prefixes_of_headers(lines);
  for (PrefixedLine& each : lines) {
    for (const std::string& prefix : prefixes) {
      const auto size = prefix_like(each.line.text, prefix);
      if (!size) continue;
      each.take_prefix(*size);
      each.line.text = std::string(trim(each.line.text));
      break;
    }
  }
  return grouped_by_writer(std::move(lines));
}

}  // namespace collsim::logs
