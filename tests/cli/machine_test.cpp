#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

constexpr const char* on_two_leaves =
    "--system ideal --set fabric.topology=fat_tree --set fabric.hosts_per_leaf=2 --set "
    "fabric.uplinks_per_leaf=1 ";

TEST(Transports, AreListedWithWhatRanAndWhatItUsed) {
  const json rows =
      results("sim alltoall --system hdr-cpu --nodes 8,64 --size 1K --transport ud,auto");
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[0].at("queue_pairs"), 1);
  EXPECT_EQ(rows[1].at("transport"), "rc");
  EXPECT_EQ(rows[1].at("connection_bytes"), 7 * (65'536 + 512));
  EXPECT_EQ(rows[3].at("transport"), "dc");
  EXPECT_GT(results("sim barrier --system hdr-cpu --cold").at(0).at("time_us"), 890);
}

TEST(Placement, FollowsAHostList) {
  const auto placed = [](const std::string& lines) {
    return run(
        fmt::format("sim bisection {} --size 12500 --placement hosts --format json", on_two_leaves),
        fmt::format("printf '{}' > hosts", lines));
  };
  EXPECT_EQ(results_of(placed("node[0-3]")).at(0).at("time_us"), 4 + 2);
  EXPECT_EQ(results_of(placed(R"(\357\273\277node0\r\nnode6 # far\r\n\r\nnode1\r\nnode7\r\n)"))
                .at(0)
                .at("time_us"),
            2 + 1);
  const json doubled = results_of(placed("node0 slots=2\\nnode1:2")).at(0);
  EXPECT_EQ(doubled.at("nodes"), 2);
  EXPECT_EQ(doubled.at("time_us"), 2 + 2);
  EXPECT_EQ(results_of(placed("node0 2\\nnode1 2")).at(0), doubled);
  const Outcome uneven = placed("node0:3\\nnode1");
  EXPECT_EQ(uneven.err, "");
  EXPECT_EQ(results_of(uneven).at(0).at("time_us"), 2 + 1);
  const Outcome wrong = placed("node0\\ncn7");
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, says({"hosts:2:", "cn7"}));
}

TEST(Topo, ShowsARoute) {
  const json row = results(fmt::format("topo {} --nodes 4 --route 0,3", on_two_leaves)).at(0);
  EXPECT_EQ(row.at("route"),
            "node0/0[1] -> leaf0[1]; leaf0[3] -> spine0[1]; spine0[2] -> leaf1[3]; leaf1[2] -> "
            "node3/0[1]");
  EXPECT_EQ(row.at("route_us"), 4);
  EXPECT_THAT(
      run("topo --system hdr-cpu --nodes 40 --route 0,39 --set fabric.routing=adaptive").out,
      says({"spine0[40] -> leaf1[40]", "carrying 5.26%"}));
}

TEST(Topo, WritesNamesIntoDotAsText) {
  const std::string setup =
      R"(printf '%s\n' "hosts: ['a\"\\', '<b>&amp;']" 'switches: s' "cables: [[['a\"\\', '<b>&amp;'], s]]" > g.yaml)";
  const Outcome outcome =
      shell(setup +
            " && collsim topo --system ideal --set fabric.import=g.yaml --format dot | dot -Tsvg");
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, says({">a&quot;\\</text>", ">&lt;b&gt;&amp;amp;</text>"}));
}

TEST(Settings, ThatCanHaveNoEffectAreNamed) {
  for (const auto& [flags, cause] : std::map<std::string, std::string>{
           {"--set fabric.dimensions=4x4", "fabric.topology is fat_tree"},
           {"--set fabric.cores=4 --set fabric.levels=2", "fabric.levels is 2"},
           {"--set fabric.cores=4", "nothing in this run reads it"},
           {"--set fabric.adaptive_efficiency=90%", "the routing is dmodk"},
           {"--set faults.slowed=node0=50%@1s", "the longest run ends"},
           {"--nodes 1 --transport dc", "one node"}}) {
    EXPECT_THAT(run("sim barrier --system hdr-cpu " + flags).err, says({"has no effect", cause}));
  }
  EXPECT_THAT(run("sim barrier --system hdr-cpu --nodes 40 --set faults.failed=spine0 --set "
                  "faults.failed=spine1")
                  .err,
              says({"only the last"}));
  for (const json& preset : results("list systems")) {
    EXPECT_EQ(run("sim allreduce --size 1K --system " + preset.at("system").get<std::string>()).err,
              "");
  }
}

TEST(Settings, ThatMayMisleadAreNamed) {
  const std::string command = "sim alltoall --system dgx-h100 --nodes 2 --size 1K ";
  for (const auto& [flags, words] : std::map<std::string, std::string>{
           {"--set fabric.taper=2 --set fabric.uplinks_per_leaf=8", "fabric.taper does not hold"},
           {"--set fabric.oversubscription=2", "fabric.taper"}})
    EXPECT_THAT(run(command + flags).err, says({words}));
  EXPECT_EQ(run(command + "--set fabric.topology=dragonfly --set fabric.hosts_per_leaf=1").err, "");
  EXPECT_THAT(run("topo --system abci-a100-hdr --set fabric.topology=dragonfly").err,
              says({"still the preset's 5"}));
  EXPECT_THAT(run(command + "--gpus 8").err, testing::Not(says({"Did you mean"})));
}

TEST(Requests, ThatCannotBeServedAreRefused) {
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"sim allreduce --system ideal --algorithm sharp", "needs SHARP"},
           {"emu allreduce --ranks 2 --algorithm nvls", "needs NVLS"},
           {"sim bcast --system dgx-a100 --strided 64", "--memory host"},
           {"sim bcast --system ideal --set fabric.link.bandwidth=5xEDR",
            "not an InfiniBand rate"}}) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, says({cause}));
  }
}

}  // namespace
}  // namespace collsim::test
