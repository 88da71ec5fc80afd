#pragma once

#include <cstdint>
#include <exception>
#include <string>

namespace collsim::sim {

// The shortcuts that a simulation may take.
struct Shortcuts {
  bool folding = true;        // simulates one rank of each class of a symmetric job
  bool near_symmetry = true;  // also folds a job whose ranks differ very slightly
  bool steady_state = true;   // skips iterations of loops, and repeated calls, once they settle
  bool batching = true;       // batches the sharing of links, once exact sharing grows costly
  // A job of fewer actions is quick anyway, so it is neither skipped nor folded approximately.
  std::uint64_t min_actions = 100'000;

  bool operator==(const Shortcuts&) const = default;
};
constexpr Shortcuts no_shortcuts{
    .folding = false, .near_symmetry = false, .steady_state = false, .batching = false};

// The shortcuts that a simulation did take.
struct ShortcutsTaken {
  int copies = 1;  // the messages that each simulated message represented
  bool near_symmetry = false;
  bool steady_state = false;
  bool batching = false;
  bool extrapolated_calls = false;  // see RunOptions::simulated_calls
  bool shortened_runs = false;
  bool repeated_calls = false;

  [[nodiscard]] bool are_approximate() const {
    return near_symmetry || steady_state || shortened_runs || batching || repeated_calls;
  }
  // Such as "8-fold symmetry; steady state". Empty if none was taken.
  [[nodiscard]] std::string in_words() const;
};

// A shortcut has turned out not to apply, so the simulation must start again without it.
struct ShortcutFailed : std::exception {};

}  // namespace collsim::sim
