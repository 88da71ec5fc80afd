#include "models/system/hostlist.hpp"

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace collsim {
namespace {

constexpr std::size_t longest_name = 255;
constexpr std::size_t max_letters = std::size_t{32} << 20;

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

// The text before a pair of brackets, and the numbers inside them.
struct NamePart {
  std::string_view text;
  std::vector<std::string> numbers;
};

// The limits are checked before any name is made.
std::vector<std::string> expand_item(std::string_view item) {
  std::vector<NamePart> parts;
  std::size_t count = 1;
  std::size_t letters = 0;
  for (std::string_view rest = item; !rest.empty();) {
    const std::size_t open = std::min(rest.find('['), rest.size());
    const std::size_t close = std::min(rest.find(']'), rest.size());
    if (close < open || (close == rest.size() && open < close)) {
      throw InputError("has {}, whose brackets do not pair up.", in_quotes(item));
    }
    parts.push_back({rest.substr(0, open), open < close
                                               ? numbers_in(rest.substr(open + 1, close - open - 1))
                                               : std::vector<std::string>{""}});
    count *= parts.back().numbers.size();
    require_room(count, item);
    letters +=
        open + std::ranges::max_element(parts.back().numbers, {}, &std::string::size)->size();
    if (letters > longest_name) {
      throw InputError("has {}, which is longer than the limit of {} letters.", in_quotes(item),
                       longest_name);
    }
    rest.remove_prefix(std::min(close + 1, rest.size()));
  }
  if (count * letters > max_letters) {
    throw InputError("has {}, whose names come to more than the limit of {}.", in_quotes(item),
                     format_size(max_letters));
  }
  std::vector<std::string> names(count);
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t run = count; const auto& [text, numbers] : parts) {
      run /= numbers.size();
      names[index].append(text).append(numbers[index / run % numbers.size()]);
    }
  }
  return names;
}

}  // namespace

std::pair<int, int> parse_range(std::string_view text) {
  const Names ends = split(text, '-');
  if (ends.size() > 2 || !is_digits(ends.front()) || !is_digits(ends.back())) {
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
