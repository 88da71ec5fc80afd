#include "models/base/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

struct Quantity {
  double number = 0;
  std::string_view digits;
  std::string_view unit;
};

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw InputError("is {}, which {}", in_quotes(text), cause);
}

Quantity split_quantity(std::string_view text, std::string_view example) {
  const std::string_view trimmed = trim(text);
  Quantity quantity;
  const auto [end, error] = std::from_chars(trimmed.begin(), trimmed.end(), quantity.number);
  if (error != std::errc{} || !std::isfinite(quantity.number)) {
    refuse(text, fmt::format("does not start with a number.\n  Write it like \"{}\".", example));
  }
  quantity.digits = {trimmed.begin(), end};
  quantity.unit = trim({end, trimmed.end()});
  if (quantity.unit.starts_with(',')) {
    refuse(text, "has a comma.\n  Use a point for decimals, and nothing between thousands.");
  }
  if (quantity.number < 0) refuse(text, "is negative.");
  return quantity;
}

// Takes a leading K, M, G or T, in either case, and returns its power of 1000 or 1024.
int take_prefix(std::string_view& unit) {
  const auto position =
      unit.empty() ? std::string_view::npos : std::string_view("KkMmGgTt").find(unit.front());
  if (position == std::string_view::npos) return 0;
  unit.remove_prefix(1);
  return static_cast<int>(position / 2) + 1;
}

std::optional<double> bytes_per_unit(std::string_view name) {
  const std::string word = lowercase(name);
  if (name == "b" || word == "bit" || word == "bits") return 0.125;
  if (name == "B" || word == "byte" || word == "bytes") return 1;
  return std::nullopt;
}

constexpr std::array size_units{"B", "KiB", "MiB", "GiB", "TiB"};

}  // namespace

bool is_unlimited(std::string_view text) { return lowercase(trim(text)) == "unlimited"; }

std::optional<Bandwidth> infiniband_rate(std::string_view name) {
  using Entry = std::pair<std::string_view, double>;
  // Gb/s of one lane, after line coding.
  static constexpr auto speeds = std::to_array<Entry>({{"sdr", 2},
                                                       {"ddr", 4},
                                                       {"qdr", 8},
                                                       {"fdr10", 10},
                                                       {"fdr", 14.0625 * 64 / 66},
                                                       {"edr", 25},
                                                       {"hdr", 50},
                                                       {"ndr", 100},
                                                       {"xdr", 200}});
  static constexpr auto widths =
      std::to_array<Entry>({{"", 4}, {"1x", 1}, {"2x", 2}, {"4x", 4}, {"8x", 8}, {"12x", 12}});
  std::string word = lowercase(name);
  std::erase(word, ' ');
  if (word == "hdr100" || word == "ndr200" || word == "xdr400") word = "2x" + word.substr(0, 3);
  for (const auto& [width, lanes] : widths) {
    if (!word.starts_with(width)) continue;
    const auto* speed =
        std::ranges::find(speeds, std::string_view(word).substr(width.size()), &Entry::first);
    if (speed != speeds.end()) return Bandwidth{lanes * speed->second * 1e9 / 8};
  }
  return std::nullopt;
}

void throw_past_horizon() {
  throw InputError(
      "the run lasts past the limit of 11 days of simulated time.\n"
      "  Check the size, and the units of the system's rates.");
}

