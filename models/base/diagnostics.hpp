#pragma once

#include <functional>
#include <string>

namespace collsim {

// Where the library reports what is not a result. Whatever has no listener is dropped.
struct Diagnostics {
  std::function<void(const std::string& text)> on_warning{};
  std::function<void(const std::string& text)> on_note{};
  std::function<void(double fraction_done)> on_progress{};

  void warn(const std::string& text) const {
    if (on_warning) on_warning(text);
  }
  void note(const std::string& text) const {
    if (on_note) on_note(text);
  }
  void progress(double fraction_done) const {
    if (on_progress) on_progress(fraction_done);
  }
};

}  // namespace collsim
