#include <dlfcn.h>

#include <chrono>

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

struct RankState {
  Session* session = nullptr;
  int pauses = 0;
  std::optional<std::chrono::steady_clock::time_point> burst_began;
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

void (*simgrid_function(const char* name))() {
  return reinterpret_cast<void (*)()>(dlsym(RTLD_NEXT, name));
}

void begin_burst() {
  static const auto begin = simgrid_function("smpi_bench_begin");
  if (own_state().pauses > 0) return;
  begin();
  own_state().burst_began = std::chrono::steady_clock::now();
}

// Reading the CPU clock can take over a microsecond, which SMPI would charge to every burst.
void end_burst() {
  static const auto end = simgrid_function("smpi_bench_end");
  constexpr std::chrono::microseconds shortest_burst{2};
  const auto began = std::exchange(own_state().burst_began, std::nullopt);
  if (began && std::chrono::steady_clock::now() - *began >= shortest_burst) end();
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
  return {simulation().layout,
          [] { return static_cast<std::uint64_t>(sim::smpi_now() / Time{1000}); },
          own_state().has_hooks ? ""
                                : "this SimGrid was linked with -Bsymbolic, so it counts collsim's "
                                  "own CPU time as the program's. Use --compute-scale 0."};
}

void abort_job(int status) { std::_Exit(status); }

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
