// RoCE, EFA and Slingshot, and adapters that fail.
#include "models/fabric/params.hpp"
#include "models/system/system_file.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

double microseconds_of(const std::string& arguments) {
  return results("sim " + arguments).at(0).at("time_us");
}

TEST(Technology, OverrulesEarlierPresetsButNotTheUser) {
  EXPECT_EQ(load_system("dgx-h100", {"fabric.technology=roce"}).get(param::routing), "ecmp");
  EXPECT_EQ(load_system("h100-roce", {"fabric.technology=infiniband"}).get(param::routing),
            "adaptive");
  EXPECT_EQ(load_system("h100-roce-sprayed", {"fabric.technology=roce"}).get(param::routing),
            "adaptive");
  TempDir folder;
  const std::string file = folder.write("mine.yaml", "extends: dgx-h100\nnic.header: 70B\n");
  EXPECT_EQ(load_system(file, {"fabric.technology=roce"}).get(param::header), 70U);
}

TEST(Technology, RefusesWhatItLacks) {
  const std::string job = "sim allreduce --nodes 2 --size 1M --system ";
  EXPECT_THAT(run(job + "aws-p5 --transport dc").err, says({"efa", "lacks the transport dc"}));
  EXPECT_THAT(run(job + "hdr-cpu --transport rdm").err, says({"infiniband", "lacks"}));
  EXPECT_THAT(run(job + "h100-roce --algorithm sharp").err, says({"cannot serve"}));
}

