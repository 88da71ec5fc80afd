#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

class Sweep : public testing::Test {
 protected:
  // In a folder that lasts for the test.
  Outcome script(const std::string& commands) {
    return shell(fmt::format("cd {} && {}", folder.path().string(), commands));
  }
  json rows_of(const std::string& study) {
    folder.write("s.yaml", study);
    return results_of(script("collsim sweep s.yaml --format json"));
  }

  TempDir folder;
};

const std::string ring_study =
    "system: ideal\noperations: [allreduce]\nalgorithms: [ring]\nsizes: 500000\nnodes: 4\n";

TEST_F(Sweep, GivesARowForEachCombination) {
  const json rows = rows_of(ring_study +
                            "set: {fabric: {link: {latency: [1us, 2us]}}, fabric.link.bandwidth: "
                            "[100Gb/s, 200Gb/s]}\nseeds: 1:2");
  ASSERT_EQ(rows.size(), 8U);
  for (const json& row : rows)
    EXPECT_EQ(row.at("time_us"), 6 * ((row.at("fabric.link.latency") == "1us" ? 2 : 4) +
                                      (row.at("fabric.link.bandwidth") == "100Gb/s" ? 10 : 5)));
  EXPECT_EQ(rows[1].at("seed"), 2);
}

TEST_F(Sweep, WarnsInTheRowsThatLeaveGpusIdle) {
  folder.write("w.yaml", "halo: {grid: [4, 2, 2], cells: [8, 8, 8]}");
  const json rows = rows_of("system: dgx-h100\nworkloads: [w.yaml]\nnodes: [2, 8]");
  EXPECT_EQ(rows.at(0).at("warning"), nullptr);
  EXPECT_THAT(rows.at(1).at("warning").get<std::string>(), says({"2 ranks for its 8 GPUs"}));
}

TEST_F(Sweep, MarksTheDesignsThatNoOtherBeatsInCostAndTime) {
  const json rows = rows_of(
      "system: ideal\noperation: alltoall\nalgorithm: pairwise\nsize: 1M\nnodes: 8\nprices: "
      "{switch: 100, cable: 10, adapter: 1}\n"
      "set: {fabric.topology: fat_tree, fabric.hosts_per_leaf: 4, fabric.uplinks_per_leaf: [1, 2, "
      "4, 8]}");
  // Two leaves, and a spine for each uplink. More uplinks than hosts gain nothing.
  for (std::size_t index = 0; index < 4; ++index) {
    const int uplinks = 1 << index;
    EXPECT_EQ(rows.at(index).at("cost"), 100 * (2 + uplinks) + 10 * (8 + 2 * uplinks) + 8);
    EXPECT_EQ(rows.at(index).at("pareto"), index < 3);
  }
}

TEST_F(Sweep, PricesEachTechnologyByItsOwnList) {
  const json rows = rows_of(
      "system: ideal\noperation: barrier\nsize: 0\nnodes: 8\n"
      "prices: {infiniband: {switch: 100}, RoCE: {switch: 70, cable: 1}}\n"
      "set: {fabric.technology: [infiniband, roce, efa]}");
  EXPECT_EQ(rows.at(0).at("cost"), 100);
  EXPECT_EQ(rows.at(1).at("cost"), 70 + 8);
  EXPECT_TRUE(rows.at(2).at("cost").is_null());
}

