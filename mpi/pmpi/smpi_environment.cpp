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
  Time wait_began{};
  Time woke{};  // the end of the latest wait that took any time
  Time acknowledged{};
};

// The program's globals are private to each rank, but this library's are not.
RankState& own_state() {
  static std::unordered_map<long, RankState> states;
  return states[sim::smpi_actor()];
}

}  // namespace

Session*& session() { return own_state().session; }

void prepare() { simulation(); }

World describe_world(MPI_Comm /*world*/) {
  return {simulation().layout,
          [] { return static_cast<std::uint64_t>(sim::smpi_now() / Time{1000}); }};
}

void abort_job(int status) { std::_Exit(status); }

bool is_buffered(std::uint64_t bytes) {
  return bytes < sim::smpi_eager_threshold(simulation().machine);
}

void end_computation() {
  smpi_bench_end();
  smpi_bench_begin();
}

void discard_cpu_time() { smpi_bench_begin(); }

void begin_wait() {
  own_state().wait_began = sim::smpi_now();
  discard_cpu_time();
}

void end_wait(std::optional<int> receiver) {
  RankState& state = own_state();
  if (sim::smpi_now() > state.wait_began) state.woke = sim::smpi_now();
  if (!receiver) return;
  int rank = 0;
  discard_cpu_time();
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

void await_acknowledgements() {
  sim::smpi_pause(own_state().acknowledged - sim::smpi_now());
  discard_cpu_time();
}

void simulate(Work work, std::uint64_t bytes, std::uint64_t bytes_of_call) {
  const Costs& costs = simulation().machine.costs();
  const float uncached = costs.uncached_share(bytes_of_call);
  const Bandwidth rate =
      work == Work::copy ? costs.host_copying(uncached) : costs.host_reducing(uncached);
  sim::smpi_pause(rate.time_for(bytes));
  discard_cpu_time();
}

}  // namespace collsim::mpi::environment
