// Decides from its members' times whether a loop has reached a steady state.
#pragma once

#include <optional>
#include <vector>

#include "models/system/system.hpp"

namespace collsim::sim {

// When each member of a loop began one iteration.
struct Checkpoint {
  int index = 0;
  std::vector<Time> times{};
};

struct Pace {
  double period = 0;  // picoseconds for each iteration
  // False if some members outrun the slowest, whose period this is.
  bool is_common = true;
  // The picoseconds by which a member strays from the pace. A skip may be wrong by this much.
  double oscillation = 0;
  double drift = 0;  // the picoseconds by which the periods of the two windows differ
};

bool periods_agree(double a, double b);
// A window must be long enough to see OS noise recur, or it would miss its effect on the pace.
Time noise_window(const System& system);

// Compares the two windows between three checkpoints. The windows must differ in length, or an
// oscillation could look the same in both.
std::optional<Pace> settled_pace(const Checkpoint& first, const Checkpoint& second,
                                 const Checkpoint& third);

}  // namespace collsim::sim