TEST_F(Sweep, GivesTheSameResultKilledAloneAndInShards) {
  folder.write("s.yaml",
               "system: hdr-cpu\noperations: [alltoall]\nalgorithms: [pairwise]\nsizes: 1M\nnodes: "
               "100\nplacement: random\nseeds: 1:24\nprices: {cable: 1}");
  const Outcome whole = script("collsim sweep s.yaml --state whole");
  ASSERT_EQ(whole.status, 0) << whole.err;
  EXPECT_THAT(whole.err, says({"24 points"}));
  EXPECT_EQ(script("collsim sweep s.yaml --state alone --jobs 1").out, whole.out);

  const Outcome resumed = script(
      "{ collsim sweep s.yaml --jobs 1 -o out.csv 2>/dev/null & } && until grep -qs point "
      "s.sweep/*; do sleep 0.01; done; kill -9 $!; wait; "
      "printf '\\n{\"point\": 1, \"ro' >>s.sweep/0-of-1.jsonl; collsim sweep s.yaml -o out.csv && "
      "cat out.csv");
  EXPECT_EQ(resumed.out, whole.out);
  EXPECT_THAT(resumed.err, testing::Not(says({"; 0 kept"})));

  EXPECT_THAT(script("collsim sweep s.yaml --state parts --shard 1/3").err, says({"this shard 8"}));
  EXPECT_THAT(script("collsim sweep s.yaml --state parts --merge").err,
              says({"16 points are not kept"}));
  EXPECT_EQ(script("for id in 10 14; do SLURM_ARRAY_TASK_ID=$id SLURM_ARRAY_TASK_MIN=10 "
                   "SLURM_ARRAY_TASK_MAX=14 SLURM_ARRAY_TASK_STEP=2 "
                   "SLURM_ARRAY_TASK_COUNT=3 collsim sweep s.yaml --state parts -o part.csv; done; "
                   "ls part.*")
                .out,
            "part.0-of-3.csv\npart.2-of-3.csv\n");
  EXPECT_EQ(script("collsim sweep s.yaml --state parts --merge").out, whole.out);
}

