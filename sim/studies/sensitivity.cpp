// Which one change to the system would help most.
#include <cmath>

#include "models/base/errors.hpp"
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
      {"fabric.uplinks_per_leaf nic.message_rate nic.context_cache.entries nic.dc.initiators "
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

using Setting = std::pair<std::string, std::string>;

std::vector<Setting> settings_to_try(const sim::Point& point, const Explanation& explanation) {
  constexpr double min_share = 0.03;
  const System& system = point.machine->cluster().system();
  std::vector<Setting> settings;
  for (const WhatIf& what_if : what_ifs()) {
    double seconds = 0;
    for (const Cause cause : what_if.causes)
      seconds += explanation.causes[static_cast<std::size_t>(cause)];
    for (const std::string_view key :
         seconds > min_share * explanation.seconds ? words_of(what_if.keys) : Names{}) {
      if (point.job.memory == Memory::host &&
          (key.starts_with("gpu.") || key.starts_with("node.nvlink")))
        continue;
      const std::string value = std::visit(
          [&](const auto* each) { return twice_as_good(system.get(*each)); }, *find_param(key));
      if (!value.empty()) settings.emplace_back(key, value);
    }
  }
  for (const std::string_view key :
       words_of("faults.slowed faults.failed faults.slow_ranks faults.late_ranks background.load "
                "noise.duration noise.jitter")) {
    const std::string_view usual =
        std::visit([](const auto* each) { return each->default_value; }, *find_param(key));
    if (const System::Entry* entry = system.find(key); entry != nullptr && entry->text != usual)
      settings.emplace_back(key, usual);
  }
  return settings;
}

// The point's time on the changed system, with the same algorithm. Infinite if that system is
// invalid.
double seconds_with(sim::Point point, const Setting& setting) {
  try {
    System system = point.machine->cluster().system();
    system.set(setting.first, {setting.second, std::string(System::command_line), INT32_MAX});
    const Cluster cluster(std::move(system));
    const Machine machine(cluster, point.machine->shape());
    point.machine = &machine;
    return sim::predict_in_process(point).seconds;
  } catch (const InputError&) {
    return HUGE_VAL;
  }
}

}  // namespace

std::vector<Explanation::Improvement> find_improvements(sim::Point point,
                                                        const Explanation& explanation,
                                                        double seconds, int workers) {
  constexpr double min_gain = 0.005;
  if (point.solver == sim::Solver::simgrid) point.solver = sim::Solver::fast;
  const std::vector<Setting> settings = settings_to_try(point, explanation);
  std::vector<Explanation::Improvement> improvements;
  const auto work = [&](std::size_t index, sim::ProgressCounter& /*progress*/) {
    return seconds_with(point, settings[index]);
  };
  const auto on_result = [&](std::size_t index, double changed) {
    if (changed < seconds * (1 - min_gain))
      improvements.push_back({settings[index].first + "=" + settings[index].second, changed});
  };
  sim::parallel_map<double>({settings.size(), workers, work, on_result});
  std::ranges::stable_sort(improvements, {}, &Explanation::Improvement::seconds);
  return improvements;
}

}  // namespace collsim::studies
