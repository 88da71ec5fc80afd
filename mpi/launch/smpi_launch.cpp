#include <sys/resource.h>

#include <fstream>

#include "models/base/errors.hpp"
#include "models/machine/compute_params.hpp"
#include "mpi/launch/preload.hpp"
#include "sim/plan/job_placement.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/simgrid/smpi.hpp"

namespace collsim::mpi {
namespace {

std::vector<std::string> smpi_options(const Machine& machine) {
  // A poll must take some time, or a loop of them would never let the clock advance.
  const double poll = std::max(to_seconds(machine.costs().params().recv_overhead()), 1e-7);
  const double flops = machine.cluster().system().get(param::host_flops).per_second;
  const Bytes eager_threshold = sim::smpi_eager_threshold(machine);
  return {fmt::format("smpi/np:{}", machine.shape().ranks()), "smpi/privatization:dlopen",
          "surf/precision:1e-12", fmt::format("smpi/send-is-detached-thresh:{}", eager_threshold),
          // Otherwise a small message can overtake a large one on its way to MPI_ANY_TAG.
          "smpi/async-small-thresh:0", fmt::format("smpi/test:{}", poll),
          fmt::format("smpi/iprobe:{}", poll), "smpi/grow-injected-times:no",
          // The library times the program's computation itself.
          "smpi/simulate-computation:no", fmt::format("smpi/host-speed:{}f", flops)};
}

// Each rank of a recording holds a file open.
void raise_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

int run_under_smpi(const LaunchRequest& request, const plan::JobRequest& job, double compute_scale,
                   const Diagnostics& diagnostics) {
  const std::string library = library_for("smpi", "SMPI 3");
  Settings settings = settings_for(request);
  const auto cluster = plan::open_cluster(request.system, diagnostics);
  const std::vector<plan::PlacedJob> jobs = plan::place_jobs(job, *cluster);
  if (jobs.size() > 1) throw InputError("--nodes is a list, but smpi runs one size.");
  const auto& [shape, layout] = jobs.front();
  settings.shape = shape;
  settings.compute_scale = compute_scale;
  settings.is_cyclic = layout.cyclic;

  const TemporaryFolder scratch;
  const Executable program(request.command.front(), scratch);
  if (std::ranges::count(program.libraries, "libcollsim_smpi.so") == 0) {
    throw InputError("{} was not linked by collsim-smpicc or collsim-smpicxx.",
                     printable(program.path));
  }

  const Machine machine(*cluster, shape);
  const sim::SimGridPlatform platform(machine, layout, Memory::host);
  const std::string platform_path = scratch.path() / "platform.xml";
  const std::string hosts_path = scratch.path() / "hosts";
  std::ofstream platform_file(platform_path);
  for (const std::string& warning :
       platform.write([&](std::string_view text) { platform_file << text; }))
    diagnostics.warn(warning);
  std::ofstream hosts_file(hosts_path);
  for (int rank = 0; rank < layout.ranks(); ++rank)
    hosts_file << printable(platform.host_of(rank).name) << '\n';
  if (!platform_file.flush() || !hosts_file.flush())
    throw RunError("cannot write the platform into {}.", printable(scratch.path().string()));

  std::vector<std::string> command{COLLSIM_SMPIMAIN, std::filesystem::absolute(program.path),
                                   "--log=root.thresh:warning", "--cfg=smpi/hostfile:" + hosts_path,
                                   "--cfg=smpi/tmpdir:" + scratch.path().string()};
  for (const std::string& option : smpi_options(machine)) command.push_back("--cfg=" + option);
  command.insert(command.end(), {"--", platform_path});
  command.insert(command.end(), request.command.begin() + 1, request.command.end());
  raise_file_limit();
  // Looking up a symbol at its first call would count as computation.
  setenv("LD_BIND_NOW", "1", 1);
  return run_preloaded(command, library, settings, scratch,
                       "SimGrid's messages above, if any, tell of a deadlock.");
}

}  // namespace collsim::mpi
