#include "traces/formats/simgrid_rate.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "traces/formats/simgrid_line.hpp"

namespace collsim::replay {
namespace {

constexpr int smpi_digits = 6;  // significant digits that SMPI prints

double last_digit_of(double amount, int digits) {
  return std::pow(10.0, std::floor(std::log10(amount)) + 1 - digits);
}

double rounded_to_digits(double amount, int digits) {
  return std::round(amount / last_digit_of(amount, digits)) * last_digit_of(amount, digits);
}

bool has_at_most_digits(double amount, int digits) {
  return std::abs(rounded_to_digits(amount, digits) - amount) <= 1e-12 * amount;
}

// The probability that random amounts would lie this close to multiples of `tick`. Unset if the
// amounts are not multiples. They must ascend, and `tick` has the relative error of the first.
std::optional<double> chance_of_multiples(const std::vector<double>& amounts, double tick) {
  const auto error_of = [](double amount) {
    return last_digit_of(amount, smpi_digits) / 2 / amount;
  };
  double chance = 1;
  for (std::size_t index = 1; index < amounts.size(); ++index) {
    const double ticks = amounts[index] / tick;
    const double tolerance = ticks * (error_of(amounts.front()) + error_of(amounts[index]));
    if (tolerance >= 0.5) continue;
    if (std::abs(ticks - std::round(ticks)) > tolerance) return std::nullopt;
    // Exact numbers can share a factor by chance, so one amount at most halves the probability.
    chance *= std::max(2 * tolerance, 0.5);
  }
  return chance;
}

// SMPI's clock counts nanoseconds, so the amounts' greatest common divisor is the flops per
// nanosecond.
std::optional<FlopRate> rate_by_clock_tick(const std::vector<double>& amounts) {
  constexpr int shortest_recorded = 1000;  // nanoseconds: the default of smpi/cpu-threshold
  constexpr int longest_resolved = 50'000;
  for (int ticks = 1; ticks <= longest_resolved; ++ticks) {
    const double tick = amounts.front() / ticks;
    const auto chance = chance_of_multiples(amounts, tick);
    if (!chance) continue;
    // Fewer ticks come from a coarser clock, or from numbers that were never measured.
    if (ticks < shortest_recorded || *chance > 1e-2) break;
    return FlopRate{rounded_to_digits(tick * 1e9, 4)};
  }
  return std::nullopt;
}

// Whether the amounts have the many digits of measured times, and no more than SMPI prints.
bool look_measured(const std::vector<double>& amounts) {
  return std::ranges::any_of(amounts, [](double each) { return !has_at_most_digits(each, 3); }) &&
         std::ranges::all_of(amounts,
                             [](double each) { return has_at_most_digits(each, smpi_digits); });
}

std::optional<FlopRate> recording_rate(std::vector<double> amounts) {
  std::ranges::sort(amounts);
  amounts.erase(std::ranges::unique(amounts).begin(), amounts.end());
  if (!look_measured(amounts)) return std::nullopt;
  if (const auto rate = rate_by_clock_tick(amounts)) return rate;
  // At the rate of any real processor, even the shortest recorded computation has more flops.
  constexpr double fewest_real_flops = 100;
  constexpr FlopRate default_host_speed{20'000};
  const bool fits_default = std::ranges::all_of(amounts, [&](double amount) {
    const double ticks = amount / default_host_speed.per_second * 1e9;
    return std::abs(ticks - std::round(ticks)) < 1e-3;
  });
  if (amounts.front() < fewest_real_flops && amounts.front() != std::floor(amounts.front()) &&
      fits_default)
    return default_host_speed;
  return std::nullopt;
}

// The first computations of the first ranks.
std::vector<double> sample_computations(const std::vector<std::string>& paths) {
  constexpr std::size_t enough = 256;
  constexpr std::uint32_t max_lines = 10'000;
  std::vector<double> amounts;
  for (const std::string& path : paths) {
    Source source(path);
    for (std::optional<std::string_view> text;
         amounts.size() < enough && source.line() < max_lines && (text = source.next_line());) {
      try {
        auto line = SimGridLine::parse(*text);
        if (!line || line->action() != "compute") continue;
        if (const double flops = line->amount("the flops"); flops > 0) amounts.push_back(flops);
      } catch (const InputError& error) {
        throw source.blame(error);
      }
    }
  }
  return amounts;
}

}  // namespace

bool has_smpi_name(const std::string& path) {
  return contains(std::filesystem::path(path).filename().string(), "_rank-");
}

ComputationRate computation_rate(const std::vector<std::string>& paths,
                                 const ReadOptions& options) {
  if (options.is_rate_given) return {options.flops, "as --flops gives"};
  const std::vector<double> amounts = sample_computations(paths);
  if (const auto rate = recording_rate(amounts))
    return {*rate, "the smpi/host-speed that the trace was counted in; --flops gives another"};
  if (has_smpi_name(paths.front()) && look_measured(amounts)) {
    throw InputError(
        "{}: the trace does not show the rate that its computation was counted in.\n  Give the "
        "smpi/host-speed of the recording, which by default is --flops 20000flop/s.",
        printable(paths.front()));
  }
  return {options.flops, "the system's, as the trace shows no rate; --flops gives another"};
}

}  // namespace collsim::replay
