#include "reports/shares.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace collsim::reports {

std::string format_microseconds(double seconds) {
  return fmt::format("{:.{}f}", seconds * 1e6, seconds < 1e-6 ? 3 : 2);
}

std::string format_duration(double seconds) {
  if (seconds == 0) return "0 s";
  constexpr std::array units{"s", "ms", "us", "ns"};
  std::size_t unit = 0;
  for (; seconds < 1 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  const int decimals = std::max(0, 3 - static_cast<int>(std::log10(std::max(seconds, 1.0))));
  return fmt::format("{:.{}f} {}", seconds, decimals, units.at(unit));
}

std::string share_line(std::string_view name, std::size_t name_width, double seconds,
                       double whole) {
  const double share = whole > 0 ? seconds / whole : 0;
  const auto width = static_cast<std::size_t>(std::lround(30 * share));
  return fmt::format("  {:<{}} {:>10} {:>5.1f}%{}{}\n", name, name_width, format_duration(seconds),
                     100 * share, width > 0 ? "  " : "", std::string(width, '#'));
}

}  // namespace collsim::reports
