#pragma once

#include <utility>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/variant.hpp"
#include "algorithms/libraries/library_traits.hpp"
#include "models/machine/machine.hpp"
#include "sim/point/shortcuts.hpp"
#include "sim/point/symmetry.hpp"

namespace collsim::sim {

enum class Solver : std::uint8_t { fast, simgrid, batched };

// How a request is to be simulated.
struct Method {
  Solver solver = Solver::fast;
  Shortcuts shortcuts{};

  [[nodiscard]] bool is_exact() const {
    return !shortcuts.folding && !shortcuts.steady_state && !shortcuts.batching &&
           solver != Solver::batched;
  }
};

// Whoever names an exact solver gets no approximation.
constexpr Method method_with(Solver solver) {
  const bool approximates = solver == Solver::batched;
  return {solver, {.near_symmetry = approximates, .steady_state = approximates, .batching = false}};
}

// How a call is made and timed, whatever its algorithm and size.
struct RunOptions {
  Timing timing = Timing::slowest;
  Solver solver = Solver::fast;
  bool is_cold = false;    // the first call, with nothing connected or registered
  Bytes stride_block = 0;  // 0 for contiguous data
  Overlap overlap{};
  Shortcuts shortcuts{};  // Solver::simgrid takes none
  bool on_bare_verbs = false;
  bool times_first_rank = false;  // only rank 0 is timed, as in some benchmarks
  int gpus_per_thread = 0;        // 0 for the system's
  // For Timing::queued. If fewer calls are simulated than timed, the rest are extrapolated.
  int timed_calls = calls_in(Timing::queued);
  int simulated_calls = calls_in(Timing::queued);

  [[nodiscard]] int rounds() const { return timing == Timing::queued ? simulated_calls : 1; }
  [[nodiscard]] int calls() const { return rounds() * overlap.in_flight; }
};

// One simulation: one algorithm at one size on one machine.
struct Point : RunOptions {
  const Machine* machine = nullptr;
  Variant variant{};
  Job job{};
  LibraryTraits library_traits{};
  bool cyclic = false;
  Transport transport = Transport::rc;  // never `automatic`
  // If not empty, the fastest of these replaces `variant`; see Prediction::choice.
  std::vector<Variant> shortlist{};
  Symmetry symmetry{};  // set only by the simulation itself

  void choose(std::size_t choice) {
    if (!shortlist.empty()) variant = std::exchange(shortlist, {}).at(choice);
  }
};

struct NicUsage {
  // These two are the maxima over all ranks.
  std::uint64_t queue_pairs = 0;
  Bytes connection_bytes = 0;
  std::uint64_t cache_misses = 0;  // summed over all NICs
};

// A point's result, for one call.
struct Prediction {
  double seconds = 0;
  std::uint64_t messages = 0;
  std::uint64_t payload_bytes = 0;
  double mean_receive_rate = 0;  // the mean over timed ranks of 1 / the time of their last receive
  NicUsage usage{};
  Time end{};  // of the whole run, with all its calls
  OverlapTimes overlap{};
  double work = 0;  // the cost of simulating the whole run, in units of one uncontended message
  std::uint64_t messages_simulated = 0;  // in the whole run; shortcuts account for the rest
  ShortcutsTaken shortcuts{};
  std::size_t choice = 0;  // in the point's shortlist
};

}  // namespace collsim::sim