TEST_F(Sweep, NeverMixesOldResultsIntoAChangedStudy) {
  const std::string study = "system: ./m.yaml\nworkloads: [t.goal]";
  const auto goal = [&](int bytes) {
    folder.write(
        "t.goal",
        fmt::format("num_ranks 2\nrank 0 {{\nsend {}b to 1\n}}\nrank 1 {{\nrecv 1b from 0\n}}\n",
                    bytes));
  };
  folder.write("m.yaml", "extends: ideal");
  goal(12'500);
  EXPECT_EQ(rows_of(study).at(0).at("time_us"), 3);
  goal(25'000);
  EXPECT_EQ(rows_of(study).at(0).at("time_us"), 4);
  folder.write("m.yaml", "extends: ideal\nfabric: {link: {latency: 2us}}");
  EXPECT_EQ(rows_of(study).at(0).at("time_us"), 6);
  EXPECT_THAT(script("collsim sweep s.yaml").err, says({"1 kept"}));
}

TEST_F(Sweep, KnowsAPointByTheResolvedMachine) {
  folder.write("t.conf",
               "SwitchName=a Nodes=n[0-1]\nSwitchName=b Nodes=n[2-3]\nSwitchName=top Switches=a,b");
  folder.write("base.yaml", "extends: ideal\nfabric.uplinks_per_leaf: 1");
  const std::string site = "extends: base.yaml\nfabric.import: t.conf\n";
  const std::string study = "system: site.yaml\noperation: bisection\nsize: 125000\nnodes: 4";
  // Four cables of 1 us, and 10 us for each flow on a leaf's uplink. The key counts only beside
  // the import.
  folder.write("site.yaml", site);
  EXPECT_EQ(rows_of(study).at(0).at("time_us"), 4 + 10);
  folder.write("site.yaml", site + "fabric.uplinks_per_leaf: 1");
  EXPECT_EQ(rows_of(study).at(0).at("time_us"), 4 + 2 * 10);

  folder.write("site.yaml", site + "fabric.link.bandwidth: 400Gb/s");
  rows_of(study);
  folder.write("site.yaml", "# The same\n" + site + "fabric: {link: {bandwidth: 50GB/s}}");
  EXPECT_THAT(script("collsim sweep s.yaml").err, says({"1 kept"}));
}

TEST_F(Sweep, KnowsAPointByTheBuildOfTheProgram) {
  folder.write("s.yaml", ring_study);
  const std::string copy = "cp $(command -v collsim) other && ";
  EXPECT_THAT(script("collsim sweep s.yaml && " + copy + "strip other && ./other sweep s.yaml").err,
              says({"1 kept"}));
  const Outcome outcome = script(
      "objcopy --dump-section .note.gnu.build-id=note other && printf changed | dd of=note bs=1 "
      "seek=20 conv=notrunc && objcopy --update-section .note.gnu.build-id=note other && ./other "
      "sweep s.yaml");
  EXPECT_THAT(outcome.err, says({"another build", "0 kept"}));
  EXPECT_THAT(script("collsim sweep s.yaml").err, says({"1 kept"}));
}

TEST_F(Sweep, StoresNoResultOfAFileThatChangesMeanwhile) {
  folder.write("m.yaml", "extends: ideal");
  folder.write("s.yaml", replaced(ring_study, "ideal", "m.yaml"));
  // The sweep waits at the pipe, after it has made its keys and before it runs a point.
  const Outcome outcome = script(
      "mkdir s.sweep && mkfifo s.sweep/1-of-2.jsonl && { collsim sweep s.yaml & } && exec "
      "3>s.sweep/1-of-2.jsonl && printf '\\nfabric.link.latency: 2us' >>m.yaml && exec 3>&- && "
      "wait $!");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says({"m.yaml has changed"}));
}

TEST_F(Sweep, GoesOnPastAPointThatFails) {
  folder.write("s.yaml",
               replaced(ring_study, "ideal", "ideal\nset: {faults.failed: [node1, none]}"));
  const Outcome outcome = script("collsim sweep s.yaml --format json");
  EXPECT_EQ(outcome.status, 1);
  const json rows = json::parse(outcome.out).at("results");
  EXPECT_THAT(rows.at(0).at("error").get<std::string>(), says({"node1"}));
  EXPECT_TRUE(rows.at(0).at("time_us").is_null());
  EXPECT_EQ(rows.at(1).at("time_us"), 72);
  EXPECT_EQ(script("collsim sweep s.yaml --format json --merge").out, outcome.out);
  EXPECT_THAT(script("collsim sweep s.yaml -o ./s.yaml").err, says({"reads it"}));
}

TEST_F(Sweep, RunsAPointAgainIfItsKeptRowsAreDamaged) {
  const std::string study = ring_study + "prices: {cable: 1}";
  const json rows = rows_of(study);
  const std::string store = "s.sweep/0-of-1.jsonl";
  const std::string kept = read_file(folder.path() / store);
  const std::string deep = std::string(500'000, '[') + std::string(500'000, ']');
  for (const std::string& damaged :
       {replaced(kept, "cables", "cabbages"), replaced(kept, "time_us", "time"),
        replaced(kept, "[{", "[7,{"), replaced(kept, "\"ring\"", deep)}) {
    folder.write(store, damaged);
    EXPECT_EQ(rows_of(study), rows);
  }
}

TEST_F(Sweep, RefusesABadStudyBeforeAnyPointRuns) {
  for (const auto& [study, parts] : std::vector<std::pair<std::string, Words>>{
           {ring_study + "seedz: 2", {"s.yaml:6", "\"seeds\""}},
           {ring_study + "set:\n  fabric.link.bandwidth: [100Gb/s, 400]", {"s.yaml:7", "400"}},
           {ring_study + "set: {fabric.bandwith: 1GB/s}", {"s.yaml:6", "unknown key"}},
           {replaced(ring_study, "[ring]", "[ring, rnig]"), {"s.yaml:3", "rnig"}},
           {replaced(ring_study, "500000", "[1K, big]"), {"s.yaml:4", "big"}},
           {ring_study + "memory: gpu", {"s.yaml:6", "GPU"}},
           {ring_study + "workloads: lost.goal", {"s.yaml:6", "lost.goal"}},
           {ring_study + "library: [nccl, mpich]", {"s.yaml:6", "one value"}},
           {ring_study + "prices: {switch: 20k}", {"s.yaml:6", "plain number"}},
           {ring_study + "prices: {cable: 1, cable: 2}", {"s.yaml:6", "cable is given twice"}},
           {ring_study + "prices: {cable: 1}\nprices: {switch: 2}", {"s.yaml:7", "given twice"}},
           {replaced(ring_study, "500000", "1:1T") + "seeds: 1:4000",
            {"limit of 100000 points"}}}) {
    folder.write("s.yaml", study);
    const Outcome outcome = script("collsim sweep s.yaml; echo $?; ls");
    EXPECT_EQ(outcome.out, "2\ns.yaml\n") << study;
    EXPECT_THAT(outcome.err, says(parts));
  }
}

TEST_F(Sweep, KeepsANameFromBeingAFormula) {
  folder.write("w.yaml",
               "jobs: {'=1+1': {halo: {grid: 2, cells: 4}}, b: {halo: {grid: 2, cells: 4}}}");
  folder.write("s.yaml", "system: ideal\nworkloads: w.yaml");
  EXPECT_THAT(script("collsim sweep s.yaml").out, says({",'=1+1,"}));
}

}  // namespace
}  // namespace collsim::test
