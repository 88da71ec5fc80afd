#include "models/system/hostlist.hpp"

#include "models/units/errors.hpp"
#include "models/units/text.hpp"
#include "models/units/units.hpp"

namespace collsim {
namespace {

constexpr std::size_t longest_name = 255;

void require_room(std::size_t names, std::string_view text) {
  if (names <= longest_hostlist) return;
  throw InputError("has {}, which makes more than the limit of {} names.", in_quotes(text),
                   longest_hostlist);
}

// Padded to the width of each range's start, as written.
std::vector<std::string> numbers_in(std::string_view group) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(group, ',')) {
    const auto [first, last] = parse_range(range);
    require_room(numbers.size() + static_cast<std::size_t>(last - first) + 1, group);
    const std::size_t width = std::min(split(range, '-').front().size(), longest_name);
    for (int number = first; number <= last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, width));
  }
  return numbers;
}

std::vector<std::string> expand_item(std::string_view item) {
  std::vector<std::string> names{""};
  for (std::string_view rest = item; !rest.empty();) {
    const std::size_t open = std::min(rest.find('['), rest.size());
    const std::size_t close = std::min(rest.find(']'), rest.size());
    if (close < open || (close == rest.size() && open < close)) {
      throw InputError("has {}, whose brackets do not pair up.", in_quotes(item));
    }
    const std::vector<std::string> numbers =
        open < close ? numbers_in(rest.substr(open + 1, close - open - 1))
                     : std::vector<std::string>{""};
    require_room(names.size() * numbers.size(), item);
    std::vector<std::string> longer;
    for (const std::string& start : names) {
      for (const std::string& number : numbers) {
        longer.push_back(fmt::format("{}{}{}", start, rest.substr(0, open), number));
        if (longer.back().size() > longest_name) {
          throw InputError("has {}, which is longer than the limit of {} letters.", in_quotes(item),
                           longest_name);
        }
      }
    }
    names = std::move(longer);
    rest.remove_prefix(std::min(close + 1, rest.size()));
  }
  return names;
}

}  // namespace

std::pair<int, int> parse_range(std::string_view text) {
  const Names ends = split(text, '-');
  const auto is_number = [](std::string_view end) {
    return !end.empty() && end.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (ends.size() > 2 || !is_number(ends.front()) || !is_number(ends.back())) {
    throw InputError("has {}, which is neither a number nor a range such as 3-7.", in_quotes(text));
  }
  const auto value = [](std::string_view end) {
    return static_cast<int>(
        reading("has a number that", [&] { return parse_integer(end, 0, 999'999'999); }));
  };
  const std::pair range(value(ends.front()), value(ends.back()));
  if (range.first > range.second)
    throw InputError("has {}, which runs backwards.", in_quotes(text));
  return range;
}

std::vector<std::string> expand_hostlist(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view item : split_list(text)) {
    for (std::string& name : expand_item(item)) names.push_back(std::move(name));
    require_room(names.size(), text);
  }
  if (names.empty()) throw InputError("names nothing.");
  return names;
}

}  // namespace collsim
