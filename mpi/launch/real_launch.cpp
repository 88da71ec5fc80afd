#include "models/base/errors.hpp"
#include "mpi/implementation.hpp"
#include "mpi/launch/preload.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::mpi {
namespace {

// Null if the program has no MPI among its libraries, as with a script or an interpreter.
const Implementation* linked_implementation(const Executable& program) {
  const std::string name = printable(program.path);
  if (!program.is_script && program.libraries.empty())
    throw InputError("{} is statically linked, so collsim cannot load its library into it.", name);
  for (const std::string& library : program.libraries) {
    if (const Implementation* linked = implementation_of(library)) return linked;
    if (library.starts_with("libcollsim_smpi"))
      throw InputError("{} was compiled for SMPI.\n  Run it with `collsim smpi`.", name);
    if (library.starts_with("libmpi.so")) {
      throw InputError("{} was built for an MPI that collsim has no library for: it needs {}.",
                       name, printable(library));
    }
  }
  return nullptr;
}

const Implementation& implementation_for(const Executable& program,
                                         const std::optional<std::string>& given) {
  const Implementation* chosen = linked_implementation(program);
  const auto require_alike = [&](const Implementation& other, std::string_view source) {
    if (chosen != nullptr && chosen != &other) {
      throw InputError("{} was built for {}, but {} {}.", printable(program.path), chosen->title,
                       source, other.title);
    }
    chosen = &other;
  };
  if (given) {
    Names names;
    for (const Implementation& each : implementations) names.push_back(each.name);
    require_alike(
        implementations.at(plan::parse_choice<std::size_t>("--mpi", *given, names, "an MPI")),
        "--mpi names");
  }
  // Under another MPI's launcher, each rank would run as a job of its own.
  for (const Implementation& each : implementations) {
    if (std::getenv(std::string(each.rank_variable).c_str()) != nullptr)
      require_alike(each, "was started by the launcher of");
  }
  if (chosen != nullptr) return *chosen;
  throw InputError(
      "{} is not linked with an MPI library, and was not started by mpirun.\n  If it loads one "
      "later, give --mpi openmpi or --mpi mpich.",
      printable(program.path));
}

}  // namespace

int run_under_mpi(const LaunchRequest& request, const std::optional<std::string>& implementation,
                  const Diagnostics& diagnostics) {
  Settings settings = settings_for(request);
  if (settings.system.empty()) settings.system = "hdr-cpu";
  plan::open_cluster({settings.system, settings.overrides}, diagnostics);
  const TemporaryFolder scratch;
  const Executable program(request.command.front(), scratch);
  const Implementation& chosen = implementation_for(program, implementation);
  return run_preloaded(request.command, library_for(chosen.name, chosen.title), settings, scratch,
                       "Its MPI may be linked statically, or called through Fortran bindings that "
                       "bypass the C functions, as Open MPI's do.");
}

}  // namespace collsim::mpi
