// Parses the command line, runs its command, and turns an error into an exit status.
#include <span>

#include "algorithms/core/operations.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/printer.hpp"
#include "emu/launch/bootstrap.hpp"
#include "models/base/errors.hpp"
#include "models/base/input_hook.hpp"
#include "reports/file_registry.hpp"

namespace collsim::cli {
namespace {

// CLI11 would name a stray word, but not what was probably meant.
void refuse_strays(const CLI::App& command) {
  const std::vector<std::string> strays = command.remaining();
  if (strays.empty()) return;
  const std::string word = strays.front().substr(0, strays.front().find('='));
  const bool is_flag = word.starts_with('-');
  if (!is_flag && command.get_option_no_throw("--record") != nullptr)
    throw InputError("{} belongs to no flag.\n  The program follows --, as in -- ./app 100.",
                     in_quotes(strays.front()));
  if (!is_flag && command.get_parent() != nullptr) {
    throw InputError("{} belongs to no flag.\n  A value has no spaces; a list has commas.",
                     in_quotes(strays.front()));
  }
  if (command.get_option_no_throw("logs") != nullptr &&
      std::ranges::count(words_of("--nodes --ranks --ranks-per-node --library --algorithm --memory "
                                  "--transport --timing --placement --datatype"),
                         word) > 0) {
    std::string key = word.substr(2);
    std::ranges::replace(key, '-', '_');
    throw InputError(
        "{} is not a flag of {}, as each log has its own.\n  Write it after the log's name: "
        "LOG@{}=VALUE.",
        word, command.get_name(), key);
  }
  std::vector<std::string> known;
  if (is_flag) {
    for (const CLI::Option* option : command.get_options()) {
      if (option->nonpositional()) known.push_back(option->get_name());
    }
  } else {
    for (const CLI::App* each : command.get_subcommands({})) known.push_back(each->get_name());
  }
  const Names names(known.begin(), known.end());
  throw InputError("{} is not a {} of {}.\n  {}There are {}.", in_quotes(word),
                   is_flag ? "flag" : "command", command.get_name(), did_you_mean(word, names),
                   join(names));
}

int run(int argc, char** argv) {
  CLI::App app("Predicts how long collective communication takes, and checks its algorithms.",
               "collsim");
  app.set_version_flag("--version", "collsim " COLLSIM_VERSION);
  app.allow_extras()->require_subcommand(0, 1);

  SimFlags sim_flags;
  CLI::App& sim = *app.add_subcommand("sim", "Predict times");
  add_sim(sim, sim_flags);

  EmuFlags emu_flags;
  CLI::App& emu = *app.add_subcommand("emu", "Run for real, and verify the data");
  add_emu(emu, emu_flags);

  ReplayFlags replay_flags;
  CLI::App& replay = *app.add_subcommand("replay", "Run a trace or a whole workload");
  add_replay(replay, replay_flags);

  ProgramFlags program_flags;
  CLI::App& mpi = *app.add_subcommand("mpi", "Run an MPI program on our algorithms, or record it");
  add_mpi(mpi, program_flags);
  CLI::App& smpi = *app.add_subcommand("smpi", "Run an MPI program on a simulated system");
  add_smpi(smpi, program_flags);

  ExportFlags export_flags;
  CLI::App& exporting = *app.add_subcommand("export", "Write an algorithm's messages as GOAL");
  add_export(exporting, export_flags);

  CompareFlags compare_flags;
  CLI::App& compare = *app.add_subcommand("compare", "Set predictions beside benchmark logs");
  add_compare(compare, compare_flags);

  CalibrateFlags calibrate_flags;
  CLI::App& calibrate = *app.add_subcommand("calibrate", "Fit a system to benchmark logs");
  add_calibrate(calibrate, calibrate_flags);

  MeasureFlags measure_flags;
  CLI::App& measure = *app.add_subcommand("measure", "Run the benchmarks that describe a cluster");
  add_measure(measure, measure_flags);

  ValidateFlags validate_flags;
  CLI::App& validate =
      *app.add_subcommand("validate", "Fit a system to those benchmarks, and report its errors");
  add_validate(validate, validate_flags);

  TuneFlags tune_flags;
  CLI::App& tune = *app.add_subcommand("tune", "Write the best algorithm for each size and scale");
  add_tune(tune, tune_flags);

  SweepFlags sweep_flags;
  CLI::App& sweep = *app.add_subcommand("sweep", "Explore a design space");
  add_sweep(sweep, sweep_flags);

  CheckFlags check_flags;
  CLI::App& check = *app.add_subcommand("check", "Check algorithms symbolically");
  add_check(check, check_flags);

  ListFlags list_flags;
  CLI::App& list = *app.add_subcommand("list", "Show what exists");
  add_list(list, list_flags);

  TopoFlags topo_flags;
  CLI::App& topo = *app.add_subcommand("topo", "Describe a system");
  add_topo(topo, topo_flags);
  app.footer("Example:\n  collsim sim allreduce --system dgx-h100 --nodes 16 --size 8:1G");

  // CLI11 would interpret the program's own arguments.
  char** own_end = argv + argc;
  if (argc > 1 && (mpi.check_name(argv[1]) || smpi.check_name(argv[1])))
    own_end = std::find(argv, own_end, std::string_view("--"));
  if (own_end != argv + argc) program_flags.command.assign(own_end + 1, argv + argc);
  try {
    app.parse(static_cast<int>(own_end - argv), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}\n  --help shows the flags.", printable(error.what()));
  }
  refuse_strays(app);
  set_input_hook(reports::register_input);
  set_command_line({argv + 1, argv + argc});
  for (const CLI::App* command : app.get_subcommands()) refuse_strays(*command);
#ifdef COLLSIM_WITHOUT_SIMGRID
  if (sim.parsed() || compare.parsed() || calibrate.parsed() || validate.parsed() ||
      tune.parsed() || sweep.parsed())
    throw InputError("this collsim was built without SimGrid.");
#else
  if (sim.parsed()) return run_sim(sim_flags);
  if (compare.parsed()) return run_compare(compare_flags);
  if (calibrate.parsed()) return run_calibrate(calibrate_flags);
  if (validate.parsed()) return run_validate(validate_flags);
  if (tune.parsed()) return run_tune(tune_flags);
  if (sweep.parsed()) return run_sweep(sweep_flags);
#endif
  if (emu.parsed()) return run_emu(emu_flags);
  if (measure.parsed()) return run_measure(measure_flags);
  if (replay.parsed()) return run_replay(replay_flags);
  if (mpi.parsed()) return run_mpi(program_flags);
  if (smpi.parsed()) return run_smpi(program_flags);
  if (exporting.parsed()) return run_export(export_flags);
  if (check.parsed()) return run_check(check_flags);
  if (list.parsed()) return run_list(list_flags);
  if (topo.parsed()) return run_topo(topo_flags);
  throw InputError("no command was given.\n{}", app.help());
}

// By the words alone, as the flags may not parse.
bool is_one_of_a_job(std::span<char*> words) {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  const std::string_view command = words.size() > 1 ? words[1] : "";
  return command == "emu" || command == "measure" || (command == "replay" && has("--emu"));
}

}  // namespace
}  // namespace collsim::cli

int main(int argc, char** argv) {
  try {
    const int status = collsim::cli::run(argc, argv);
    collsim::cli::clear_progress();
    return status;
  } catch (const collsim::InputError& error) {
    if (collsim::cli::is_one_of_a_job({argv, argv + argc}))
      collsim::emu::let_rank_0_report_first(2);
    collsim::cli::log("error", error.what());
    return 2;
  } catch (const std::exception& error) {
    collsim::cli::log("error", error.what());
    return 1;
  }
}
