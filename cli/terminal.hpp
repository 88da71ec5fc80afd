#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace collsim::cli {

// To standard output, at once. Throws a RunError if it cannot be written.
void emit(std::string_view text);
// From now on `emit` writes to standard error, as an output file has taken standard output.
void emit_to_standard_error();
// To standard error; `kind` is such as "warning".
void log(std::string_view kind, std::string_view text) noexcept;

// From now on, this process and those that it starts tell nothing.
void fall_silent();

// While it lasts, it takes down what its thread tells, and nothing is printed.
struct Notebook {
  Notebook();
  Notebook(const Notebook&) = delete;
  Notebook& operator=(const Notebook&) = delete;
  ~Notebook();

  std::vector<std::string> lines;
};

// Shows on standard error if that is a terminal, once a run has lasted a second. `emit` and `log`
// clear it first.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  static bool can_show();
  void show(double fraction);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace collsim::cli
