// Every parser, as a function of bytes, for the fuzzer and for the tests of what it has found.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "models/base/text.hpp"

namespace collsim::fuzz {

struct Input {
  std::string_view bytes;
  std::filesystem::path folder;  // to write in

  // Writes the bytes under that name, and returns the path.
  [[nodiscard]] std::string as_file(const std::string& name) const;
};

// It returns, or throws an InputError. Anything else is a finding.
using Target = void (*)(const Input& input);

Names target_names();
// Throws an InputError if there is none of that name.
Target target_named(std::string_view name);

}  // namespace collsim::fuzz
