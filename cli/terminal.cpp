#include "cli/terminal.hpp"

#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <utility>

#include "models/base/errors.hpp"
#include "reports/output_file.hpp"

namespace collsim::cli {
namespace {

bool bar_is_showing = false;

void write_error(std::string_view text) { (void)std::fwrite(text.data(), 1, text.size(), stderr); }

std::string roughly(double seconds) {
  if (seconds < 2 * 3600) return fmt::format("{:.0f} minutes", std::max(2.0, seconds / 60));
  if (seconds < 48 * 3600) return fmt::format("{:.0f} hours", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

// Also when standard error is no terminal, so that a batch job's log has it.
void note_if_long(double seconds, double fraction) {
  constexpr double seconds_to_measure = 5;
  constexpr double long_run = 60;
  static bool has_noted = false;
  if (has_noted || seconds < seconds_to_measure || fraction <= 0 || seconds / fraction < long_run)
    return;
  has_noted = true;
  log("note",
      fmt::format("at its pace so far, this would take about {}.", roughly(seconds / fraction)));
}

void show_progress(double fraction) {
  static const auto start = std::chrono::steady_clock::now();
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  note_if_long(seconds, fraction);
  if (seconds < 1 || !can_show_progress()) return;
  constexpr int width = 30;
  const double done = std::clamp(fraction, 0.0, 0.99);
  const std::string filled(static_cast<std::size_t>(done * width), '#');
  const std::string left =
      done < 0.01 ? "" : fmt::format(", about {:.0f} s left", seconds * (1 - done) / done);
  write_error(fmt::format("\r[{:.<{}}] {:2.0f}%{}\033[K", filled, width, done * 100, left));
  bar_is_showing = true;
}

}  // namespace

bool can_show_progress() { return isatty(STDERR_FILENO) != 0; }

void clear_progress() {
  if (std::exchange(bar_is_showing, false)) write_error("\r\033[K");
}

void emit(std::string_view text) {
  clear_progress();
  std::FILE* stream = reports::OutputFile::has_taken_standard_output() ? stderr : stdout;
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw RunError("cannot write the results: {}.", std::generic_category().message(errno));
  }
}

void log(std::string_view kind, std::string_view text) noexcept {
  clear_progress();
  for (const std::string_view part : {kind, std::string_view(": "), text, std::string_view("\n")})
    write_error(part);
}

const Diagnostics& terminal() {
  static const Diagnostics diagnostics{std::bind_front(log, "warning"),
                                       std::bind_front(log, "note"), show_progress};
  return diagnostics;
}

}  // namespace collsim::cli
