#include <fmt/core.h>

#include "models/fabric/params.hpp"
#include "models/machine/adapter_params.hpp"
#include "models/machine/params.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"
#include "sim/plan/emulation_suite.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

std::size_t fitted_values_in(std::string_view yaml) {
  return static_cast<std::size_t>(std::ranges::count_if(lines_of(yaml), [](std::string_view line) {
    return line.find("# fitted:") != std::string_view::npos;
  }));
}

class Calibrate : public testing::Test {
 protected:
  // Makes a log of each `sim` request on the true system, and fits the base to them.
  System fit(const std::string& base, const std::string& truth, const Words& requests,
             const std::string& spoil = "cat", const std::string& flags = {}) {
    std::string script = "cd " + folder.path().string();
    for (std::size_t index = 0; index < requests.size(); ++index)
      script += fmt::format(" && collsim sim {} --system {} {} --format csv | {} >{}.csv",
                            requests[index], base, truth, spoil, index);
    const Outcome outcome =
        shell(script + fmt::format(" && collsim calibrate *.csv --system {} -o fitted.yaml {}",
                                   base, flags));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    yaml = read_file(folder.path() / "fitted.yaml");
    warnings = outcome.err;
    return load_system(folder.path() / "fitted.yaml");
  }
  TempDir folder;
  std::string yaml;
  std::string warnings;
};

TEST_F(Calibrate, RecoversTheHostsParametersDespiteOutliers) {
  const System system = fit(
      "hdr-cpu",
      "--set nic.latency=900ns --set fabric.link.bandwidth=120Gb/s --set "
      "host.reduce_bandwidth=3GB/s --set nic.eager_limit=16KiB",
      {"pingpong --size 8:4M", "allreduce --algorithm recursive_doubling --nodes 4,32 --size 8:1M"},
      "awk -F, -v OFS=, 'NR % 9 == 0 { $9 *= 5 } 1'");
  EXPECT_NEAR(to_seconds(system.get(param::nic_latency)), 900e-9, 20e-9) << yaml;
  EXPECT_NEAR(system.get(param::link_bandwidth).bytes_per_second, 15e9, 0.3e9);
  EXPECT_NEAR(system.get(param::reduce_bandwidth).bytes_per_second, 3e9, 0.06e9);
  EXPECT_EQ(system.get(param::eager_limit), 16U << 10);
  EXPECT_EQ(fitted_values_in(yaml), 4U) << yaml;
  EXPECT_THAT(yaml, says({"extends: hdr-cpu", "was 130ns; from", ".csv"}));
  EXPECT_THAT(yaml.substr(yaml.find("# Undetermined")), says({"nic.ud.packet_overhead"}));
}

// Only a slower reduction explains the larger jobs, but the runs on one node contradict it.
TEST_F(Calibrate, KeepsTheNodeThatRunsOnOneNodeConfirm) {
  const std::string job =
      "allreduce --algorithm recursive_doubling --ranks-per-node 2 --size 64K:1M";
  const std::string slower = " --set host.reduce_bandwidth=1GB/s";
  fit("hdr-cpu", "", {job + " --nodes 1", job + " --nodes 2:16" + slower});
  const Outcome one_node =
      shell(fmt::format("cd {} && collsim compare --system fitted.yaml 0.csv --fail-above 5",
                        folder.path().string()));
  EXPECT_EQ(one_node.status, 0) << one_node.out << yaml;
}

