#include "models/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/names.hpp"
#include "models/base/thousands.hpp"

namespace collsim {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal =
          std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

// Takes a run of digits, without its leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

bool starts_with_digit(std::string_view text) { return text[0] >= '0' && text[0] <= '9'; }

}  // namespace

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

Names split(std::string_view text, char separator) {
  Names pieces;
  for (;;) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

Names split_list(std::string_view text) {
  Names pieces;
  int depth = 0;
  for (std::size_t first = 0, at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ',';
    if (letter == '[') ++depth;
    if (letter == ']') --depth;
    if (letter != ',' || (depth > 0 && at < text.size())) continue;
    const std::string_view piece = trim(text.substr(first, at - first));
    if (!piece.empty()) pieces.push_back(piece);
    first = at + 1;
  }
  refuse_thousands_separators(pieces);
  return pieces;
}

Names words_of(std::string_view text) {
  Names words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(" \t")));
  }
  return words;
}

std::string join_some(const Names& names) {
  constexpr std::ptrdiff_t most = 8;
  if (std::ssize(names) <= most) return join(names);
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + most}),
                     std::ssize(names) - most);
}

std::string join(const Names& names, std::string_view separator) {
  return fmt::to_string(fmt::join(names, separator));
}

std::string counted(std::size_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 120;
  return fmt::format("\"{}{}\"", printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

std::optional<std::size_t> position_in(const Names& names, const Names& spellings) {
  const auto found = std::ranges::find_first_of(names, spellings);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

std::string_view nearest(std::string_view wrong, const Names& known) {
  const std::string word = lowercase(wrong.substr(0, 100));
  // A name that contains the whole word is closer than any misspelling.
  const auto distance = [&](std::string_view spelled) {
    const std::string name = lowercase(spelled);
    const std::size_t edits = edit_distance(word, name);
    const bool holds = word.size() > 2 && name.find(word) != std::string_view::npos;
    return std::pair(holds ? std::min<std::size_t>(edits, 1) : edits, edits);
  };
  return known.empty() ? std::string_view{} : *std::ranges::min_element(known, {}, distance);
}

std::string did_you_mean(std::string_view wrong, const Names& known) {
  const std::string word = lowercase(wrong.substr(0, 100));
  const std::string_view name = nearest(wrong, known);
  const std::size_t edits = edit_distance(word, lowercase(name));
  const bool is_near =
      (word.size() > 2 && name.find(word) != std::string_view::npos) ||
      (edits <= std::max<std::size_t>(2, word.size() / 5) && 2 * edits <= word.size());
  return is_near ? fmt::format("Did you mean {}? ", in_quotes(name)) : "";
}

std::size_t parse_name(std::string_view name, const Names& known, std::string_view kind) {
  if (const std::optional<std::size_t> index = find_name(name, known)) return *index;
  if (known.size() == 1) {
    throw InputError("is {}, which is not {}.\n  The only choice is {}.", in_quotes(name), kind,
                     known.front());
  }
  throw InputError("is {}, which is not {}.\n  {}The choices are {}.", in_quotes(name), kind,
                   did_you_mean(name, known), join(known));
}

bool natural_less(std::string_view left, std::string_view right) {
  const bool tie_break = left < right;
  while (!left.empty() && !right.empty()) {
    if (starts_with_digit(left) && starts_with_digit(right)) {
      const std::string_view first = take_number(left);
      const std::string_view second = take_number(right);
      if (first != second) return std::pair(first.size(), first) < std::pair(second.size(), second);
    } else if (left[0] != right[0]) {
      return left[0] < right[0];
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? tie_break : left.empty();
}

}  // namespace collsim
