// SMPI records a computation as its measured time multiplied by smpi/host-speed, and does not write
// that rate into the trace.
#pragma once

#include <optional>
#include <vector>

#include "models/units/units.hpp"

namespace collsim::replay {

// Whether these amounts of flops have the many digits of measured times.
bool look_measured(const std::vector<double>& amounts);

// The rate that they were counted in, where they show it.
std::optional<FlopRate> recording_rate(std::vector<double> amounts);

}  // namespace collsim::replay
