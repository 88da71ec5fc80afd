#include "models/base/line_prefixes.hpp"

#include <algorithm>
#include <array>

#include "models/base/text.hpp"

namespace collsim {
namespace {

constexpr std::string_view prefix_digits = "0123456789";
constexpr std::string_view prefix_blanks = " \t";

std::size_t run_of(std::string_view text, std::string_view characters) {
  return std::min(text.find_first_not_of(characters), text.size());
}

bool starts_with_day_or_month(std::string_view text) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun ", "Jan ", "Feb ", "Mar ", "Apr ",
       "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec "});
  return std::ranges::count(names, text.substr(0, 4)) > 0;
}

// Drops what mpirun puts before "<stdout>:": a timestamp, then the job and rank in brackets.
std::string_view before_mpirun_tag(std::string_view text) {
  while (text.ends_with(']') && text.find('[') != std::string_view::npos)
    text = text.substr(0, text.rfind('['));
  constexpr std::string_view ctime = "Mon Jan  1 00:00:00 2000";
  if (text.size() >= ctime.size() && prefix_like(text.substr(text.size() - ctime.size()), ctime))
    text.remove_suffix(ctime.size());
  return text;
}

}  // namespace

std::optional<std::size_t> prefix_like(std::string_view line, std::string_view example) {
  std::string_view rest = line;
  while (!example.empty()) {
    std::size_t wanted = 1;
    std::size_t found = rest.starts_with(example.front()) ? 1 : 0;
    if (run_of(example, prefix_digits) > 0) {
      wanted = run_of(example, prefix_digits);
      found = run_of(rest, prefix_digits);
    } else if (run_of(example, prefix_blanks) > 0) {
      wanted = run_of(example, prefix_blanks);
      found = run_of(rest, prefix_blanks);
      // An empty line has lost the blank after its prefix.
      if (rest.empty() && wanted == example.size()) break;
    } else if (starts_with_day_or_month(example) && starts_with_day_or_month(rest)) {
      wanted = found = 3;
    }
    if (found == 0) return std::nullopt;
    example.remove_prefix(wanted);
    rest.remove_prefix(found);
  }
  return line.size() - rest.size();
}

std::string without_mpirun_tags(std::string_view line) {
  std::string text;
  for (std::size_t tag = 0; (tag = line.find("<std")) != std::string_view::npos;) {
    const std::size_t close = line.find(">:", tag);
    if (close == std::string_view::npos) break;
    text += before_mpirun_tag(line.substr(0, tag));
    line.remove_prefix(close + 2);
  }
  return text.append(line);
}

std::size_t size_of_labels(std::string_view line) {
  std::string_view rest = line;
  while (true) {
    const std::size_t digits = run_of(rest, prefix_digits);
    const std::string_view after_digits = rest.substr(digits);
    if (digits > 0 && (after_digits == ":" || after_digits.starts_with(": "))) {
      rest.remove_prefix(digits + 1);
    } else if (const std::size_t close = rest.find(']');
               rest.starts_with('[') && close != std::string_view::npos && rest != "[...]") {
      rest.remove_prefix(close + 1);
      if (rest.starts_with(':')) rest.remove_prefix(1);
    } else {
      return line.size() - rest.size();
    }
    rest.remove_prefix(run_of(rest, prefix_blanks));
  }
}

std::string writer_in(std::string_view prefix) {
  std::string writer;
  for (const std::string_view word : words_of(prefix)) {
    const std::string_view bare = word.substr(word.starts_with('[') ? 1 : 0);
    const std::string_view after_digits = bare.substr(run_of(bare, prefix_digits));
    const bool is_rank = after_digits == ":" || (word.starts_with('[') && after_digits == "]");
    const bool is_time = run_of(bare, "0123456789-+:.,/TZ]") == bare.size() ||
                         starts_with_day_or_month(std::string(bare) + ' ');
    if (is_rank || !is_time) writer.append(word).append(" ");
  }
  return writer;
}

}  // namespace collsim