Time parse_time(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 10> units{{{"ps", 1e-12},
                                                                              {"ns", 1e-9},
                                                                              {"nsec", 1e-9},
                                                                              {"us", 1e-6},
                                                                              {"usec", 1e-6},
                                                                              {"\u00b5s", 1e-6},
                                                                              {"\u03bcs", 1e-6},
                                                                              {"ms", 1e-3},
                                                                              {"msec", 1e-3},
                                                                              {"s", 1}}};
  const Quantity quantity = split_quantity(text, "250ns");
  if (quantity.unit.empty()) {
    if (quantity.number == 0) return {};
    if (quantity.number < 0.01)
      refuse(text, fmt::format("has no unit.\n  Write \"{}s\" for seconds.", quantity.digits));
    refuse(text, fmt::format("has no unit.\n  Write \"{0}ns\" or \"{0}us\".", quantity.digits));
  }
  const std::string unit = lowercase(quantity.unit);
  for (const auto& [name, scale] : units) {
    if (unit != name) continue;
    if (quantity.number * scale > 3600) refuse(text, "is above the limit of one hour.");
    return from_seconds(quantity.number * scale);
  }
  refuse(text, "is not a time.\n  Use ps, ns, us, ms or s.");
}

Bandwidth parse_bandwidth(std::string_view text) {
  if (is_unlimited(text)) return {};
  if (const std::optional<Bandwidth> rate = infiniband_rate(trim(text))) return *rate;
  if (lowercase(text).find("dr") != std::string::npos) {
    refuse(text,
           "is not an InfiniBand rate.\n  They run from 1xSDR to 12xXDR, and include EDR, HDR100 "
           "and NDR200.");
  }
  const Quantity quantity = split_quantity(text, "400Gb/s");
  if (quantity.number == 0) {
    refuse(text, "would never move a byte.\n  Give a rate above zero, or \"unlimited\".");
  }
  const std::string advice =
      fmt::format("\n  Write \"{0}{1}b/s\" for bits or \"{0}{1}B/s\" for bytes.", quantity.digits,
                  quantity.unit.empty() && quantity.number >= 1e6 ? "" : "G");
  if (quantity.unit.empty()) refuse(text, "has no unit." + advice);

  std::string_view unit = quantity.unit;
  const int power = take_prefix(unit);
  const bool binary = power > 0 && unit.starts_with('i');
  if (binary) unit.remove_prefix(1);
  const std::string ending = lowercase(unit);
  std::size_t per_second = 0;
  for (const std::string_view suffix : {"/sec", "/s", "ps"}) {
    if (ending.ends_with(suffix)) per_second = suffix.size();
  }
  const std::string_view name = unit.substr(0, unit.size() - per_second);
  const std::optional<double> bytes = bytes_per_unit(name);
  if (per_second == 0 || !bytes) refuse(text, "is not a data rate." + advice);
  // Only letter case tells b from B, so a unit typed all in one case says nothing.
  const bool all_lower = power > 1 && quantity.unit == lowercase(quantity.unit);
  if (name.size() == 1 && (all_lower || (name == "B" && unit.ends_with('S')))) {
    refuse(text, "could mean bits or bytes." + advice);
  }
  const double rate = quantity.number * *bytes * std::pow(binary ? 1024 : 1000, power);
  if (rate < 1 || rate > 1e18) refuse(text, "is outside the limits of 1 B/s and 1000000 TB/s.");
  return {rate};
}

Frequency parse_frequency(std::string_view text) {
  if (is_unlimited(text)) return {};
  const Quantity quantity = split_quantity(text, "200M/s");
  std::string_view unit = quantity.unit;
  const int power = take_prefix(unit);
  if (lowercase(trim(unit)) != "/s") {
    refuse(text,
           fmt::format("{}.\n  Write \"{}M/s\" for millions a second.",
                       quantity.unit.empty() ? "has no unit" : "is not a rate", quantity.digits));
  }
  const double rate = quantity.number * std::pow(1000, power);
  if (rate < 1) refuse(text, "is below one a second.\n  Give a higher rate, or \"unlimited\".");
  return {rate};
}

FlopRate parse_flop_rate(std::string_view text) {
  const Quantity quantity = split_quantity(text, "50Gflop/s");
  const std::string word = lowercase(quantity.unit);
  const std::size_t power = word.empty() ? 0 : std::string_view("kmgtp").find(word.front()) + 1;
  if (std::ranges::count(words_of("flop/s flops/s flops f"), word.substr(power > 0 ? 1 : 0)) == 0) {
    refuse(text, fmt::format("{}.\n  Write \"{}Gflop/s\".",
                             word.empty() ? "has no unit" : "is not a rate of computation",
                             quantity.digits));
  }
  const double rate = quantity.number * std::pow(1000, power);
  if (rate < 1 || rate > 1e30) refuse(text, "is outside the limits of 1 and 1e30 flop/s.");
  return {rate};
}