TEST(Roce, AddsItsHeadersToEachPacket) {
  for (const auto& [mtu, gigabytes] : {std::pair("4KiB", 49.0), {"1KiB", 46.3}}) {
    const Rig rig(
        "ideal",
        {"fabric.technology=roce", "fabric.link.bandwidth=400Gb/s", fmt::format("nic.mtu={}", mtu)},
        {2, 1});
    EXPECT_NEAR(1e6 / rig.microseconds(Operation::bcast, "binomial", 1'000'000'000), gigabytes,
                0.05);
  }
}

Task send_to_other_half(Comm comm, Call call) {
  const int half = comm.size() / 2;
  if (comm.rank() < half) {
    co_await comm.send(call.input, comm.rank() + half);
  } else {
    co_await comm.recv(call.output, comm.rank() - half);
  }
}

// The expected values are the means of 1 / the highest load, in 2000 independent draws.
TEST(Roce, HashesEachQueuePairOntoOneOf32Uplinks) {
  constexpr unsigned draws = 150;
  constexpr double alone = 10'000;
  for (const auto& [queue_pairs, slowest] :
       {std::pair(1, 0.29), {2, 0.38}, {4, 0.47}, {16, 0.65}}) {
    double sum = 0;
    for (unsigned seed = 0; seed < draws; ++seed) {
      const Rig rig("ideal",
                    {"fabric.technology=roce", "fabric.topology=fat_tree", "nic.header=0B",
                     fmt::format("nic.roce.queue_pairs={}", queue_pairs)},
                    {64, 1, false, seed});
      sum += alone / (1e6 * rig.run(send_to_other_half, 125'000'000).seconds);
    }
    fmt::print(stderr, "With {} queue pairs, the slowest gets {:.3f}.\n", queue_pairs, sum / draws);
    EXPECT_NEAR(sum / draws, slowest, 0.02) << queue_pairs;
  }
}

TEST(Roce, CollidesLessWithMoreQueuePairsAndNotAtAllIfSprayed) {
  const std::string job =
      "allreduce --nodes 8 --size 1G --library nccl --algorithm ring --set "
      "fabric.rail_optimized=false --set fabric.radix=16 --system ";
  const double hashed = microseconds_of(job + "h100-roce");
  const double spread = microseconds_of(job + "h100-roce --env NCCL_IB_QPS_PER_CONNECTION=16");
  const double sprayed = microseconds_of(job + "h100-roce-sprayed");
  EXPECT_GT(hashed, 1.2 * spread);
  EXPECT_GT(spread, sprayed);
  // A ring sends 2 (P - 1) / P of the vector through eight adapters of 49 GB/s.
  EXPECT_NEAR(sprayed / (2 * 63.0 / 64 * (1 << 30) / (8 * 49e3)), 1.05, 0.06);
}

// Measured on four p5en, by AWS.
TEST(Efa, StripesNcclOverTheAdaptersOfEachGpu) {
  const json row =
      results("sim allreduce --system aws-p5en --nodes 4 --library nccl --size 4G").at(0);
  EXPECT_NEAR(row.at("busbw_GBps"), 367, 20);
}

TEST(Efa, ConnectsNothingOnAFirstCall) {
  const std::string job =
      "alltoall --algorithm pairwise --nodes 8 --size 8K --system hdr-cpu --set ";
  EXPECT_EQ(microseconds_of(job + "fabric.technology=efa --cold"),
            microseconds_of(job + "fabric.technology=efa"));
}

// Five groups of four nodes on one switch each, with one cable between any two groups.
Rig small_dragonfly(const Words& more = {}) {
  return {"ideal",
          Words{"fabric.technology=slingshot", "fabric.topology=dragonfly",
                "fabric.hosts_per_leaf=4", "fabric.switches_per_group=1", "fabric.global_links=4",
                "fabric.groups=5", "fabric.adaptive_efficiency=100%", "nic.header=0B"} +
              more,
          {8, 1}};
}

// Each flow would take 10 ms alone.
TEST(Slingshot, DetoursThroughOtherGroupsOnceTheMinimalCableIsFull) {
  const auto milliseconds = [](const Words& keys) {
    return 1e3 * small_dragonfly(keys).run(send_to_other_half, 125'000'000).seconds;
  };
  EXPECT_NEAR(milliseconds({"fabric.routing=minimal"}), 4 * 10, 0.1);
  EXPECT_NEAR(milliseconds({"fabric.technology=infiniband", "fabric.routing=adaptive"}), 4 * 10,
              0.1);
  EXPECT_NEAR(milliseconds({"fabric.routing=valiant"}), 4 * 10 / 3.0, 0.1);
  EXPECT_NEAR(milliseconds({}), 10, 0.2);
}

// Each of 8 groups has 511 cables to the others. If all are equally full, a quarter of a flow takes
// one of them, and the rest two. They then carry 4/7 of what the adapters could send.
TEST(Slingshot, DetoursUseTheCablesWithinTheThirdGroupEvenly) {
  const json row = results("sim bisection --system gh200-slingshot --nodes 1024 --size 64M").at(0);
  constexpr double bound = 0.95 * 24 * 4 / 7;
  EXPECT_THAT(row.at("algbw_GBps").get<double>(),
              testing::AllOf(testing::Gt(2 * bound / 3), testing::Le(bound)));
}

TEST(Slingshot, StaysMinimalUnderUniformTraffic) {
  const std::string job =
      "alltoall --algorithm linear --size 64M --system gh200-slingshot --ranks-per-node 1 --nodes "
      "36 --set fabric.hosts_per_leaf=2 --set fabric.switches_per_group=3 --set "
      "fabric.global_links=2 --set fabric.routing=";
  const double minimal = microseconds_of(job + "minimal");
  EXPECT_LT(microseconds_of(job + "adaptive"), 1.05 * minimal);
  EXPECT_GT(microseconds_of(job + "valiant"), 1.3 * minimal);
}

TEST(DeadAdapter, MovesARankOfMpiToItsNeighboursAdapter) {
  const auto time_with = [](const std::string& fault) {
    return Rig("ideal", {"node.nics=2", "faults.failed=" + fault}, {2, 2})
        .microseconds(Operation::bisection, "direct", 12'500'000);
  };
  EXPECT_NEAR(time_with("none"), 1002, 0.01);
  EXPECT_NEAR(time_with("node1/0"), 2002, 0.01);
  // Half is sent by 502 us. The other rank ends during the recovery of 1 ms.
  EXPECT_NEAR(time_with("node1/0@502us"), 502 + 1000 + 500, 0.01);
}

TEST(DeadAdapter, MovesBothEndsIfTheRailsAreSeparate) {
  TempDir folder;
  const std::string rails = "fabric.import=" + folder.write("rails.yaml", R"(hosts: "n[0-1]"
switches: [a, b]
cables: [["n[0-1]", a], ["n[0-1]", b]]
)");
  EXPECT_NEAR(Rig("ideal", {rails, "faults.failed=n1/0"}, {2, 2})
                  .microseconds(Operation::bisection, "direct", 12'500'000),
              2002, 0.01);
  const Rig crossed("ideal", {rails, "faults.failed=n1/0,n0/1"}, {2, 2});
  Route route;
  EXPECT_THAT(refusal([&] { crossed.machine.route({NodeId{0}}, {NodeId{1}}, route); }),
              says({"faults.failed", "no rail in common"}));
}

// The adapters that are left do the work of all. Each ring is limited by its adapter.
TEST(DeadAdapter, SpreadsNcclOverTheOthers) {
  // A ring of 32 ranks sends 2 × 31/32 of the buffer through the 7 cables of 25 GB/s that are left.
  const double bound = 2.0 * 31 / 32 * (1 << 30) / (7 * 25e3);
  EXPECT_NEAR(microseconds_of("allreduce --algorithm ring --system dgx-a100 --nodes 4 --library "
                              "nccl --size 1G --set faults.failed=node1/2"),
              1.02 * bound, 0.02 * bound);

  for (const auto& [job, expected] :
       {std::pair("allreduce --algorithm ring --system aws-p5 --nodes 4", 32.0 / 31),
        {"sendrecv --system aws-p5 --nodes 2 --ranks-per-node 1", 4.0 / 3}}) {
    const std::string command =
        fmt::format("{} --library nccl --size 1G --set faults.failed=", job);
    EXPECT_NEAR(microseconds_of(command + "node1/2") / microseconds_of(command + "none"), expected,
                0.05)
        << job;
  }
}

}  // namespace
}  // namespace collsim::test
