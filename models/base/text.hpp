#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collsim {

using Names = std::vector<std::string_view>;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
// False for an empty word.
bool is_digits(std::string_view word);
// Unset unless the whole word is a finite number of that type.
template <class Number = double>
std::optional<Number> number_in(std::string_view word) {
  Number value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc{} || end != word.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
// Trimmed pieces; an empty piece is kept, so that the caller can refuse it.
Names split(std::string_view text, char separator);
// Splits at commas, except inside brackets, as in "n[1,3], n7". Drops empty pieces.
Names split_list(std::string_view text);
Names words_of(std::string_view text);
inline Names lines_of(std::string_view text) { return split(text, '\n'); }
// Such as "a, b, c and 7 more".
std::string join_some(const Names& names);
std::string join(const Names& names, std::string_view separator = ", ");
// "1 node", "2 nodes". Give `plural` where it is not the noun and an s.
std::string counted(std::size_t count, std::string_view noun, std::string_view plural = {});

// A user's text, made safe to show on a terminal.
std::string printable(std::string_view text);
std::string in_quotes(std::string_view text);

// The position of the first of `names` that is exactly one of `spellings`.
std::optional<std::size_t> position_in(const Names& names, const Names& spellings);

// The known name that `wrong` most resembles.
std::string_view nearest(std::string_view wrong, const Names& known);
// "Did you mean ...? ", or nothing if no name is near enough to have been meant.
std::string did_you_mean(std::string_view wrong, const Names& known);

// The position of `name` in `known`, in any letter case. Throws an InputError in the style of the
// unit parsers, with the nearest name; `kind` is such as "a topology".
std::size_t parse_name(std::string_view name, const Names& known, std::string_view kind);

// Orders "node9" before "node10".
bool natural_less(std::string_view left, std::string_view right);

}  // namespace collsim
