#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>

#include "algorithms/formats/counts_file.hpp"
#include "algorithms/formats/msccl.hpp"
#include "algorithms/formats/selection_table.hpp"
#include "algorithms/formats/tuned_rules_file.hpp"
#include "models/machine/machine.hpp"
#include "models/system/hostlist.hpp"
#include "models/system/system_file.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/run/loggops.hpp"
#include "sim/studies/study.hpp"
#include "sim/studies/sweep_store.hpp"
#include "traces/formats/chakra_files.hpp"
#include "traces/logs/log.hpp"
#include "traces/workloads/scenario.hpp"

namespace collsim::fuzz {
namespace {

// For formats that name other files. A slash may only follow a letter, as in Gb/s; and escapes,
// UTF-16 and gzip could hide one.
Input confined(const Input& input) {
  const std::string_view bytes = input.bytes;
  bool may_leave = bytes.find("..") != std::string_view::npos ||
                   bytes.find_first_of(std::string_view("\\\0\x1f", 3)) != std::string_view::npos;
  for (unsigned char before = ' '; const char each : bytes) {
    may_leave = may_leave || (each == '/' && std::isalpha(before) == 0);
    before = static_cast<unsigned char>(each);
  }
  if (may_leave) throw InputError("the input might name a file outside its folder.");
  return input;
}

// So that one parser's refusal does not keep the input from the next.
void try_each(const auto&... parse) {
  const auto attempt = [](const auto& one) {
    try {
      one();
    } catch (const InputError&) {
      return;
    }
  };
  (attempt(parse), ...);
}

void parse_units(const Input& input) {
  const std::string_view text = input.bytes;
  try_each([&] { parse_time(text); }, [&] { format_bandwidth(parse_bandwidth(text)); },
           [&] { parse_frequency(text); }, [&] { parse_flop_rate(text); },
           [&] { parse_fraction(text); }, [&] { plan::parse_sizes("--size", text); },
           [&] { plan::parse_counts("--nodes", text, max_ranks_in_job, plan::Steps::doubling); });
}

// Some values, such as a torus's sides, are read only once there is a job.
void start_job(const Cluster& cluster) { const Machine machine(cluster, {.nodes = 2}); }

void parse_system(const Input& input) {
  start_job(Cluster(load_system(confined(input).as_file("system.yaml"))));
}

// A --set on each line.
void parse_settings(const Input& input) {
  const Names lines = lines_of(confined(input).bytes);
  start_job(Cluster(load_system("hdr-cpu", {lines.begin(), lines.end()})));
}

void parse_library(const Input& input) { plan::parse_library(input.bytes); }

void import_as(const Input& input, const std::string& key, const std::string& name) {
  static const System preset = load_system("hdr-cpu");
  System system = preset;
  system.set(key, {input.as_file(name), "--set"});
  start_job(Cluster(std::move(system)));
}

// These tell a file's format by its contents, so the seeds choose which reader is reached.
void parse_fabric(const Input& input) { import_as(input, "fabric.import", "fabric"); }
void parse_node(const Input& input) { import_as(input, "node.import", "node"); }

void parse_placement(const Input& input) {
  static const Cluster cluster(load_system("hdr-cpu"));
  read_host_list(input.as_file("hosts"), cluster);
}

// A first line that starts with @ holds the hints.
void parse_log(const Input& input) {
  const std::size_t end = input.bytes.starts_with('@') ? input.bytes.find('\n') : 0;
  const std::string hints(end == 0 ? "nodes=1" : input.bytes.substr(1, end - 1));
  logs::read_log({"log", hints}, input.bytes.substr(std::min(end, input.bytes.size())));
}

void parse_counts_file(const Input& input) {
  const CountsFile counts(input.as_file("counts"));
  const auto apply = [&](Operation operation, std::optional<std::uint64_t> largest) {
    Job job{.operation = operation, .nodes = 3};
    counts.apply(job, largest);
  };
  try_each([&] { apply(Operation::alltoallv, 1000); },
           [&] { apply(Operation::allgatherv, std::nullopt); });
}

// Such as "allreduce/ring".
void parse_algorithm(const Input& input) {
  const std::size_t slash = input.bytes.find('/');
  const auto operation = static_cast<Operation>(
      parse_name(input.bytes.substr(0, slash), operation_names(), "an operation"));
  const Variant variant = builtin_algorithms().find(operation, input.bytes.substr(slash + 1));
  std::ignore = variant.name();
}

void open_as(const Input& input, const std::string& name) {
  Warnings warnings;
  // More operations would only slow the search.
  replay::ReadOptions reading{.flops = {1e9},
                              .tensor_flops = {1e12},
                              .default_ranks = 2,
                              .warnings = &warnings,
                              .max_operations = 1e4};
  replay::open_scenario(input.as_file(name), reading);
}

void parse_kept_points(const Input& input) {
  std::ignore = input.as_file("0-of-1.jsonl");
  std::ignore = studies::SweepStore(input.folder, "0-of-1").read();
}

struct NamedTarget {
  std::string_view name;
  Target run;
};

constexpr auto targets = std::to_array<NamedTarget>({
    {"units", parse_units},
    {"system", parse_system},
    {"set", parse_settings},
    {"library", parse_library},
    {"hostlist", [](const Input& input) { expand_hostlist(input.bytes); }},
    {"placement", parse_placement},
    {"ibnetdiscover", parse_fabric},
    {"slurm", parse_fabric},
    {"simgrid_platform",
     [](const Input& input) { import_as(input, "fabric.import", "fabric.xml"); }},
    {"graph", [](const Input& input) { import_as(input, "fabric.import", "fabric.yaml"); }},
    {"nccl_topology", parse_node},
    {"nvidia_smi", parse_node},
    {"hwloc", parse_node},
    {"log", parse_log},
    {"counts", parse_counts_file},
    {"msccl",
     [](const Input& input) {
       msccl::as_algorithm(msccl::read_program(input.as_file("msccl.xml")));
     }},
    {"rules", [](const Input& input) { read_tuned_rules(input.as_file("rules")); }},
    {"selection",
     [](const Input& input) {
       SelectionTable::read(input.as_file("table"), builtin_algorithms());
     }},
    {"algorithm", parse_algorithm},
    {"loggops", [](const Input& input) { sim::parse_loggops(input.bytes); }},
    {"goal", [](const Input& input) { open_as(input, "trace.goal"); }},
    {"chakra", [](const Input& input) { open_as(input, "trace.0.et"); }},
    {"groups", [](const Input& input) { replay::read_group_file(input.as_file("groups.json")); }},
    {"simgrid_trace", [](const Input& input) { open_as(confined(input), "trace.txt"); }},
    {"hpl", [](const Input& input) { open_as(input, "HPL.dat"); }},
    {"workload", [](const Input& input) { open_as(confined(input), "workload.yaml"); }},
    {"study",
     [](const Input& input) { studies::read_study(confined(input).as_file("study.yaml")); }},
    {"kept_points", parse_kept_points},
});

}  // namespace

std::string Input::as_file(const std::string& name) const {
  const std::filesystem::path path = folder / name;
  // Truncating instead makes some file systems wait for the disk.
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

Names target_names() {
  Names names;
  for (const NamedTarget& target : targets) names.push_back(target.name);
  return names;
}

Target target_named(std::string_view name) {
  return targets.at(parse_name(name, target_names(), "a target")).run;
}

}  // namespace collsim::fuzz
