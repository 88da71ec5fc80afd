#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace collsim {

constexpr std::size_t longest_hostlist = std::size_t{1} << 20;

// Both throw an InputError whose message follows a key's name.
std::vector<std::string> expand_hostlist(std::string_view text);
// "3" or "3-7": the first number and the last.
std::pair<int, int> parse_range(std::string_view text);

}  // namespace collsim
