// What the NCCL profile chooses, and how its variables, PXN and its buffers change the times.
#include <fmt/core.h>

#include <map>

#include "algorithms/libraries/nccl_tuning.hpp"
#include "sim/point/summary.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

json under_nccl(const std::string& arguments) {
  return results("sim --library nccl " + arguments).at(0);
}

double bus_bandwidth(const std::string& arguments) {
  return under_nccl(arguments).at("busbw_GBps");
}

// Worked by hand from NCCL's constants, for 12 rings of 20 GB/s.
TEST(Nccl, TunesARingOfEightA100s) {
  const Rig rig("dgx-a100", {}, {1, 8});
  const Job job{.ranks_per_node = 8, .memory = Memory::gpu};
  const profiles::NcclGraph graph({}, job, sim::summarize(rig.machine, Memory::gpu, false));
  for (const auto& [protocol, latency, bandwidth] :
       {std::tuple(Protocol::ll, 15.0, 50.1), std::tuple(Protocol::ll128, 40.6, 126.2),
        std::tuple(Protocol::simple, 56.0, 137.1)}) {
    const profiles::NcclEstimate estimate =
        nccl_estimate({}, graph, job, NcclAlgorithm::ring, protocol);
    EXPECT_NEAR(estimate.latency_us, latency, 0.05);
    EXPECT_NEAR(estimate.bandwidth, bandwidth, 0.05);
  }
  // Those lines cross at 2.1 MB and 24 MB. NCCL deals out 2.2 MB as 269 cells of 8 KiB, 12 to a
  // channel.
  EXPECT_EQ(chosen_by("allreduce --system dgx-a100 --nodes 1 --library nccl --size "
                      "0,8,2000000,2200000,23000000,25000000"),
            (Words{"none", "channel_ring:channels=1,chunk=32K,protocol=ll,slices=1",
                   "channel_ring:channels=24,chunk=32K,protocol=ll,slices=1",
                   "channel_ring:channels=23,chunk=576000,protocol=ll128,slices=1",
                   "channel_ring:channels=24,chunk=576000,protocol=ll128,slices=1",
                   "channel_ring:channels=24"}));
}