// The measurements are the suite's runs, as a cluster with other values would time them.
TEST_F(Calibrate, TellsTheParametersApartOnTheSuiteOfMeasure) {
  std::string rows = "operation,library,algorithm,nodes,ranks,memory,timing,bytes,time_us\n";
  for (const emu::BenchmarkCase& each :
       plan::calibration_suite({.layout = {4, 4}, .sockets = std::vector<int>(16)})) {
    rows += fmt::format("{},,{},{},{},host,queued,{},1\n", name_of(each.job.operation),
                        each.variant.algorithm->name, each.job.nodes, each.job.ranks(),
                        each.job.bytes());
  }
  folder.write("suite.csv", rows);
  folder.write("base.yaml", "extends: hdr-cpu\n");
  const Outcome outcome = shell(
      "cd " + folder.path().string() +
      " && collsim compare suite.csv --system base.yaml --format csv --set "
      "fabric.link.bandwidth=70Gb/s "
      "--set nic.latency=700ns --set host.send_overhead=400ns --set host.reduce_bandwidth=5GB/s "
      "--set host.shared_memory.latency=600ns | sed '1s/predicted_us/time_us/' >measurements.csv "
      "&& "
      "collsim validate . --budget 100000");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  yaml = read_file(folder.path() / "fitted.yaml");
  const System system = load_system(folder.path() / "fitted.yaml");
  EXPECT_NEAR(system.get(param::link_bandwidth).bytes_per_second, 8.75e9, 0.4e9) << yaml;
  EXPECT_NEAR(to_seconds(system.get(param::nic_latency)), 700e-9, 70e-9);
  EXPECT_NEAR(to_seconds(system.get(param::send_overhead)), 400e-9, 40e-9);
  EXPECT_NEAR(system.get(param::reduce_bandwidth).bytes_per_second, 5e9, 0.5e9);
  EXPECT_NEAR(to_seconds(system.get(param::shared_memory_latency)), 600e-9, 60e-9);
}

TEST_F(Calibrate, RecoversAGpusParameters) {
  const System system =
      fit("dgx-a100",
          "--set gpu.launch_latency=15us --set gpu.proxy_latency=11us --set "
          "gpu.channel.bandwidth=14GB/s",
          {"allreduce --library nccl --nodes 1,2 --ranks-per-node 2 --size 8:32M"});
  EXPECT_NEAR(to_seconds(system.get(param::launch_latency)), 15e-6, 0.3e-6) << yaml;
  EXPECT_NEAR(to_seconds(system.get(param::proxy_latency)), 11e-6, 0.2e-6);
  EXPECT_NEAR(system.get(param::channel_bandwidth).bytes_per_second, 14e9, 0.3e9);
  EXPECT_EQ(fitted_values_in(yaml), 3U) << yaml;
}

TEST_F(Calibrate, FindsCablesFasterThanTheBaseSays) {
  const System system =
      fit("ideal", "--set fabric.link.bandwidth=400Gb/s --set fabric.link.latency=2500ns",
          {"pingpong --nodes 2 --size 8:64M"});
  EXPECT_NEAR(system.get(param::link_bandwidth).bytes_per_second, 50e9, 0.5e9) << yaml;
  EXPECT_NEAR(to_seconds(system.get(param::link_latency)), 2.5e-6, 0.03e-6);
  EXPECT_THAT(yaml, says({"nic.latency (like fabric.link.latency)"}));
}

TEST_F(Calibrate, BlamesALargeChangeOnItsCauseAlone) {
  const System system = fit(
      "hdr-cpu", "--set fabric.link.bandwidth=50Gb/s",
      {"pingpong,bandwidth --size 8:4M", "allreduce --nodes 2,4 --ranks-per-node 2 --size 8:4M"});
  EXPECT_NEAR(system.get(param::link_bandwidth).bytes_per_second, 6.25e9, 0.06e9);
  EXPECT_EQ(fitted_values_in(yaml), 1U) << yaml;
}

TEST_F(Calibrate, KeepsWhatSetFixesAndTheLogsNcclVersion) {
  folder.write("nccl.txt",
               "# nccl-tests version 2.17.6 nccl-library=21803\n# Collective test starting: "
               "all_reduce_perf\n"
               "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
               "1024 256 float sum -1 50.00 0.02 0.02 0 50.00 0.02 0.02 0\n# Out of bounds values "
               ": 0 OK\n# Avg bus bandwidth : 0.02\n");
  const Outcome outcome =
      run("calibrate --system dgx-a100 --set gpu.queued_launch_latency=2us -o out.yaml " +
          (folder.path() / "nccl.txt@nodes=1,ranks=2").string());
  EXPECT_THAT(outcome.out,
              says({"gpu.queued_launch_latency: 2us\n", "library.nccl.version: 2.18\n"}));
  EXPECT_THAT(outcome.err, says({"only 1 point"}));
}

TEST_F(Calibrate, ChangesNothingThatIsRight) {
  fit("edr-cpu", "", {"pingpong,bandwidth --size 8:1M"});
  EXPECT_EQ(fitted_values_in(yaml), 0U) << yaml;
}

TEST_F(Calibrate, ChoosesAndRecordsAnUnnamedMpi) {
  fit("edr-cpu", "", {"allreduce --library mpich --nodes 8 --size 8:1M --timing mean"},
      "sed 's/,mpich,[a-z_]*,/,mpi,auto,/'");
  EXPECT_THAT(yaml, says({"library.mpi.name: mpich"}));
}

