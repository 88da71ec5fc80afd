#include "models/base/errors.hpp"
#include "mpi/pmpi/environment.hpp"
#include "sim/point/summary.hpp"
#include "sim/simgrid/smpi.hpp"

namespace collsim::mpi::environment {
namespace {

// The same machine as the launcher wrote the platform from.
struct Simulation {
  Simulation() { sim::install_smpi_costs(machine, platform); }

  Machine machine{choices().cluster(), settings().shape};
  Layout layout = [] {
    Layout placed = sim::layout_of(settings().shape);
    placed.cyclic = settings().is_cyclic;
    return placed;
  }();
  sim::SimGridPlatform platform{machine, layout, Memory::host};
};

const Simulation& simulation() {
  static const Simulation* const only = new Simulation;
  return *only;
}

// The two clocks at the start of a stretch of computation, in nanoseconds.
struct Burst {
  std::uint64_t cpu = 0;
  std::uint64_t wall = 0;
};

struct RankState {
  Session* session = nullptr;
  int pauses = 0;
  std::optional<Burst> burst_began;
  bool has_hooks = false;  // SMPI has called smpi_bench_begin below
  Time wait_began{};
  Time woke{};  // the end of the latest wait that took any time
  Time acknowledged{};
};

// The program's globals are private to each rank, but this library's are not.
RankState& own_state() {
  static std::unordered_map<long, RankState> states;
  return states[sim::smpi_actor()];
}

void begin_burst() {
  RankState& state = own_state();
  if (state.pauses > 0 || settings().compute_scale == 0) return;
  state.burst_began =
      Burst{nanoseconds_on(CLOCK_THREAD_CPUTIME_ID), nanoseconds_on(CLOCK_MONOTONIC)};
}

// Reading the CPU clock can take over a microsecond, which SMPI would charge to every burst. So a
// burst is timed by the wall clock, unless the process was not running for all of it.
void end_burst() {
  constexpr std::uint64_t overhead = 300;  // of entering and leaving a call, in nanoseconds
  const std::optional<Burst> began = std::exchange(own_state().burst_began, std::nullopt);
  if (!began) return;
  const std::uint64_t wall = nanoseconds_on(CLOCK_MONOTONIC) - began->wall;
  if (wall <= overhead) return;
  const std::uint64_t running =
      std::min(wall - overhead, nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - began->cpu);
  sim::smpi_pause(from_seconds(1e-9 * static_cast<double>(running) * settings().compute_scale));
}

}  // namespace

// SMPI calls these around each of its functions, and the preloaded library's take their place.
extern "C" void smpi_bench_begin() {
  own_state().has_hooks = true;
  begin_burst();
}
extern "C" void smpi_bench_end() { end_burst(); }

Session*& session() { return own_state().session; }

void prepare() { simulation(); }

World describe_world(MPI_Comm /*world*/) {
  if (!own_state().has_hooks && settings().compute_scale > 0) {
    throw InputError(
        "this SimGrid was linked with -Bsymbolic, so collsim cannot time the program's "
        "computation.\n  --compute-scale 0 leaves it out.");
  }
  // The page faults of the first call would count as computation, just where a program starts
  // timing.
  PMPI_Wtime();
  return {simulation().layout,
          [] { return static_cast<std::uint64_t>(sim::smpi_now() / Time{1000}); }};
}

void abort_job(int status) {
  (void)std::fflush(nullptr);
  std::_Exit(status);
}

std::optional<int> shared_number_of(std::uint64_t context) {
  static std::unordered_map<std::uint64_t, int> numbers;
  return numbers.try_emplace(context, numbers.size()).first->second;
}

bool is_buffered(std::uint64_t bytes) {
  return bytes < sim::smpi_eager_threshold(simulation().machine);
}

void pause_computation() {
  end_burst();
  ++own_state().pauses;
}

void resume_computation() {
  --own_state().pauses;
  begin_burst();
}

void begin_wait() { own_state().wait_began = sim::smpi_now(); }

void end_wait(std::optional<int> receiver) {
  RankState& state = own_state();
  if (sim::smpi_now() > state.wait_began) state.woke = sim::smpi_now();
  if (!receiver) return;
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const Machine& machine = simulation().machine;
  const auto [from, to] = sim::SimGridPlatform::ends_of(simulation().platform.host_of(rank),
                                                        simulation().platform.host_of(*receiver));
  Route route;
  machine.route(from, to, route);
  const Time latency = machine.costs()
                           .message_costs({.locality = machine.locality(from, to)}, route)
                           .control_latency;
  state.acknowledged = std::max(state.acknowledged, state.woke + latency);
}

void await_acknowledgements() { sim::smpi_pause(own_state().acknowledged - sim::smpi_now()); }

void simulate(Work work, std::uint64_t bytes, std::uint64_t bytes_of_call) {
  const Costs& costs = simulation().machine.costs();
  const float uncached = costs.uncached_share(bytes_of_call);
  const Bandwidth rate =
      work == Work::copy ? costs.host_copying(uncached) : costs.host_reducing(uncached);
  sim::smpi_pause(rate.time_for(bytes));
}

}  // namespace collsim::mpi::environment