Fraction parse_fraction(std::string_view text, double min_percent) {
  const Quantity quantity = split_quantity(text, "90%");
  if (quantity.unit != "%") refuse(text, "is not a percentage.\n  Write it like \"90%\".");
  if (quantity.number < min_percent || quantity.number > 100) {
    refuse(text, fmt::format("is not between {}% and 100%.", min_percent));
  }
  return {quantity.number / 100};
}

Ratio parse_ratio(std::string_view text) {
  constexpr double limit = 1024;
  const Names terms = split(text, ':');
  const auto term = [&](std::string_view part) {
    const Quantity quantity = split_quantity(part, "2");
    if (terms.size() > 2 || !quantity.unit.empty())
      refuse(text, "is not a ratio.\n  Write it like \"2\" or \"3:2\".");
    return quantity.number;
  };
  const double value = terms.size() < 2 ? term(text) : term(terms[0]) / term(terms[1]);
  if (value >= 1 / limit && value <= limit) return {value};
  refuse(text, fmt::format("is not between 1:{0} and {0}:1.", limit));
}

Bytes parse_size(std::string_view text, BareNumber bare) {
  const Quantity quantity = split_quantity(text, "64KiB");
  if (quantity.unit.empty() && bare == BareNumber::is_refused && quantity.number != 0) {
    refuse(text, fmt::format("has no unit.\n  Write \"{0}B\" or \"{0}KiB\".", quantity.digits));
  }
  std::string_view unit = quantity.unit;
  const int power = take_prefix(unit);
  const std::string rest = lowercase(unit);
  // Gib is gibibits.
  const bool is_bits = unit == "ib" && quantity.unit != lowercase(quantity.unit);
  const bool binary = power > 0 && (rest == "i" || rest == "ib") && !is_bits;
  if (!unit.empty() && !binary && bytes_per_unit(unit) != 1) {
    refuse(text, "is not a size in bytes.\n  Use B, or K, M, G and T, which are binary.");
  }
  const double bytes = std::ldexp(quantity.number, 10 * power);
  if (bytes > static_cast<double>(largest_size)) {
    refuse(text, fmt::format("is above the limit of {}.", format_size(largest_size)));
  }
  if (power == 0 && bytes != std::floor(bytes)) refuse(text, "is not a whole number of bytes.");
  return static_cast<Bytes>(bytes);
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const std::string_view digits = trim(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc::invalid_argument || end != digits.end()) {
    refuse(text, "is not a whole number.");
  }
  if (error != std::errc{} || value < least || value > most) {
    refuse(text, fmt::format("is outside the limits of {} and {}.", least, most));
  }
  return value;
}

std::string format_size(Bytes bytes) {
  std::size_t power = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && power + 1 < size_units.size(); ++power) bytes /= 1024;
  return fmt::format("{} {}", bytes, size_units.at(power));
}

std::string format_roughly(Bytes bytes) {
  auto number = static_cast<double>(bytes);
  std::size_t power = 0;
  for (; number >= 999.5 && power + 1 < size_units.size(); ++power) number /= 1024;
  return fmt::format("{:.3g} {}", number, size_units.at(power));
}

std::string format_bandwidth(Bandwidth bandwidth) {
  if (bandwidth.unlimited()) return "unlimited";
  const double gigabytes = bandwidth.bytes_per_second / 1e9;
  return gigabytes < 9999 ? fmt::format("{:.4g} GB/s", gigabytes)
                          : fmt::format("{:.5g} TB/s", gigabytes / 1e3);
}

}  // namespace collsim
