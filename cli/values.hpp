// From the text of a flag to its value. Each throws an InputError that names the flag.
#pragma once

#include <string_view>
#include <vector>

#include "cli/commands.hpp"
#include "collsim/buffer.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace collsim::cli {

// `names` are in the order of the enumeration.
template <class Enum>
Enum parse_choice(std::string_view flag, std::string_view text, const Names& names,
                  std::string_view kind) {
  return static_cast<Enum>(reading(flag, [&] { return parse_name(text, names, kind); }));
}

Datatype parse_datatype(std::string_view text);
int parse_count(std::string_view flag, std::string_view text, int least, int most);
int parse_jobs(const Flag& jobs, Bytes memory_per_job);

// Lists with commas, whose items may be ranges such as 8:1G.
enum class Steps : std::uint8_t { doubling, by_one };
std::vector<int> parse_counts(std::string_view flag, std::string_view text, int most, Steps steps);
std::vector<Bytes> parse_sizes(std::string_view flag, std::string_view text);

}  // namespace collsim::cli
