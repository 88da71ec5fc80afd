// How sure a prediction is: --range, the fits that calibrate keeps, and compare's verdict.
#include <fmt/core.h>

#include <cmath>

#include "models/system/range_params.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

TEST(Range, DefaultsToTheRecordOfUnfittedSystems) {
  const std::string page = read_file(fixture("../../docs/validation.md"));
  for (const Param<List>* scatter :
       {&param::host_small_scatter, &param::host_middle_scatter, &param::host_large_scatter,
        &param::gpu_small_scatter, &param::gpu_middle_scatter, &param::gpu_large_scatter}) {
    const Names ends = split(scatter->default_value, ',');
    EXPECT_THAT(page, testing::ContainsRegex(fmt::format("`{}` . [0-9]+ . {} . {} ", scatter->key,
                                                         trim(ends.at(0)), trim(ends.at(1)))));
  }
}

TEST(Range, AddsItsDoubtsInQuadrature) {
  const json rows = results(
      "sim allreduce --system ideal --algorithm ring --size 1K --nodes 4,16 --range "
      "--set range.host.small=0.8,1.5 --set range.nodes=4");
  const auto ratio = [&](std::size_t row, const char* end) {
    return rows.at(row).at(end).get<double>() / rows.at(row).at("time_us").get<double>();
  };
  EXPECT_NEAR(ratio(0, "low_us"), 0.8, 1e-6);
  EXPECT_NEAR(ratio(0, "high_us"), 1.5, 1e-6);
  // Two doublings of the nodes, of 8% each.
  EXPECT_NEAR(ratio(1, "high_us"), std::exp(std::hypot(std::log(1.5), 0.08, 0.08)), 1e-6);
}

TEST(Range, WarnsOfANetworkThatWasNotMeasured) {
  const std::string request =
      "sim allreduce --system hdr-cpu --size 8 --range --set range.nodes=1 --ranks-per-node 2 "
      "--nodes ";
  EXPECT_THAT(run(request + "2").err, says({"fitted on one node"}));
  EXPECT_EQ(run(request + "1").err, "");
}

TEST(Range, RefusesAScatterThatLeavesOutThePrediction) {
  const Outcome outcome = run("sim barrier --system ideal --range --set range.host.small=1.1,1.5");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"range.host.small", "either side of 1"}));
}

// Logs from the nodes of one leaf of hdr-cpu, which has a fault.
class FaultyCluster : public testing::Test {
 protected:
  void measure(const std::string& keys) {
    fault = keys;
    log = folder.write("log.csv", run("sim allreduce,pingpong --system hdr-cpu --library openmpi "
                                      "--nodes 2,8 --size 8:16M --format csv " +
                                      fault)
                                      .out);
  }
  [[nodiscard]] Outcome calibrate() const {
    return run(fmt::format("calibrate {} --system hdr-cpu -o {}", log, fitted));
  }
  [[nodiscard]] std::string verdict() const {
    const std::string table = run("compare --system hdr-cpu " + log).out;
    return table.substr(table.find("Verdict"));
  }
  void expect_truth_in_range() const {
    const std::string job =
        "sim allreduce --library openmpi --nodes 512 --size 8,64K,16M --system ";
    const json truth = results(job + "hdr-cpu " + fault);
    const json predicted = results(job + fitted + " --range");
    for (std::size_t row = 0; row < truth.size(); ++row) {
      EXPECT_LE(predicted.at(row).at("low_us"), truth.at(row).at("time_us")) << row;
      EXPECT_GE(predicted.at(row).at("high_us"), truth.at(row).at("time_us")) << row;
    }
  }

  TempDir folder;
  std::string fitted = folder.path() / "fitted.yaml";
  std::string fault;
  std::string log;
};

TEST_F(FaultyCluster, WithSlowSwitchesHasTheTruthInItsRange) {
  measure("--set fabric.switch_latency=1us");
  const Outcome outcome = calibrate();
  expect_truth_in_range();
  EXPECT_THAT(outcome.err, testing::Not(says({"sick"})));
  // A leaf has 20 nodes, so 32 is the first doubling that tells a switch from an adapter.
  EXPECT_THAT(outcome.out, says({"fabric.switch_latency", "on 32 nodes"}));
  EXPECT_THAT(verdict(), says({"slow", "up to 64 KiB", "the switches", "the adapters"}));
}

TEST_F(FaultyCluster, IsNotWarnedOfForMissingAnEstimate) {
  measure("--set fabric.link.bandwidth=50Gb/s");
  const auto warnings = [&](const std::string& origin) {
    const std::string base =
        folder.write("base.yaml", "extends: hdr-cpu\nfabric.link.bandwidth: 200Gb/s  # " + origin);
    return run(fmt::format("calibrate --system {} {} -o {}", base, log, fitted)).err;
  };
  EXPECT_THAT(warnings("datasheet"), says({"fabric.link.bandwidth fits"}));
  EXPECT_THAT(warnings("estimate"), testing::Not(says({"fabric.link.bandwidth fits"})));
}

TEST_F(FaultyCluster, WithSlowPcieHasTheTruthInItsRange) {
  measure("--set node.pcie.efficiency=30%");
  EXPECT_THAT(calibrate().err, says({"PCIe"}));
  expect_truth_in_range();
  EXPECT_THAT(verdict(), says({"slow", "between 64 KiB and 64 MiB", "PCIe"}));
}

TEST_F(FaultyCluster, WithNoFaultIsHealthy) {
  measure("");
  EXPECT_EQ(verdict(), "Verdict: healthy.\n");
}

// Only the largest messages show the cables' rate, and they are too costly to search on.
TEST(Verdict, SaysHowSlowAPartIs) {
  const Outcome outcome = shell(R"(set -e
      collsim sim allreduce,allgather --system dgx-h100 --library nccl --nodes 4 --format csv \
        --size 8,8K,1M,16M,64M,256M --set fabric.link.bandwidth=200Gb/s >log.csv
      collsim compare log.csv --system dgx-h100)");
  EXPECT_THAT(outcome.out, says({"fabric.link.bandwidth were 200Gb/s"}));
}

// The job on 8 nodes ran beside other traffic, but a larger one did not.
TEST(BusyCluster, IsFittedToItsQuietJobs) {
  const Outcome outcome = shell(R"(set -e
      measure() { collsim sim allreduce --system hdr-cpu --algorithm ring --size 1K:256K --format csv "$@"; }
      measure --nodes 16 --set nic.latency=300ns >quiet.csv
      for run in 1 2 3; do measure --nodes 8 --set nic.latency=2us >busy$run.csv; done
      collsim calibrate *.csv --system hdr-cpu -o fitted.yaml >&2
      collsim compare quiet.csv --system fitted.yaml --fail-above 5)");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.err, says({"Disturbed", "busy1.csv on 8 nodes"}));
}

}  // namespace
}  // namespace collsim::test
