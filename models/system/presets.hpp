#pragma once

#include <span>
#include <string_view>

namespace collsim {

struct Preset {
  std::string_view name;
  std::string_view yaml;
};

// The files of configs/, built in so that the program needs no path to find them.
std::span<const Preset> presets();

}  // namespace collsim
