#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

const Words causes{"software_us",   "latency_us", "serialisation_us",
                   "contention_us", "copies_us",  "reduction_us"};

json explained(const std::string& flags) { return results("sim --explain " + flags).at(0); }

TEST(Explain, SplitsARingOnTheTextbookMachineAsItsFormulaDoes) {
  // 6 steps of 2 us and 125,000 bytes, in 3 of which that much is reduced.
  const json row = explained(
      "allreduce --system ideal --nodes 4 --size 500000 --algorithm ring --set "
      "host.reduce_bandwidth=25GB/s");
  EXPECT_EQ(row.at("latency_us"), 12);
  EXPECT_EQ(row.at("serialisation_us"), 60);
  EXPECT_EQ(row.at("reduction_us"), 15);
  EXPECT_EQ(row.at("contention_us"), 0);
  EXPECT_EQ(row.at("lower_bound_us"), 2 + 60);
  EXPECT_EQ(row.at("remedy"), "fabric.link.bandwidth=25GB/s");
  EXPECT_EQ(row.at("remedy_us"), 12 + 30 + 15);
  EXPECT_TRUE(row.at("findings").is_null());
}

TEST(Explain, TriesAnotherRoutingAndMoreRails) {
  // Two ranks share each node's adapter.
  EXPECT_THAT(
      run("sim bisection --system ideal --nodes 2 --ranks-per-node 2 --size 1M --explain").out,
      says({"--set node.nics=2\n"}));
  EXPECT_THAT(run("sim pingpong --system ideal --nodes 2 --size 1M --explain").out,
              says({"--set node.nics=2 --set nic.stripes=2\n"}));
  EXPECT_THAT(explained("bisection --system hdr-cpu --nodes 200 --placement random --size 16M")
                  .at("remedy"),
              "fabric.routing=adaptive");
}

TEST(Explain, CallsWhatOthersTakeOfALinkContention) {
  const json row = explained("incast --system ideal --nodes 5 --size 125000");
  EXPECT_EQ(row.at("serialisation_us"), 10);
  EXPECT_EQ(row.at("contention_us"), 30);
  EXPECT_THAT(row.at("busiest_link").get<std::string>(), says({"-> node0"}));
}

TEST(Explain, SumsToTheTimeAndStaysAboveTheBound) {
  for (const std::string job : {"allreduce,bcast,alltoall,pingpong --system hdr-cpu --nodes 3 "
                                "--ranks-per-node 2 --size 4K,1M",
                                "allreduce,allgather --system dgx-h100 --nodes 2 --ranks-per-node "
                                "4 --size 1M --library nccl --timing queued",
                                "reduce,gather --system fulhame-edr-ud --nodes 3 --ranks-per-node "
                                "2 --size 64K --library openmpi"}) {
    for (const json& row : results("sim --explain --algorithm all " + job)) {
      double sum = 0;
      for (const std::string& cause : causes) sum += row.at(cause).get<double>();
      EXPECT_NEAR(sum, row.at("time_us"), 1e-6 * sum) << row;
      EXPECT_LE(row.at("lower_bound_us"), row.at("time_us")) << row;
    }
  }
}

TEST(Explain, BoundsARunByTheNarrowestCut) {
  const auto bound_of = [](const std::string& job) {
    return explained(job + " --system ideal --datatype u8").at("lower_bound_us").get<double>();
  };
  const std::string tree =
      " --nodes 8 --set fabric.topology=fat_tree --set fabric.hosts_per_leaf=2 --set "
      "fabric.uplinks_per_leaf=1";
  // A block takes 1 us on a cable. A leaf sends 2 x 6 of them, and a pod or a half 4 x 4.
  const std::string alltoall = "alltoall --size 100000";
  EXPECT_NEAR(bound_of(alltoall + tree), 2 + 2 * 6, 1e-6);
  EXPECT_NEAR(bound_of(alltoall + tree +
                       " --set fabric.levels=3 --set fabric.leaves_per_pod=2 "
                       "--set fabric.uplinks_per_spine=1"),
              2 + 4 * 4, 1e-6);
  EXPECT_NEAR(
      bound_of(alltoall + " --nodes 8 --set fabric.topology=torus --set fabric.dimensions=8"),
      2 + 4 * 4 / 2.0, 1e-6);
  EXPECT_NEAR(bound_of("bcast --size 100000 --nodes 8 --set faults.slowed=node5=25%"), 2 + 4 * 8,
              1e-6);
  // A cable that recovers counts at its full rate.
  EXPECT_NEAR(
      bound_of("bcast --size 100000 --nodes 8 --set faults.slowed=node5=25%,node5=100%@1us"), 2 + 8,
      1e-6);
  // 20 x 40 blocks cross five HDR uplinks.
  const json tapered = explained(
      "alltoall --algorithm pairwise --system hdr-cpu --nodes 60 --size 64M --set "
      "fabric.uplinks_per_leaf=5");
  EXPECT_NEAR(tapered.at("lower_bound_us"), 20 * 40 * (64.0 * 1024 * 1024 / 60) / (5 * 25e3), 1);
}

