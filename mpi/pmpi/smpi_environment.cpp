#include "mpi/pmpi/environment.hpp"
#include "sim/point/summary.hpp"
#include "sim/simgrid/smpi.hpp"

namespace collsim::mpi::environment {
namespace {

// The same machine as the launcher wrote the platform from.
struct Simulation {
  Simulation() {
    layout.cyclic |= settings().is_cyclic;
    sim::install_smpi_costs(machine, platform.emplace(machine, layout, Memory::host));
  }

  Machine machine{choices().cluster(), settings().shape};
  Layout layout = sim::layout_of(settings().shape);
  std::optional<sim::SimGridPlatform> platform;
};

const Simulation& simulation() {
  static const Simulation* const only = new Simulation;
  return *only;
}

}  // namespace

// The program's globals are private to each rank, but this library's are not.
Session*& session() {
  static std::map<long, Session*> sessions;
  return sessions[sim::smpi_actor()];
}

void prepare() { simulation(); }

World describe_world(MPI_Comm /*world*/) { return {simulation().layout, sim::smpi_nanoseconds}; }

void abort_job(int status) { std::_Exit(status); }

void end_computation() {
  smpi_bench_end();
  smpi_bench_begin();
}

void discard_cpu_time() { smpi_bench_begin(); }

void simulate(Work work, std::uint64_t bytes, std::uint64_t bytes_of_call) {
  const Costs& costs = simulation().machine.costs();
  const float uncached = costs.uncached_share(bytes_of_call);
  const Bandwidth rate =
      work == Work::copy ? costs.host_copying(uncached) : costs.host_reducing(uncached);
  sim::smpi_pause(rate.time_for(bytes));
  discard_cpu_time();
}

}  // namespace collsim::mpi::environment
