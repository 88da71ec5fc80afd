#include "mpi/launch/preload.hpp"

#include <fstream>

#include "models/base/errors.hpp"
#include "sim/plan/algorithm_rules.hpp"

namespace collsim::mpi {

Settings settings_for(const LaunchRequest& request) {
  namespace fs = std::filesystem;
  Settings settings{.is_unchecked = request.algorithms.unchecked,
                    .system = request.system.name,
                    .overrides = request.system.overrides,
                    .directory = fs::current_path()};
  std::vector<std::string> texts = request.rules;
  settings.is_native =
      std::erase_if(texts, [](const std::string& text) { return lowercase(text) == "native"; }) > 0;
  if (settings.is_native && !texts.empty())
    throw InputError("--algorithm native leaves every collective to MPI, so it takes no other.");
  const plan::AlgorithmRules rules(request.algorithms, texts, std::nullopt);
  for (const auto& [operation, rule] : rules.by_operation())
    settings.algorithms[operation] = rule.wanted;
  if (rules.catalogue().table) settings.table = fs::absolute(rules.file());
  if (rules.catalogue().program != nullptr) settings.msccl_program = fs::absolute(rules.file());
  for (const std::string& plugin : request.algorithms.plugins)
    settings.plugins.push_back(fs::absolute(plugin));
  if (!request.recording) return settings;

  const std::string& folder = *request.recording;
  if (folder.empty()) throw InputError("--record needs the name of a folder.");
  std::error_code absent;
  if (fs::exists(folder, absent) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw InputError(
        "cannot record into {}: it exists, and is not an empty folder.\n  Name another, or remove "
        "this one first.",
        in_quotes(folder));
  }
  settings.recording = fs::absolute(folder).lexically_normal();
  return settings;
}

std::string library_for(std::string_view name, std::string_view title) {
  namespace fs = std::filesystem;
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  // The first is the build tree's.
  for (const char* folder : {"mpi", COLLSIM_MPI_LIBRARIES}) {
    const fs::path path = programs / folder / fmt::format("libcollsim_{}.so", name);
    if (fs::exists(path)) return path.lexically_normal();
  }
  throw InputError(
      "this collsim was built without its library for {}.\n  Install that MPI's headers, then "
      "configure and build collsim again.",
      title);
}

int run_preloaded(std::vector<std::string> command, const std::string& library, Settings settings,
                  const TemporaryFolder& scratch, std::string_view causes) {
  if (library.find_first_of(" :") != std::string::npos)
    throw InputError("LD_PRELOAD cannot hold {}, for its space or colon.", in_quotes(library));
  settings.marker = scratch.path() / "running";
  if (!std::ofstream(settings.marker))
    throw RunError("cannot create {}.", printable(settings.marker));
  const char* others = std::getenv("LD_PRELOAD");
  const int status = run_process(
      {std::move(command),
       {{"LD_PRELOAD", others != nullptr ? fmt::format("{}:{}", others, library) : library},
        {Settings::variable, settings.to_text()}}});
  if (status == 0 && std::filesystem::exists(settings.marker))
    throw RunError("the program ended, but collsim did not see it call MPI_Finalize.\n  {}",
                   causes);
  return status;
}

}  // namespace collsim::mpi
