#include <charconv>
#include <cmath>

#include "models/base/errors.hpp"
#include "sim/run/loggops.hpp"

namespace collsim::sim {
namespace {

double parse_picoseconds(std::string_view text) {
  double nanoseconds = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), nanoseconds);
  if (error != std::errc{} || rest != text.end())
    return static_cast<double>(parse_time(text).count());
  if (std::isnan(nanoseconds) || nanoseconds < 0 || nanoseconds > 1e12)
    throw InputError("is {}, but must be from 0 to 1e12 nanoseconds.", in_quotes(text));
  return nanoseconds * 1000;
}

void assign(LogGops& model, char key, std::string_view value) {
  if (key == 'S') {
    model.eager_limit = parse_size(value, BareNumber::is_bytes);
    return;
  }
  const double picoseconds = parse_picoseconds(value);
  const Time time = from_seconds(picoseconds * 1e-12);
  if (key == 'L') model.latency = time;
  if (key == 'o') model.overhead = time;
  if (key == 'g') model.gap = time;
  if (key == 'G') model.gap_per_byte = picoseconds;
  if (key == 'O') model.overhead_per_byte = picoseconds;
}

}  // namespace

LogGops parse_loggops(std::string_view text) {
  LogGops model;
  if (trim(text) == "default") return model;
  std::string seen;
  for (const std::string_view piece : split(text, ',')) {
    const Names sides = split(piece, '=');
    if (sides.size() != 2 || sides[0].size() != 1 ||
        sides[0].find_first_of("LogGOS") == std::string_view::npos) {
      throw InputError(
          "has {}. Give \"default\", or any of L, o, g, G, O and S, as in L=2500,o=1500; letter "
          "case matters.",
          in_quotes(piece));
    }
    const char key = sides[0].front();
    if (seen.find(key) != std::string::npos) throw InputError("gives {} twice.", key);
    seen += key;
    reading(sides[0], [&] { assign(model, key, sides[1]); });
  }
  return model;
}

}  // namespace collsim::sim
