// The warning that a key of --set has no effect.
#include <regex>

#include "sim/plan/plan.hpp"
#include "sim/plan/request_text.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

TEST(UnreadKeys, AreNamed) {
  const std::map<std::string, std::string> unread{
      {"sim barrier --system hdr-cpu",
       "nic.dc.initiators=4 nic.queue_pair.setup=1ms node.gpudirect=false fabric.sharp.latency=1us "
       "faults.recovery=1s gpu.launch_latency=1us library.nccl.channels=2 noise.period=2ms"},
      {"sim allreduce --system dgx-h100 --nodes 2 --library nccl --size 1M",
       "host.send_overhead=1us host.copy_bandwidth=1GB/s host.reduce_bandwidth=1GB/s "
       "host.shared_memory.latency=1us nic.fragment=1KiB nic.eager_limit=1KiB nic.stripes=2 "
       "nic.read_bandwidth=1GB/s gpu.staging_latency=1us gpu.memcpy.latency=1us"},
      {"sim allreduce --system dgx-h100 --nodes 1 --size 1M",
       "fabric.link.bandwidth=EDR faults.slowed=node0=50% nic.latency=1us gpu.proxy_latency=1us"},
      {"sim allreduce --system dgx-h100 --nodes 2 --size 1M --memory host --library openmpi",
       "node.nvlink.bandwidth=1GB/s node.nvlink.latency=1us library.openmpi.segment=1KiB"},
      {"sim barrier --system gb200-nvl72 --nodes 4", "node.gpudirect=false"},
      {"replay halo.yaml --system hdr-cpu", "nic.ud.window=4 fabric.sharp.latency=1us"}};
  for (const auto& [job, changes] : unread) {
    std::string command = job;
    Words warnings;
    for (const std::string_view change : words_of(changes)) {
      command += fmt::format(" --set {}", change);
      warnings.push_back(fmt::format("{} has no effect", split(change, '=').front()));
    }
    EXPECT_THAT(run(command, "echo 'halo: {grid: 2, cells: 8}' > halo.yaml").err, says(warnings));
  }
}

TEST(UnreadKeys, DoNotIncludeAnOffloadWhoseAbsenceChangesTheChoice) {
  for (const auto& [job, change] : std::map<std::string, std::string>{
           {"allreduce --system dgx-h100 --nodes 1 --library nccl --size 1G",
            "node.nvlink.nvls.enabled=false"},
           {"allreduce --system hdr-cpu --nodes 8 --library mvapich --size 8",
            "fabric.sharp.enabled=false"},
           {"bcast --system hdr-cpu --nodes 8 --library mvapich --size 8",
            "fabric.multicast.enabled=false"}}) {
    const Outcome changed = run(fmt::format("sim {} --set {} --format json", job, change));
    EXPECT_NE(results_of(changed).at(0).at("algorithm"),
              results("sim " + job).at(0).at("algorithm"));
    EXPECT_EQ(changed.err, "");
  }
}

// The other truth value, or a figure twice or half as large; "" for any other kind of value.
std::string changed_value(const std::string& value) {
  if (value == "true" || value == "false") return value == "true" ? "false" : "true";
  static const std::regex figure("([0-9.]+)([A-Za-z/%]*)");
  std::smatch parts;
  if (!std::regex_match(value, parts, figure)) return "";
  const double number = std::stod(parts[1]);
  return fmt::format("{:g}{}", number == 0 ? 1 : number * (parts[2] == "%" ? 0.5 : 2),
                     parts.str(2));
}

struct KeyOutcome {
  std::tuple<double, Bytes, std::string> result;
  bool is_called_unread = false;
};

KeyOutcome outcome_with(plan::CollectiveRequest request, const std::string& change) {
  if (!change.empty()) request.system.overrides.push_back(change);
  KeyOutcome outcome;
  const Diagnostics diagnostics{[&](const std::string& warning) {
    outcome.is_called_unread |=
        warning.find(change.substr(0, change.find('=')) + " has no effect") != std::string::npos;
  }};
  plan::Plan planned = plan::make_plan(request, diagnostics);
  plan::run(
      planned,
      [&](std::size_t index, const sim::Prediction& prediction) {
        outcome.result = {prediction.seconds, prediction.usage.connection_bytes,
                          planned.points[index].variant.name()};
      },
      diagnostics);
  return outcome;
}

TEST(UnreadKeys, NeverIncludeOneThatChangesTheResult) {
  int named = 0;
  for (const std::string job :
       {"allreduce dgx-h100 1 nccl 64M", "allreduce dgx-a100 2 nccl 64K",
        "bcast dgx-1v 2 openmpi 4K", "allgather gb200-nvl72 2 - 1M",
        "allreduce hdr-cpu 24 mvapich 8", "alltoall edr-cpu 3 openmpi 2M"}) {
    const Names words = words_of(job);
    plan::CollectiveRequest request{
        .system = {std::string(words[1])},
        .job = {{plan::parse_count("nodes", words[2], 1, 24)}},
        .calls = {plan::parse_operations(words[0]), plan::parse_sizes("size", words[4])},
        .options = {.is_cold = words[0] == "alltoall"}};
    if (words[3] != "-") request.system.library = plan::parse_library(words[3]);
    const KeyOutcome before = outcome_with(request, "");
    for (const json& key : results(fmt::format("list parameters --system {}", words[1]))) {
      const std::string value = changed_value(key.at("value"));
      if (value.empty()) continue;
      const std::string change = key.at("key").get<std::string>() + "=" + value;
      try {
        const KeyOutcome after = outcome_with(request, change);
        EXPECT_TRUE(!after.is_called_unread || after.result == before.result)
            << job << ": " << change;
        named += after.is_called_unread ? 1 : 0;
      } catch (const InputError&) {
        continue;  // past the key's limits
      }
    }
  }
  EXPECT_GT(named, 6 * 40);
}

}  // namespace
}  // namespace collsim::test