// LL carries 8 B in 16, and LL128 120 in 128. Of the 4 ranks' 24 MB, each link carries 36.
TEST(Nccl, ProtocolsSpendTheirShareOfTheWire) {
  for (const auto& [protocol, share] :
       {std::pair("simple", 1.0), std::pair("ll", 0.5), std::pair("ll128", 120.0 / 128)}) {
    const json row =
        results(fmt::format(
                    "sim allreduce --system ideal --set node.gpus=1 --set fabric.link.latency=0ns "
                    "--nodes 4 --size 24000000 --algorithm ring --library nccl:protocol={}",
                    protocol))
            .at(0);
    EXPECT_NEAR(row.at("time_us"), 36e6 / 12'500 / share, 0.5) << protocol;
    EXPECT_EQ(row.at("payload_bytes"), 4 * 36'000'000);
    EXPECT_EQ(row.at("library"), "nccl");
  }
}

// Six rings fit in the cube mesh, each on links of 25 GB/s at 80%; four adapters carry 12.5 GB/s
// each.
TEST(Nccl, FindsTheRingsOfAMesh) {
  const json rows = results(
      "sim allreduce --system dgx-1v --set node.nvlink.efficiency=80% --set gpu.sync_latency=0 "
      "--set gpu.channel.bandwidth=1TB/s --nodes 1,4 --library nccl "
      "--algorithm ring --size 512M");
  EXPECT_NEAR(rows.at(0).at("busbw_GBps"), 120, 3);
  EXPECT_NEAR(rows.at(1).at("busbw_GBps"), 50, 3);
}

// One node's four adapters would carry 200 GB/s, and a GPU's NVLinks carry 76% of 900.
TEST(Nccl, LeavesAnNvlinkDomainByManyNodes) {
  const double rate =
      results("sim allgather --system gb200-nvl72 --nodes 36 --library nccl --size 1G")
          .at(0)
          .at("busbw_GBps");
  EXPECT_THAT(rate, testing::AllOf(testing::Gt(2 * 200), testing::Le(684)));
}

class NcclChoices : public ReferenceData {
 protected:
  using Row = std::map<std::string, std::string, std::less<>>;

  // Expects at least that share of the rows on EFA, or of all the others, to match.
  void expect_matches(bool on_efa, std::size_t min_rows, double share) const {
    const std::string table = read_file(file("nccl/choices.tsv"));
    const auto lines = lines_of(table);
    const Names titles = split(lines.at(0), '\t');
    std::size_t rows = 0;
    Words misses;
    for (const std::string_view line : std::span(lines).subspan(1)) {
      if (line.empty()) continue;
      Row row;
      for (std::size_t at = 0; const std::string_view cell : split(line, '\t'))
        row.emplace(titles.at(at++), cell);
      if (row["operation"] == "init" || row["machine"].ends_with("EFA") != on_efa) continue;
      ++rows;
      if (!matches(row, on_efa)) misses.emplace_back(line);
    }
    fmt::print(stderr, "{} of {} rows match.\n", rows - misses.size(), rows);
    EXPECT_GE(rows, min_rows);
    EXPECT_LE(static_cast<double>(misses.size()), (1 - share) * static_cast<double>(rows))
        << testing::PrintToString(misses);
  }

 private:
  static bool matches(Row& row, bool on_efa) {
    const json chosen =
        results(fmt::format("sim {} --nodes {} --size {} {}{}{}", row["operation"], row["nodes"],
                            row["bytes"], row["collsim_options"],
                            row["version"].starts_with("2.26") ? ":version=2.26" : "",
                            on_efa ? " --set fabric.technology=efa" : ""))
            .at(0);
    return chosen.at("library_algorithm") == row["algorithm"] &&
           (row["protocol"].empty() || chosen.at("protocol") == row["protocol"]);
  }
};

TEST_F(NcclChoices, MatchThoseThatRealNcclLogged) { expect_matches(false, 100, 0.97); }

TEST_F(NcclChoices, MatchThoseOnEfa) { expect_matches(true, 50, 0.85); }

// Measured on CoreWeave's racks, and on two DGX H100s.
TEST(Nccl, ReachesThePublishedRatesOfLargeAllreduces) {
  for (const auto& [where, measured] : {std::pair("gb200-nvl72 --nodes 18", 835),
                                        {"gb200-nvl72 --nodes 36", 793},
                                        {"dgx-h100 --nodes 2", 468}})
    EXPECT_NEAR(bus_bandwidth(fmt::format("allreduce --size 8G --system {}", where)), measured,
                0.1 * measured)
        << where;
}

// Together AI's B200s, under NCCL 2.28.9: the default beats the ring on 2 nodes, and equals it
// on 4.
TEST(Nccl, LeavesTheNvlsTreeOnManyBlackwellNodesBefore230) {
  const std::string job = "allreduce --system dgx-b200 --set library.nccl.version=2.29 --size 32G";
  EXPECT_EQ(under_nccl(job + " --nodes 2").at("library_algorithm"), "nvlstree");
  EXPECT_EQ(under_nccl(job + " --nodes 4").at("library_algorithm"), "ring");
}

TEST(Nccl, AlltoallHasNoSawToothUnderAdaptiveRouting) {
  const json rows = results(
      "sim alltoall --system dgx-h100 --library nccl --nodes 32,33 --ranks-per-node 2 --size 1G");
  EXPECT_NEAR(rows.at(1).at("busbw_GBps"), rows.at(0).at("busbw_GBps"), 5);
}

// The rails of these nodes meet only at a spine with an eighth of the bandwidth.
TEST(Nccl, PxnKeepsAnAlltoallOffTheSpine) {
  const std::string job =
      "alltoall --system dgx-h100 --set fabric.hosts_per_leaf=8 --set fabric.uplinks_per_leaf=1 "
      "--nodes 8 --size 1G";
  // Of the 63 blocks of a GPU, 56 leave by an adapter of 50 GB/s.
  const double bound = 50.0 * 63 / 56;
  EXPECT_THAT(bus_bandwidth(job), testing::AllOf(testing::Gt(0.8 * bound), testing::Le(bound)));
  // Without PXN, 49 of them cross the spine at 50 / 8 GB/s.
  EXPECT_LE(bus_bandwidth(job + " --env NCCL_PXN_DISABLE=1"), 50.0 / 8 * 63 / 49);
}

TEST(Nccl, ObeysItsVariables) {
  const std::string job = "allreduce --system dgx-h100 --nodes 1 --size 64M --env ";
  for (const auto& [variables, field, expected] :
       std::vector<std::tuple<std::string, std::string, json>>{
           {"NCCL_DEBUG=INFO", "library_algorithm", "nvls"},
           {"NCCL_IB_DISABLE=0 --env NCCL_NET=ib", "library_algorithm", "nvls"},
           {"NCCL_NVLS_ENABLE=0", "library_algorithm", "ring"},
           {"NCCL_ALGO=Tree", "library_algorithm", "tree"},
           {"NCCL_ALGO=^nvls,ring", "library_algorithm", "tree"},
           {"'NCCL_ALGO=ring;allreduce:tree'", "library_algorithm", "tree"},
           {"NCCL_PROTO=LL128", "protocol", "ll128"},
           {"NCCL_ALGO=ring --env NCCL_MAX_NCHANNELS=4", "channels", 4},
           {"NCCL_ALGO=ring --env NCCL_MIN_NCHANNELS=32", "channels", 32},
           {"NCCL_MAX_CTAS=8", "channels", 8}})
    EXPECT_EQ(under_nccl(job + variables).at(field), expected) << variables;
}

TEST(Nccl, RefusesVariablesThatItCannotObey) {
  const std::string job = "sim allreduce --system dgx-a100 --nodes 1 --size 1M --library ";
  for (const auto& [arguments, cause] : std::vector<std::array<std::string, 2>>{
           {"nccl --env NCCL_ALGO", "has no \"=\""},
           {"nccl --env NCCL_ALOG=ring", "Did you mean \"NCCL_ALGO\""},
           {"nccl --env NCCL_ALGO=rign", "NCCL_ALGO"},
           {"nccl --env NCCL_MAX_NCHANNELS=many", "NCCL_MAX_NCHANNELS"},
           {"nccl --env NCCL_IB_DISABLE=1", "models only 0"},
           {"nccl --env NCCL_ALGO=nvls", "it needs NVLS"},
           {"openmpi --env NCCL_ALGO=ring", "NCCL_ALGO"}}) {
    const Outcome outcome = run(job + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, says({cause}));
  }
  EXPECT_THAT(run(job + "nccl --env NCCL_CROSS_NIC=1").err, says({"is not modelled"}));
  EXPECT_THAT(run(job + "nccl --env NCCL_IB_QPS_PER_CONNECTION=4").err, says({"has no effect"}));
}

TEST(Nccl, RunsCollNetWhenAskedForItByName) {
  const std::string job = "allreduce --system dgx-h100 --nodes 2 --size 64M";
  EXPECT_EQ(under_nccl(job + " --algorithm collnetchain").at("library_algorithm"), "collnetchain");
  EXPECT_THAT(
      run("sim --library nccl --set fabric.sharp.enabled=false --algorithm collnetchain " + job)
          .err,
      says({"SHARP"}));
}

// Each rail carries an eighth of the buffer once, at 50 GB/s, which is faster than NVLS supplies
// it.
TEST(Nccl, SharpBetweenNodesKeepsUpWithNvls) {
  const std::string job = "allreduce --system dgx-h100 --size 4G --env NCCL_COLLNET_ENABLE=1";
  const double one_node = under_nccl(job + " --nodes 1").at("time_us");
  const json four_nodes = under_nccl(job + " --nodes 4");
  EXPECT_EQ(four_nodes.at("library_algorithm"), "nvls");
  EXPECT_NEAR(four_nodes.at("time_us"), one_node, 0.05 * one_node);
}

TEST(Nccl, UsesNvlsOnlyForWhatTheSwitchesCanReduce) {
  const std::string job = "allreduce --system dgx-h100 --nodes 1 --size 1G ";
  for (const char* able : {"--datatype bf16 --op max", "--datatype f64", "--datatype i32 --op min"})
    EXPECT_EQ(under_nccl(job + able).at("library_algorithm"), "nvls") << able;
  for (const char* unable : {"--op prod", "--op max", "--datatype i8", "--datatype f8e4m3"})
    EXPECT_EQ(under_nccl(job + unable).at("library_algorithm"), "ring") << unable;
  EXPECT_THAT(run("sim --algorithm nvls --op prod " + job).err, says({"no prod of f32"}));
  EXPECT_THAT(run("sim allreduce --library nccl --system dgx-a100 --datatype f8e5m2").err,
              says({"Hopper"}));
}

TEST(Nccl, ComparesRowsWithTheBuffersThatTheyName) {
  const Outcome outcome = shell(R"(set -e
      for buffers in symmetric registered; do
        collsim sim allreduce --system dgx-b200 --nodes 1 --size 1K,1M,1G --format csv \
          --library nccl:buffers=$buffers >log.csv
        collsim compare log.csv --system dgx-b200 --fail-above 0.1
      done)");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

// A symmetric kernel takes one step where a ring of 8 takes 14.
TEST(Nccl, SymmetricBuffersShortenSmallCalls) {
  const std::string job = "sim allreduce --system dgx-b200 --nodes 1 --size 1K --library nccl";
  const json symmetric = results(job + ":buffers=symmetric").at(0);
  EXPECT_THAT(symmetric.at("algorithm").get<std::string>(), testing::StartsWith("symmetric"));
  EXPECT_LT(symmetric.at("time_us"), 0.6 * results(job).at(0).at("time_us").get<double>());
}

}  // namespace
}  // namespace collsim::test
