#include <link.h>
#include <sched.h>

#include <thread>

#include "models/base/errors.hpp"
#include "mpi/implementation.hpp"
#include "mpi/pmpi/environment.hpp"

namespace collsim::mpi::environment {
namespace {

bool has_more_ranks_than_cores(MPI_Comm node) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  PMPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  int ranks = 0;
  PMPI_Comm_size(node, &ranks);
  return ranks > CPU_COUNT(&cores);
}

}  // namespace

Session*& session() {
  static Session* only = nullptr;
  return only;
}

// The launcher cannot see which MPI a script or an interpreter will load.
void prepare() {
  std::vector<std::string> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(library->dlpi_name);
        return 0;
      },
      &libraries);
  for (const std::string& library : libraries) {
    const Implementation* loaded = implementation_of(library);
    if (loaded == nullptr || loaded->name == COLLSIM_MPI_NAME) continue;
    throw InputError(
        "the program uses {}, but collsim's library for {} was loaded.\n  Give --mpi {}.",
        loaded->title, COLLSIM_MPI_NAME, loaded->name);
  }
}

World describe_world(MPI_Comm world) {
  int first_on_node = 0;
  int ranks = 0;
  PMPI_Comm_rank(world, &first_on_node);
  PMPI_Comm_size(world, &ranks);
  MPI_Comm node = MPI_COMM_NULL;
  PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  PMPI_Bcast(&first_on_node, 1, MPI_INT, 0, node);
  const bool shares_cores = has_more_ranks_than_cores(node);
  PMPI_Comm_free(&node);
  std::vector<int> nodes(static_cast<std::size_t>(ranks));
  PMPI_Allgather(&first_on_node, 1, MPI_INT, nodes.data(), 1, MPI_INT, world);
  if (!shares_cores || settings().recording.empty())
    return {layout_of(nodes), [] { return nanoseconds_on(CLOCK_MONOTONIC); }};
  return {layout_of(nodes), [] { return nanoseconds_on(CLOCK_THREAD_CPUTIME_ID); },
          "there are more ranks than cores, so the recording's clock is each rank's CPU time. It "
          "leaves out sleeping, and waiting for files or for other threads."};
}

void abort_job(int status) {
  int is_initialized = 0;
  PMPI_Initialized(&is_initialized);
  // MPICH's launcher drops the output that it has not yet passed on when the job aborts.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  if (is_initialized != 0) PMPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

std::optional<int> shared_number_of(std::uint64_t /*context*/) { return std::nullopt; }
bool is_buffered(std::uint64_t /*bytes*/) { return false; }
void pause_computation() {}
void resume_computation() {}
void begin_wait() {}
void end_wait(std::optional<int> /*receiver*/) {}
void await_acknowledgements() {}
void simulate(Work /*work*/, std::uint64_t /*bytes*/, std::uint64_t /*bytes_of_call*/) {}

}  // namespace collsim::mpi::environment
