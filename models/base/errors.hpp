#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace collsim {

// The request or one of its files is wrong: exit status 2.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A valid request ran and failed, by a deadlock or a wrong result, say: exit status 1.
class RunError : public std::runtime_error {
 public:
  template <class... Args>
  explicit RunError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Runs `parse`, and puts `subject` (a flag, a key or a place in a file) in front of any InputError.
template <class Parse>
auto reading(std::string_view subject, Parse&& parse) {
  try {
    return std::forward<Parse>(parse)();
  } catch (const InputError& error) {
    throw InputError("{} {}", subject, error.what());
  }
}

}  // namespace collsim