// The budget leaves out the only log in which the threshold matters.
TEST_F(Calibrate, FindsAThresholdThatOnlyCostlyPointsShow) {
  fit("edr-cpu", "--library mvapich --ranks-per-node 8 --set library.mpi.two_level_block=2KiB",
      {"allgather,allreduce --nodes 2 --size 64:4K", "allreduce --nodes 2 --size 8K:1M",
       "allgather --nodes 16 --size 128K,256K"},
      "sed 's/,mvapich,[^,]*,/,mpi,auto,/'", "--budget 8000");
  EXPECT_THAT(yaml, says({"library.mpi.name: mvapich", "library.mpi.two_level_block: 2KiB"}));
  EXPECT_EQ(fitted_values_in(yaml), 2U) << yaml;
}

// Each point has more messages than the budget, but shortcuts leave most of them out.
TEST_F(Calibrate, FitsPointsThatOnlyShortcutsMakeCheap) {
  const System system =
      fit("hdr-cpu", "--set fabric.link.bandwidth=100Gb/s",
          {"allgather --algorithm ring --nodes 400 --size 400M:3200M"}, "cat", "--budget 100000");
  EXPECT_NEAR(system.get(param::link_bandwidth).bytes_per_second, 12.5e9, 0.3e9) << yaml;
}

TEST_F(Calibrate, WarnsIfTheBudgetLeavesTooFewPoints) {
  fit("hdr-cpu", "--set nic.latency=900ns", {"allreduce --algorithm ring --nodes 8 --size 8:1M"},
      "cat", "--budget 1000");
  EXPECT_THAT(warnings, says({"rests on only", "Raise --budget"}));
}

TEST_F(Calibrate, WritesAFileThatStandsAloneWhateverTheJobs) {
  folder.write("base: #1.yaml", "extends: edr-cpu\n");
  const Outcome outcome = shell("cd " + folder.path().string() + R"( && mkdir out &&
      collsim sim pingpong --system edr-cpu --set nic.latency=1us --size 8:64K --format csv >log.csv &&
      for jobs in 1 3; do
        collsim calibrate log.csv --system 'base: #1.yaml' --set node.nics=2 --jobs $jobs -o out/$jobs.yaml >/dev/null
      done && cmp out/1.yaml out/3.yaml && cd / && collsim topo --format json --system $OLDPWD/out/1.yaml)");
  EXPECT_EQ(results_of(outcome).at(0).at("nics_per_node"), 2);
}

TEST_F(Calibrate, LosesNothing) {
  const std::string base = folder.write("base.yaml", "extends: ideal\n");
  const std::string fit = read_file(fixture("released/fitted.yaml"));
  const std::string old = folder.write("old.yaml", fit);
  const std::string title = "# OSU MPI Latency Test v5.7\n# Size Latency (us)\n";
  const std::string good = folder.write("good.txt", title + "8 2.0\n");
  const std::string empty = folder.write("empty.txt", title);
  for (const auto& [log, output, cause] : {std::tuple(good, base, "reads"),
                                           {good, good, "reads"},
                                           {good, "no/such/folder.yaml", "cannot write"},
                                           {empty, old, "empty.txt"}}) {
    const Outcome outcome =
        run(fmt::format("calibrate {}@nodes=2 --system {} -o {}", log, base, output));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says({cause}));
  }
  EXPECT_EQ(read_file(old), fit);
  EXPECT_EQ(read_file(base), "extends: ideal\n");
}

TEST(Sites, HaveFewFittedValuesAndScale) {
  int sites = 0;
  for (const Preset& preset : presets()) {
    if (!preset.yaml.starts_with("# Written by collsim calibrate")) continue;
    ++sites;
    EXPECT_LE(fitted_values_in(preset.yaml), 20U) << preset.name;
    const Outcome outcome = run(
        fmt::format("sim allreduce --system {} --nodes 2,256 --size 8 --format json", preset.name));
    EXPECT_EQ(outcome.err, "");
    const json rows = results_of(outcome);
    EXPECT_GT(rows.at(1).at("time_us"), rows.at(0).at("time_us")) << preset.name;
  }
  EXPECT_EQ(sites, 15);
}

}  // namespace
}  // namespace collsim::test
