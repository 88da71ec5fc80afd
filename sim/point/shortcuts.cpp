#include "sim/point/shortcuts.hpp"

#include <fmt/core.h>

namespace collsim::sim {

std::string ShortcutsTaken::in_words() const {
  std::string text =
      copies > 1 ? fmt::format("; {}-fold {}symmetry", copies, near_symmetry ? "near " : "") : "";
  if (steady_state) text += "; steady state";
  if (repeated_calls) text += "; repeated calls";
  if (shortened_runs) text += "; shortened runs";
  if (batching) text += "; batched sharing";
  if (extrapolated_calls) text += "; extrapolated calls";
  return text.erase(0, 2);
}

}  // namespace collsim::sim
