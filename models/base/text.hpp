#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace collsim {

using Names = std::vector<std::string_view>;

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
// Trimmed pieces; an empty piece is kept, so that the caller can refuse it.
Names split(std::string_view text, char separator);
// Leaves alone the commas inside brackets, as in "n[1,3], n7". Drops empty pieces.
Names split_list(std::string_view text);
// The pieces between blanks.
Names words_of(std::string_view text);
// Trimmed lines, without a byte-order mark.
Names lines_of(std::string_view text);
// Such as "a, b, c and 7 more".
std::string join_some(const Names& names);
std::string join(const Names& names, std::string_view separator = ", ");
// "1 node", "2 nodes". Give `plural` where it is not the noun and an s.
std::string counted(std::size_t count, std::string_view noun, std::string_view plural = {});

// A user's text, made safe to show on a terminal.
std::string printable(std::string_view text);
std::string in_quotes(std::string_view text);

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
