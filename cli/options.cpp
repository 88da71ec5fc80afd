#include "cli/options.hpp"

#include "algorithms/core/operations.hpp"

namespace collsim::cli {
namespace {

CLI::Option* add(CLI::App& command, const std::string& name, std::string& value,
                 const std::string& kind, const std::string& help) {
  return command.add_option(name, value, help)->type_name(kind)->capture_default_str();
}

CLI::Option* add(CLI::App& command, const std::string& name, Flag& value, const std::string& kind,
                 const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(kind);
}

void add_format(CLI::App& command, std::string& format) {
  add(command, "--format", format, "NAME", "table, csv or json");
}

void add_timeline(CLI::App& command, Flag& timeline) {
  add(command, "--timeline", timeline, "FILE.json",
      "Also writes what each rank does when, for Perfetto");
}

void add_report(CLI::App& command, Flag& report) {
  add(command, "--report", report, "FILE.html",
      "Also writes a page with plots, which opens offline");
}

void add_system(CLI::App& command, Flag& system, std::vector<std::string>& overrides) {
  add(command, "--system", system, "NAME|FILE",
      "A preset or a YAML file; see `collsim list systems`");
  command.add_option("--set", overrides, "Overrides one key; see `collsim list parameters`")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_machine(CLI::App& command, SystemFlags& flags, const std::string& nodes_help) {
  add_system(command, flags.system, flags.overrides);
  add(command, "--nodes", flags.nodes, "N", nodes_help);
  add(command, "--ranks-per-node", flags.ranks_per_node, "R", "Default: one per GPU, else 1");
}

void add_rank_placement(CLI::App& command, PlacementFlags& flags) {
  add(command, "--placement", flags.placement, "NAME|FILE",
      "block, cyclic, random, or a file with a host for each rank");
  add(command, "--seed", flags.seed, "N",
      "For random placement, hashed routes, noise, background traffic and the choice of experts");
}

void add_placement(CLI::App& command, PlacementFlags& flags) {
  add(command, "--memory", flags.memory, "NAME", "host or gpu. Default: gpu where there are GPUs");
  add_rank_placement(command, flags);
}

void add_rules(CLI::App& command, std::vector<std::string>& rules, const std::string& more = "") {
  command
      .add_option(
          "--algorithm", rules,
          "For one operation, or for all that have it; repeatable. " + more + "Default: auto")
      ->type_name("[OPERATION=]NAME")
      ->allow_extra_args(false);
}

void add_plugins(CLI::App& command, AlgorithmFlags& flags) {
  command.add_option("--plugin", flags.plugins, "Loads your own algorithms; repeatable")
      ->type_name("LIB.so")
      ->allow_extra_args(false);
}

void add_vetted_plugins(CLI::App& command, AlgorithmFlags& flags) {
  add_plugins(command, flags);
  command.add_flag("--unchecked", flags.unchecked,
                   "Does not check a plug-in's algorithm on each job first");
}

void add_exact(CLI::App& command, bool& exact) {
  command.add_flag("--exact", exact,
                   "Takes no shortcut: simulates every message of every rank, with exact sharing");
}

void add_shortcuts(CLI::App& command, ShortcutFlags& flags) {
  add_exact(command, flags.exact);
  add(command, "--sharing", flags.sharing, "NAME",
      "How flows share links: fast (exact), batched (approximate) or simgrid (SimGrid's own "
      "solver). Default: exact until that grows costly");
}

void add_overlap(CLI::App& command, OverlapFlags& flags) {
  add(command, "--in-flight", flags.in_flight, "N", "Non-blocking calls started together");
  command.add_flag("--overlap", flags.overlap,
                   "Computes between start and wait, as OSU's non-blocking benchmarks do");
  add(command, "--progress", flags.progress, "NAME",
      "What moves the call on meanwhile: calls (the default in host memory), thread or adapter");
  add(command, "--tests", flags.tests, "N", "Test calls during the computation. Default: 0");
}

void add_environment(CLI::App& command, SystemFlags& flags) {
  command
      .add_option("--env", flags.environment,
                  "A library's own variable, such as NCCL_ALGO=^tree; repeatable")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_library(CLI::App& command, JobFlags& flags) {
  add(command, "--library", flags.library, "NAME",
      "Chooses as nccl, openmpi, mpich or mvapich would; settings follow, as in nccl:protocol=ll");
  add_environment(command, flags);
  add_vetted_plugins(command, flags);
}

void add_routing(CLI::App& command, RoutingFlags& flags) {
  add(command, "--tokens", flags.tokens, "N",
      "Of each rank in a dispatch or combine; together they make --size. Default: 4096");
  add(command, "--experts", flags.experts, "N",
      "Of all ranks together. Default: 256, or the next multiple of the ranks");
  add(command, "--top-k", flags.top_k, "K", "The experts that each token picks. Default: 8");
  add(command, "--max-nodes", flags.max_nodes, "N",
      "The most nodes that one token's experts lie on. Default: no limit");
  add(command, "--skew", flags.skew, "RATIO",
      "The standard deviation of the experts' loads, over their mean. Default: 0");
}

void add_call(CLI::App& command, JobFlags& flags) {
  add(command, "operation", flags.operation, "NAME",
      join(operation_names()) + "; a list of them; or all")
      ->required();
  add(command, "--size", flags.size, "SIZES",
      "The largest buffer of one rank: a list or a doubling range. Default: " + flags.default_size);
  add(command, "--counts", flags.counts, "FILE",
      "The elements in each block of a v operation. Default: equal");
  add(command, "--algorithm", flags.algorithm, "NAME",
      "auto, all, a name such as knomial:radix=4, or an MSCCL file");
  add_library(command, flags);
  add(command, "--datatype", flags.datatype, "NAME", join(datatype_names()));
  add(command, "--op", flags.op, "NAME", join(op_names()));
  add(command, "--root", flags.root, "RANK", "Of the operations that have one");
  command.add_flag("--in-place", flags.in_place, "The result replaces the input");
  add_routing(command, flags);
}

void add_job(CLI::App& command, JobFlags& flags) {
  add_call(command, flags);
  add(command, "--timing", flags.timing, "NAME",
      "slowest rank (the default), mean over ranks (OSU), or queued calls (nccl-tests)");
  add(command, "--rival", flags.rival, "NAME",
      "Also runs this, such as auto, without any rules file or table, and marks the faster");
  add_overlap(command, flags);
  add_report(command, flags.report);
  add_timeline(command, flags.timeline);
  add_format(command, flags.format);
}

void add_range(CLI::App& command, bool& range) {
  command.add_flag("--range", range,
                   "Adds the times between which four of five real runs should fall");
}

void add_logs(CLI::App& command, LogFlags& flags) {
  command
      .add_option("logs", flags.logs,
                  "Of nccl-tests, OSU, IMB, perftest or collsim. What one does not state follows "
                  "its name, as in osu.txt@nodes=4,ranks=32")
      ->type_name("LOG")
      ->required();
  add_system(command, flags.system, flags.overrides);
  add_environment(command, flags);
  add_vetted_plugins(command, flags);
  add(command, "--jobs", flags.jobs, "N", "Simulations run at once. Default: one per core");
}

void add_budget(CLI::App& command, CalibrateFlags& flags) {
  add(command, "--budget", flags.budget, "MESSAGES",
      "The most messages to simulate at each step of the fit. Default: 1200000");
}

void add_fabric(CLI::App& command, EmuFlags& flags) {
  add(command, "--provider", flags.provider, "NAME",
      "Of libfabric. Default: shm on one host, else its first");
  add(command, "--interface", flags.interface, "NAMES",
      "The adapters or IP interfaces, one for each rail. Default: those of the fastest network");
  add(command, "--timeout", flags.timeout, "SECONDS",
      "For which a rank may be silent, or get nothing");
}

void add_launch(CLI::App& command, EmuFlags& flags) {
  add(command, "--ranks", flags.ranks, "N",
      "Processes to start here; not needed under mpirun or srun");
  add_fabric(command, flags);
  add(command, "--ranks-per-node", flags.ranks_per_node, "R",
      "Treats a local launch as nodes of R ranks");
  add(command, "--netns", flags.namespace_prefix, "PREFIX",
      "Puts local node n in the network namespace PREFIXn");
  add_system(command, flags.system, flags.overrides);
}

void add_program(CLI::App& command, ProgramFlags& flags) {
  add_rules(command, flags.algorithms, "Also takes a table from tune, or native for MPI's own. ");
  add_vetted_plugins(command, flags);
  add(command, "--record", flags.record, "FOLDER", "Writes an OTF2 trace there, for replay");
  command.footer("The program and its arguments come last, after --.");
}

}  // namespace

void add_sim(CLI::App& sim, SimFlags& flags) {
  flags.default_size = "8:1G";
  add_machine(sim, flags, "A count, a list such as 2,4,6, or a doubling range such as 2:64");
  add_job(sim, flags);
  add_placement(sim, flags);
  add(sim, "--transport", flags.transport, "NAMES",
      "rc, xrc, ud, dc, hybrid or auto, or a list. Default: the system's, rc");
  sim.add_flag("--cold", flags.cold, "The first call, with nothing connected or registered yet");
  add(sim, "--strided", flags.strided, "SIZE", "The data lies in separate blocks of this size");
  add_shortcuts(sim, flags);
  add_range(sim, flags.range);
  sim.add_flag("--explain", flags.explain,
               "Says why each call takes as long as it does, and what would help");
  add(sim, "--jobs", flags.jobs, "N", "Points simulated at once. Default: one per core");
}

void add_compare(CLI::App& compare, CompareFlags& flags) {
  add_logs(compare, flags);
  add(compare, "--fail-above", flags.fail_above, "PERCENT",
      "Exits with 1 if the median error of any range of sizes is higher");
  add_range(compare, flags.range);
  add_shortcuts(compare, flags);
  add_report(compare, flags.report);
  add_format(compare, flags.format);
}

void add_calibrate(CLI::App& calibrate, CalibrateFlags& flags) {
  add_logs(calibrate, flags);
  add_exact(calibrate, flags.exact);
  add(calibrate, "-o,--output", flags.output, "FILE", "The fitted system, which extends --system")
      ->required();
  add_budget(calibrate, flags);
}

void add_validate(CLI::App& validate, ValidateFlags& flags) {
  add(validate, "folder", flags.folder, "FOLDER", "As measure wrote it")->required();
  add_budget(validate, flags);
  add(validate, "--jobs", flags.jobs, "N", "Simulations run at once. Default: one per core");
}

void add_measure(CLI::App& measure, MeasureFlags& flags) {
  add(measure, "-o,--output", flags.output, "FOLDER", "For the measurements and the base system")
      ->required();
  add_launch(measure, flags);
  measure.get_option("--system")
      ->description("The preset that the base system extends. Default: hdr-cpu");
}

void add_emu(CLI::App& emu, EmuFlags& flags) {
  flags.default_size = "8:4M";
  add_launch(emu, flags);
  add_job(emu, flags);
  add(emu, "--memory", flags.memory, "NAME", "host (the default) or gpu");
  add(emu, "--gpu-path", flags.gpu_path, "NAME",
      "auto, or staged to go through host memory always");
  add(emu, "--seed", flags.seed, "N", "For the choice of experts");
  add(emu, "--warmup", flags.warmup, "N", "Untimed rounds at each size");
  add(emu, "--repeats", flags.repeats, "N",
      "Timed rounds. Default: what fits in 0.1 s, from 5 to 1000");
}

void add_replay(CLI::App& replay, ReplayFlags& flags) {
  add(replay, "trace", flags.trace, "PATH",
      "A recording in OTF2; GOAL; a Chakra trace's folder, prefix or file; a SimGrid trace or "
      "list; HPL.dat; or a "
      "workload in YAML")
      ->required();
  add_machine(replay, flags, "Default: as many as the ranks need");
  add_placement(replay, flags);
  add(replay, "--ranks", flags.ranks, "N", "That one rank's Chakra capture stands for");
  add(replay, "--groups", flags.groups, "FILE", "Chakra's process groups, as JSON");
  add_rules(replay, flags.algorithms);
  add_library(replay, flags);
  add(replay, "--flops", flags.flops, "RATE",
      "Of one rank, such as 50Gflop/s. Default: an SMPI trace's own, or else the system's");
  add(replay, "--eager-limit", flags.eager_limit, "SIZE",
      "A trace's sends up to this size never wait for their receive. Default: 65535");
  add(replay, "--progress", flags.progress, "NAME",
      "What moves messages on during computation: calls (the default for MPI programs in host "
      "memory) or thread");
  add(replay, "--bcast", flags.bcast, "NAME",
      "HPL: one of our algorithms, or auto, in place of BCAST");
  replay.add_flag("--non-blocking", flags.non_blocking,
                  "HPL: the panel's broadcast runs beside the update");
  add(replay, "--panel-flops", flags.panel_flops, "RATE",
      "HPL: while factoring a panel. Default: --flops");
  add(replay, "--transport", flags.transport, "NAME", "As for sim");
  replay.add_flag("--cold", flags.cold, "Nothing is connected or registered at the start");
  add_shortcuts(replay, flags);
  add(replay, "--jobs", flags.jobs, "N", "Simulations run at once. Default: one per core");
  add(replay, "--loggops", flags.loggops, "VALUES",
      "The LogGOPS model in place of a system: default, or such as "
      "L=2500,o=1500,g=1000,G=6,O=0,S=65535 (ns)");
  replay.add_flag("--emu", flags.emu, "Runs for real, with a process for each rank");
  add_fabric(replay, flags.live);
  add(replay, "--rows", flags.rows, "NAME", "One for each job, collective or rank");
  replay.add_flag("--explain", flags.explain,
                  "Says what the critical path consists of, and what would help");
  add_report(replay, flags.report);
  add_timeline(replay, flags.timeline);
  add_format(replay, flags.format);
}

void add_mpi(CLI::App& mpi, ProgramFlags& flags) {
  add_program(mpi, flags);
  add(mpi, "--mpi", flags.implementation, "NAME",
      "openmpi or mpich. Default: the program's, or else the launcher's");
  add_system(mpi, flags.system, flags.overrides);
  mpi.get_option("--system")->description("The machine that auto chooses for. Default: hdr-cpu");
}

void add_smpi(CLI::App& smpi, ProgramFlags& flags) {
  add_machine(smpi, flags, "The job's size");
  add_rank_placement(smpi, flags);
  add_program(smpi, flags);
  add(smpi, "--compute-scale", flags.compute_scale, "FACTOR",
      "Computation takes this many times its CPU time here; 0 leaves it out");
}

void add_export(CLI::App& command, ExportFlags& flags) {
  flags.default_size = "1M";
  add_machine(command, flags, "The job's size");
  add_call(command, flags);
  add_placement(command, flags);
  command.get_option("operation")->description("Such as allreduce");
  command.get_option("--size")->description("The largest buffer of one rank. Default: 1M");
  add(command, "-o,--output", flags.output, "FILE", "Default: standard output");
}

void add_tune(CLI::App& tune, TuneFlags& flags) {
  flags.default_size = "8:64M";
  add(tune, "operation", flags.operation, "NAMES",
      "Default: allreduce, bcast and allgather, with alltoall or, for NCCL, reduce_scatter");
  add(tune, "--emit", flags.target, "NAME",
      "openmpi for a rules file, nccl for the example tuner's CSV, or collsim for a table that "
      "--algorithm takes");
  add(tune, "-o,--output", flags.output, "FILE", "Where that goes")->required();
  add(tune, "--table", flags.table, "FILE",
      "Also writes the choices as collsim's table, to check them with emu");
  tune.add_flag(
      "--commutative", flags.commutative,
      "Lets Open MPI's rules reorder reductions, which is wrong for a non-commutative MPI_Op");
  add_machine(tune, flags, "A count, a list or a doubling range");
  add(tune, "--size", flags.size, "SIZES",
      "A list or a doubling range. Default: " + flags.default_size);
  add_library(tune, flags);
  add(tune, "--datatype", flags.datatype, "NAME", join(datatype_names()));
  add(tune, "--timing", flags.timing, "NAME", "slowest (the default), mean or queued");
  add_placement(tune, flags);
  add(tune, "--transport", flags.transport, "NAME", "As for sim");
  add_shortcuts(tune, flags);
  add(tune, "--jobs", flags.jobs, "N", "Simulations run at once. Default: one per core");
  add_report(tune, flags.report);
  add_format(tune, flags.format);
}

void add_sweep(CLI::App& sweep, SweepFlags& flags) {
  add(sweep, "study", flags.study, "STUDY.yaml",
      "The system keys, operations or workloads, algorithms, scales and seeds")
      ->required();
  add(sweep, "-o,--output", flags.output, "FILE", "Default: standard output");
  add_exact(sweep, flags.exact);
  add(sweep, "--state", flags.state, "FOLDER",
      "Keeps each finished point. Default: NAME.sweep, in the working directory");
  add(sweep, "--shard", flags.shard, "I/N",
      "Runs every Nth point. Default: from a Slurm job array, else all");
  sweep.add_flag("--merge", flags.merges,
                 "Runs nothing, and fails unless every point has been kept");
  add(sweep, "--jobs", flags.jobs, "N", "Points run at once. Default: one per core");
  add_report(sweep, flags.report);
  sweep
      .add_flag("--stored", flags.lists_stored,
                "Runs nothing, and prints what every build of collsim has kept in the folder")
      ->excludes("--output", "--report", "--shard", "--merge");
  add_format(sweep, flags.format);
}

void add_check(CLI::App& check, CheckFlags& flags) {
  add(check, "operation", flags.operation, "NAME", "Default: all");
  flags.algorithm = "all";
  add(check, "--algorithm", flags.algorithm, "NAME",
      "all, a name with or without parameters, or an MSCCL file");
  add_plugins(check, flags);
  add(check, "--ranks", flags.ranks, "COUNTS",
      "A list, or a range of which every count is checked. Default: 1:33");
  add_format(check, flags.format);
  add(check, "--jobs", flags.jobs, "N", "Checks run at once. Default: one per core");
}

void add_list(CLI::App& list, ListFlags& flags) {
  add(list, "what", flags.what, "NAME", "algorithms, systems or parameters");
  add_system(list, flags.system, flags.overrides);
  add_plugins(list, flags);
  add_format(list, flags.format);
}

void add_topo(CLI::App& topo, TopoFlags& flags) {
  add_machine(topo, flags, "The size of a generated fabric");
  add_placement(topo, flags);
  add(topo, "--route", flags.route, "RANK,RANK", "Shows the links from one rank to another");
  add(topo, "--format", flags.format, "NAME",
      "table, csv, json, dot for Graphviz, or simgrid for a platform file");
}

}  // namespace collsim::cli
