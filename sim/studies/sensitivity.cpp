// Which one change to the system would help most.
#include <cmath>

#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/shapes/radix.hpp"
#include "sim/plan/replay_explanation.hpp"
#include "sim/run/parallel_map.hpp"
#include "sim/studies/explanation.hpp"

namespace collsim::studies {
namespace {

struct WhatIf {
  std::string_view keys;
  std::vector<Cause> causes;  // the parts of the critical path that these keys could shorten
};

const std::vector<WhatIf>& what_ifs() {
  using enum Cause;
  static const std::vector<WhatIf> all{
      {"host.send_overhead host.recv_overhead host.rendezvous_overhead host.shared_memory.overhead "
       "gpu.launch_latency "
       "gpu.queued_launch_latency gpu.message_overhead gpu.channel.setup",
       {software}},
      {"fabric.link.latency fabric.switch_latency fabric.sharp.latency nic.latency "
       "node.socket_link.latency "
       "node.pcie.latency node.nvlink.latency "
       "host.shared_memory.latency gpu.sync_latency gpu.proxy_latency",
       {latency}},
      {"fabric.link.bandwidth node.pcie.bandwidth node.pcie.root.read_bandwidth "
       "node.socket_link.bandwidth node.nvlink.bandwidth",
       {serialisation, contention}},
      {"nic.roce.queue_pairs nic.message_rate nic.context_cache.entries nic.dc.initiators "
       "node.memory_bandwidth",
       {contention}},
      {"host.copy_bandwidth host.shared_memory.bandwidth", {copies}},
      {"gpu.channel.bandwidth", {copies, serialisation}},
      {"host.uncached_bandwidth gpu.memory_bandwidth", {copies, reduction}},
      {"host.reduce_bandwidth", {reduction}}};
  return all;
}

// These return the value that is twice as good, as --set takes it, or "" if there is none.
std::string twice_as_good(Time time) {
  return time == Time{} ? "" : fmt::format("{:g}ns", to_seconds(time) * 1e9 / 2);
}
std::string twice_as_good(Bandwidth rate) {
  return rate.unlimited() ? "" : fmt::format("{:g}GB/s", 2 * rate.bytes_per_second / 1e9);
}
std::string twice_as_good(Frequency rate) {
  return rate.period() == Time{} ? "" : fmt::format("{:g}M/s", 2 * rate.per_second / 1e6);
}
std::string twice_as_good(int count) { return std::to_string(2 * std::int64_t{count}); }
std::string twice_as_good(const auto& /*other*/) { return {}; }

// Keys and their values, to be set together.
using Setting = std::vector<std::pair<std::string_view, std::string>>;

// A routing that the fabric lacks is refused later, as an invalid system.
void add_other_fabrics(const Machine& machine, std::vector<Setting>& settings) {
  const System& system = machine.cluster().system();
  for (const char* routing : {"auto", "adaptive", "ecmp", "valiant"}) {
    if (system.get(param::routing) != routing) settings.push_back({{param::routing.key, routing}});
  }
  if (machine.is_lossless()) settings.push_back({{param::congestion.key, "fair"}});
  const Radix radix(system);
  if (radix.taper() > 1 && !radix.is_given(param::uplinks_per_leaf)) {
    settings.push_back({{param::taper.key, fmt::format("{:g}", std::max(1.0, radix.taper() / 2))}});
    return;
  }
  const bool by_rail =
      system.get(param::rail_optimized) && system.get(param::topology) == "fat_tree";
  const unsigned uplinks =
      radix.leaf(by_rail ? 1 : static_cast<unsigned>(machine.cluster().rails())).uplinks;
  settings.push_back({{param::uplinks_per_leaf.key, std::to_string(2 * uplinks)}});
}

// More adapters help a rank that already has one to itself only if it stripes over them.
void add_more_rails(const sim::Point& point, std::vector<Setting>& settings) {
  const Machine& machine = *point.machine;
  const bool by_kernel = point.job.memory == Memory::gpu && !point.library_traits.is_mpi;
  const Setting::value_type stripes{
      by_kernel ? param::gpu_stripes.key : param::stripes.key,
      twice_as_good(by_kernel ? machine.gpu_stripes() : machine.stripes())};
  const int rails = machine.cluster().rails();
  const int ranks = point.job.ranks_per_node;
  if (rails >= 2 * ranks) settings.push_back({stripes});
  Setting more{{param::nics.key, twice_as_good(rails)}};
  if (rails >= ranks) more.push_back(stripes);
  settings.push_back(more);
}

void add_twice_as_good(const System& system, std::string_view key, std::vector<Setting>& settings) {
  const std::string value = std::visit(
      [&](const auto* each) { return twice_as_good(system.get(*each)); }, *find_param(key));
  if (!value.empty()) settings.push_back({{key, value}});
}

void add_faults_removed(const System& system, std::vector<Setting>& settings) {
  for (const std::string_view key :
       words_of("faults.slowed faults.failed faults.slow_ranks faults.late_ranks background.load "
                "noise.duration noise.jitter")) {
    const std::string_view usual =
        std::visit([](const auto* each) { return each->default_value; }, *find_param(key));
    if (is_any_set(system, {*find_param(key)})) settings.push_back({{key, std::string(usual)}});
  }
}

std::vector<Setting> settings_to_try(const sim::Point& point, const Explanation& explanation) {
  constexpr double min_share = 0.03;
  const System& system = point.machine->cluster().system();
  const auto matters = [&](const std::vector<Cause>& causes) {
    double seconds = 0;
    for (const Cause cause : causes) seconds += explanation.causes[static_cast<std::size_t>(cause)];
    return seconds > min_share * explanation.seconds;
  };
  std::vector<Setting> settings;
  for (const WhatIf& what_if : what_ifs()) {
    for (const std::string_view key : matters(what_if.causes) ? words_of(what_if.keys) : Names{}) {
      if (point.job.memory == Memory::host &&
          (key.starts_with("gpu.") || key.starts_with("node.nvlink")))
        continue;
      add_twice_as_good(system, key, settings);
    }
  }
  if (point.job.nodes > 1 && matters({Cause::serialisation, Cause::contention})) {
    add_other_fabrics(*point.machine, settings);
    add_more_rails(point, settings);
  }
  add_faults_removed(system, settings);
  return settings;
}

// A replay costs far more than a call, so fewer changes are tried.
std::vector<Setting> settings_to_try(const Machine& machine, Memory memory, bool communicates) {
  const System& system = machine.cluster().system();
  std::vector<Setting> settings;
  add_faults_removed(system, settings);
  if (!communicates) return settings;
  if (memory == Memory::gpu) add_twice_as_good(system, "node.nvlink.bandwidth", settings);
  if (machine.nodes().size() == 1) return settings;
  for (const std::string_view key : {"fabric.link.bandwidth", "nic.latency"})
    add_twice_as_good(system, key, settings);
  std::vector<Setting> fabrics;
  add_other_fabrics(machine, fabrics);
  std::ranges::copy_if(fabrics, std::back_inserter(settings), [](const Setting& setting) {
    return setting.front().first != param::routing.key || setting.front().second == "adaptive";
  });
  return settings;
}

// Runs `seconds_with` for each setting, and keeps those that help, the best first.
std::vector<Explanation::Improvement> rank_settings(const std::vector<Setting>& settings,
                                                    const auto& seconds_with, double seconds,
                                                    int workers) {
  constexpr double min_gain = 0.005;
  std::vector<Explanation::Improvement> improvements;
  const auto work = [&](std::size_t index, sim::ProgressCounter& /*progress*/) {
    return seconds_with(settings[index]);
  };
  const auto on_result = [&](std::size_t index, double changed) {
    if (changed >= seconds * (1 - min_gain)) return;
    std::string text;
    for (const auto& [key, value] : settings[index])
      text += fmt::format("{}{}={}", text.empty() ? "" : " --set ", key, value);
    improvements.push_back({text, changed});
  };
  sim::parallel_map<double>({settings.size(), workers, work, on_result});
  std::ranges::stable_sort(improvements, {}, &Explanation::Improvement::seconds);
  return improvements;
}

// The point's time on the changed system, with the same algorithm. Infinite if that system is
// invalid.
double seconds_with(sim::Point point, const Setting& setting) {
  try {
    System system = point.machine->cluster().system();
    for (const auto& [key, value] : setting)
      system.set(key, {value, std::string(System::command_line), INT32_MAX});
    const Cluster cluster(std::move(system));
    const Machine machine(cluster, point.machine->shape());
    point.machine = &machine;
    return sim::predict_in_process(point).seconds;
  } catch (const InputError&) {
    return HUGE_VAL;
  }
}

// The same for a replay: the time of its slowest job.
double seconds_with(plan::ReplayRequest request, const Setting& setting) {
  request.workers = sim::in_process;
  request.finds_critical_path = request.keeps_spans = request.counts_link_bytes = false;
  if (request.options.method.solver == sim::Solver::simgrid)
    request.options.method.solver = sim::Solver::fast;
  for (const auto& [key, value] : setting)
    request.system.overrides.push_back(fmt::format("{}={}", key, value));
  double seconds = HUGE_VAL;
  try {
    plan::run_replay(
        request,
        [&](const plan::ReplayResults& results) { seconds = to_seconds(results.finish()); }, {});
  } catch (const InputError&) {
    return HUGE_VAL;
  }
  return seconds;
}

}  // namespace

std::vector<Explanation::Improvement> find_improvements(sim::Point point,
                                                        const Explanation& explanation,
                                                        double seconds, int workers) {
  if (point.solver == sim::Solver::simgrid) point.solver = sim::Solver::fast;
  return rank_settings(
      settings_to_try(point, explanation),
      [&](const Setting& setting) { return seconds_with(point, setting); }, seconds, workers);
}

std::vector<Explanation::Improvement> find_improvements(const plan::ReplayRequest& request,
                                                        const plan::ReplayResults& results) {
  constexpr double min_share = 0.01;
  constexpr Bytes memory_per_replay = Bytes{512} << 20;
  const bool communicates = std::ranges::any_of(results.jobs, [](const plan::ReplayedJob& job) {
    const plan::ReplayPath path = plan::critical_path_of(job.outcome);
    return path.communication() > min_share * path.seconds;
  });
  return rank_settings(
      settings_to_try(*results.jobs.front().machine, results.memory, communicates),
      [&](const Setting& setting) { return seconds_with(request, setting); },
      to_seconds(results.finish()), sim::resolve_workers(request.workers, memory_per_replay));
}

}  // namespace collsim::studies
