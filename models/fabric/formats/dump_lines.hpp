// The lines of ibnetdiscover's output, one at a time. Views point into the line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "models/base/units.hpp"

namespace collsim::dump {

enum class Kind : std::uint8_t { switch_chip, adapter, router };

// Starts a device's block in the default output.
struct DeviceLine {
  Kind kind = Kind::switch_chip;
  std::string_view id;
  std::string_view description;
};

// Belongs to the device line above it.
struct PortLine {
  int port = 0;
  std::string_view peer_id;
  int peer_port = 0;
  std::optional<Bandwidth> rate;
};

// A line of `ibnetdiscover -p` has both a device and a port. An unconnected port has no cable.
struct ListLine {
  DeviceLine device;
  std::optional<PortLine> cable;
};

using Line = std::variant<std::monostate, DeviceLine, PortLine, ListLine>;

// Comments, headers and progress messages give monostate. Throws an InputError on a malformed
// device or port line.
Line parse_line(std::string_view line);

}  // namespace collsim::dump