TEST(Explain, CountsALargeOffloadAsSerialisation) {
  const json row = explained("allreduce --system dgx-h100 --nodes 1 --size 1G --algorithm nvls");
  EXPECT_GT(row.at("serialisation_us"), 0.99 * row.at("time_us").get<double>());
}

TEST(Explain, NamesThePlantedBottleneckAndNoneWithoutIt) {
  struct Case {
    std::string job;
    std::string fault;
    Words named;
    std::string remedy;
  };
  for (const auto& [job, fault, named, remedy] :
       std::vector<Case>{{"allreduce --system hdr-cpu --nodes 40 --size 16M --algorithm ring",
                          "faults.slowed=node7=25%",
                          {"cable node7/0", "6.25 GB/s"},
                          "faults.slowed=none"},
                         {"alltoall --system hdr-cpu --nodes 40 --size 16M --algorithm pairwise",
                          "fabric.uplinks_per_leaf=2",
                          {"links between switches"},
                          "fabric."},
                         {"allreduce --system dgx-a100 --nodes 2 --size 64M --algorithm "
                          "hierarchical --set gpu.channel.bandwidth=80GB/s",
                          "node.rank_adapters=0,1,7,3,4,5,6,7",
                          {"Rank 2", "nic7 is on socket 1"},
                          "node."},
                         {"allreduce --system hdr-cpu --nodes 8 --size 4M --algorithm ring",
                          "faults.slow_ranks=3=25%",
                          {"Rank 3", "25% speed"},
                          "faults.slow_ranks=none"}}) {
    EXPECT_TRUE(explained(job).at("findings").is_null()) << job;
    const json row = explained(fmt::format("{} --set {}", job, fault));
    EXPECT_THAT(row.at("findings").dump(), says(named));
    EXPECT_THAT(row.at("remedy").dump(), says({remedy}));
  }
  EXPECT_THAT(run("sim alltoall --system hdr-cpu --nodes 40 --size 16M --algorithm pairwise "
                  "--explain --set fabric.uplinks_per_leaf=2")
                  .out,
              testing::ContainsRegex("The busiest links:\n[^\n]*\n[^\n]*spine"));
}

TEST(Explain, BlamesTheContextCacheAndNotTheSocketsForAnAlltoallOfManyRanks) {
  const std::string job =
      "alltoall --algorithm pairwise --system hdr-cpu --nodes 8 --ranks-per-node 16 --size 32K";
  const json row = explained(job);
  EXPECT_THAT(row.at("findings").dump(),
              testing::AllOf(says({"context caches miss"}), testing::Not(says({"socket"}))));
  // A second adapter brings a second cache too.
  EXPECT_EQ(row.at("remedy"), "node.nics=2");
  EXPECT_THAT(run("sim --explain " + job).out, says({"nic.context_cache.entries=2000"}));
}

json events_of(const std::string& command) {
  const Outcome outcome = shell("collsim " + command + " --timeline t.json >&2 && cat t.json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out).at("traceEvents");
}

TEST(Timeline, HasATrackForEachRankAndAnArrowForEachMessage) {
  for (const std::string command :
       {"sim allreduce --system ideal --nodes 3", "emu allreduce --ranks 3 --repeats 1"}) {
    std::map<std::string, int> counts;
    std::map<int, json> arrows;
    for (const json& event : events_of(command + " --algorithm ring --size 375000")) {
      ++counts[event.at("ph")];
      if (event.at("ph") == "s") arrows[event.at("id")] = event;
      if (event.at("ph") != "f") continue;
      const json& start = arrows.at(event.at("id"));
      EXPECT_EQ(event.at("tid"), start.at("tid").get<int>() % 3 + 1);
      EXPECT_GE(event.at("ts"), start.at("ts"));
    }
    EXPECT_EQ(counts["M"], 1 + 3) << command;
    EXPECT_EQ(counts["f"], 3 * 4) << command;
  }
}

TEST(Timeline, LaysARanksOperationsEndToEnd) {
  std::map<int, double> busy;
  for (const json& event :
       events_of("sim allreduce --system ideal --nodes 3 --algorithm ring --size 375000")) {
    if (event.at("ph") == "X") busy[event.at("tid")] += event.at("dur").get<double>();
  }
  EXPECT_THAT(
      busy, testing::ElementsAre(testing::Pair(1, 48), testing::Pair(2, 48), testing::Pair(3, 48)));
}

}  // namespace
}  // namespace collsim::test
