#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace collsim {

// Integer time makes results repeatable, and lets equal instants compare equal.
using Time = std::chrono::duration<std::int64_t, std::pico>;
using Bytes = std::uint64_t;

// About 11 days, and far enough below the type's range that a few such times can be added.
constexpr Time time_horizon{1'000'000'000'000'000'000};
constexpr Bytes largest_size = Bytes{1} << 44;

[[noreturn]] void throw_past_horizon();

constexpr double to_seconds(Time time) { return static_cast<double>(time.count()) * 1e-12; }

inline Time from_seconds(double seconds) {
  if (!(seconds < to_seconds(time_horizon))) throw_past_horizon();
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround is a library call
  return Time{static_cast<std::int64_t>(seconds * 1e12 + 0.5)};
}

struct Bandwidth {
  double bytes_per_second = std::numeric_limits<double>::infinity();

  [[nodiscard]] constexpr bool unlimited() const { return *this == Bandwidth{}; }
  [[nodiscard]] Time time_for(Bytes bytes) const {
    return from_seconds(static_cast<double>(bytes) / bytes_per_second);
  }
  constexpr Bandwidth operator*(double factor) const { return {bytes_per_second * factor}; }
  constexpr auto operator<=>(const Bandwidth&) const = default;
};

struct Frequency {
  double per_second = std::numeric_limits<double>::infinity();

  [[nodiscard]] Time period() const { return from_seconds(1 / per_second); }
};

struct FlopRate {
  double per_second = 1e9;
};

struct Fraction {
  double value = 1;
};

// Such as "2", "1.5" or "3:2".
struct Ratio {
  double value = 1;
};

// Each parser throws an InputError whose message follows a name: `is "400", which has no unit`.
Time parse_time(std::string_view text);
Bandwidth parse_bandwidth(std::string_view text);
Frequency parse_frequency(std::string_view text);
FlopRate parse_flop_rate(std::string_view text);
Fraction parse_fraction(std::string_view text, double min_percent = 1);
Ratio parse_ratio(std::string_view text);
bool is_unlimited(std::string_view text);
// The rate of "4xEDR", "NDR" (four lanes), "HDR100" and the like. Unset for any other name.
std::optional<Bandwidth> infiniband_rate(std::string_view name);
enum class BareNumber : std::uint8_t { is_bytes, is_refused };
Bytes parse_size(std::string_view text, BareNumber bare);
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

std::string format_size(Bytes bytes);
std::string format_bandwidth(Bandwidth bandwidth);
// To three significant digits.
std::string format_roughly(Bytes bytes);

}  // namespace collsim
