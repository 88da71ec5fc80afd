#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "models/base/errors.hpp"

namespace collsim::cli {
namespace {

bool bar_is_showing = false;
bool is_silent = false;
bool emits_to_standard_error = false;
thread_local Notebook* open_notebook = nullptr;

void write_error(std::string_view text) {
  if (!is_silent) (void)std::fwrite(text.data(), 1, text.size(), stderr);
}

void clear_bar() {
  if (std::exchange(bar_is_showing, false)) write_error("\r\033[K");
}

}  // namespace

void emit(std::string_view text) {
  clear_bar();
  std::FILE* stream = emits_to_standard_error ? stderr : stdout;
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw RunError("cannot write the results: {}.", std::generic_category().message(errno));
  }
}

void emit_to_standard_error() { emits_to_standard_error = true; }

void log(std::string_view kind, std::string_view text) noexcept {
  if (open_notebook != nullptr) {
    open_notebook->lines.emplace_back(text);
    return;
  }
  clear_bar();
  for (const std::string_view part : {kind, std::string_view(": "), text, std::string_view("\n")}) {
    write_error(part);
  }
}

void fall_silent() { is_silent = true; }

Notebook::Notebook() { open_notebook = this; }
Notebook::~Notebook() { open_notebook = nullptr; }

ProgressBar::~ProgressBar() { clear_bar(); }

bool ProgressBar::can_show() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::show(double fraction) {
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (seconds < 1 || !can_show()) return;
  constexpr int width = 30;
  const double done = std::clamp(fraction, 0.0, 0.99);
  const std::string filled(static_cast<std::size_t>(done * width), '#');
  const std::string left =
      done < 0.01 ? "" : fmt::format(", about {:.0f} s left", seconds * (1 - done) / done);
  write_error(fmt::format("\r[{:.<{}}] {:2.0f}%{}\033[K", filled, width, done * 100, left));
  bar_is_showing = true;
}

}  // namespace collsim::cli
