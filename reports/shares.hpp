// Times and their shares, for people to read.
#pragma once

#include <string>
#include <string_view>

namespace collsim::reports {

std::string format_microseconds(double seconds);
// To four digits, in the unit that suits it: "14.61 s", "216.0 ms".
std::string format_duration(double seconds);

// A line with the part's time, its share of the whole, and a bar.
std::string share_line(std::string_view name, std::size_t name_width, double seconds, double whole);

}  // namespace collsim::reports
