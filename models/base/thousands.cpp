#include "models/base/thousands.hpp"

#include <algorithm>

#include "models/base/errors.hpp"

namespace collsim {

void refuse_thousands_separators(const Names& items) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto are_one_number = [&](std::string_view before, std::string_view after) {
    // Zero-padded names, as in 001,002, are no number.
    return !before.empty() && is_digit(before.front()) && before.front() != '0' &&
           is_digit(before.back()) && after.size() > 2 && after[0] == '0' && is_digit(after[1]);
  };
  const auto before = std::ranges::adjacent_find(items, are_one_number);
  if (before == items.end()) return;
  throw InputError("has {}, but a comma separates values.\n  Put nothing between thousands.",
                   in_quotes(join({*before, *std::next(before)}, ",")));
}

}  // namespace collsim
