// Jobs whose nodes hold different numbers of ranks.
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

json rows_on(const std::string& hosts, const std::string& command) {
  const Outcome outcome =
      run(command + " --placement hosts --format json", fmt::format("printf '{}' > hosts", hosts));
  EXPECT_EQ(outcome.err, "");
  return results_of(outcome);
}

// Rings pass through the node with 7 adapters in use, as they would if all nodes had 7.
TEST(UnevenNodes, TakeNcclAsLongAsTheSmallestNodeWould) {
  for (const std::string operation : {"allreduce", "allgather", "reduce_scatter", "bcast"}) {
    const std::string command =
        "sim " + operation + " --system dgx-h100 --size 256M --library nccl";
    const double sevens = rows_on("node[0-3]:7", command).at(0).at("time_us");
    EXPECT_NEAR(rows_on("node[0-2]:8\\nnode3:7", command).at(0).at("time_us"), sevens, 0.1 * sevens)
        << operation;
  }
}

TEST(UnevenNodes, AreNodesToEveryAlgorithm) {
  for (const std::string operation :
       {"allreduce", "allgather", "reduce_scatter", "alltoall", "bcast", "reduce"}) {
    const std::string command =
        "sim " + operation + " --system dgx-h100 --size 64M --root 7 --algorithm all";
    // The same 21 ranks, with at worst one adapter fewer on a node.
    std::map<std::string, double> even;
    const auto name_in = [](const json& row) {
      const std::string variant = row.at("algorithm");
      return variant.substr(0, variant.find(':'));
    };
    for (const json& row : rows_on("node[0-2]:7", command)) even[name_in(row)] = row.at("time_us");
    even.erase("torus");  // whose rows of 7 ranks are the even nodes only by chance
    int compared = 0;
    for (const json& row : rows_on("node0:8\\nnode1:7\\nnode2:6", command)) {
      if (!even.contains(name_in(row))) continue;
      EXPECT_LT(row.at("time_us"), 1.6 * even[name_in(row)]) << operation << " " << name_in(row);
      ++compared;
    }
    EXPECT_EQ(compared, even.size()) << operation;
  }
}

// A flat ring leaves each node by one adapter, and channels by five.
TEST(UnevenNodes, DoNotMisleadTheAutomaticChoice) {
  for (const std::string hosts :
       {"node[0-1]:6\\nnode2:5", "node0:8\\nnode1:7\\nnode2:6", "node[0-4]:8"}) {
    const std::string command = "sim allreduce --system dgx-h100 --size 384M";
    const double best = rows_on(hosts, command + " --algorithm all").at(0).at("time_us");
    EXPECT_LT(rows_on(hosts, command).at(0).at("time_us"), 1.5 * best) << hosts;
  }
}

TEST(UnevenNodes, OfAReplayKeepTensorGroupsWholeAndAreNamedIfNearlyEmpty) {
  const auto replay = [](int data, int tensor, const std::string& flags) {
    return run("replay step.yaml --system dgx-h100 --library nccl --format json" + flags,
               fmt::format("echo 'training: {{layers: 1, hidden: 1024, sequence: 512, batch: {0}, "
                           "data_parallel: {0}, tensor_parallel: {1}}}' > step.yaml",
                           data, tensor));
  };
  EXPECT_EQ(replay(3, 4, "").out, replay(3, 4, " --ranks-per-node 8").out);
  EXPECT_THAT(replay(65, 1, "").err, testing::HasSubstr("one node has 1 rank where"));
}

// Five ranks follow a leader, up and down, and two leaders swap once.
TEST(UnevenNodes, HaveOneLeaderEachUnderMpi) {
  for (const std::string library : {"mpich", "mvapich", "openmpi:by_node=true"}) {
    const json row =
        rows_on("node0:4\\nnode1:3", "sim allreduce --system ideal --size 8 --library " + library)
            .at(0);
    EXPECT_THAT(row.at("algorithm").get<std::string>(), testing::StartsWith("leaders"));
    EXPECT_EQ(row.at("messages"), 2 * 5 + 2);
    EXPECT_EQ(row.at("nodes"), 2);
  }
}

// 13 GPUs lie as 7 and 6, so they have the adapters of 12.
TEST(UnevenNodes, AreNodesToAGroupOfAWorkload) {
  const auto step_on = [](int gpus, const std::string& placement) {
    const Outcome outcome =
        run("replay step.yaml --system dgx-h100 --library nccl --format json" + placement,
            fmt::format("echo 'training: {{layers: 4, hidden: 4096, sequence: 2048, batch: {0}, "
                        "data_parallel: {0}}}' > step.yaml; printf 'node0:7\\nnode1:6' > hosts",
                        gpus));
    EXPECT_EQ(outcome.err, "");
    return results_of(outcome).at(0).at("time_us").get<double>();
  };
  const double twelve = step_on(12, "");
  EXPECT_NEAR(step_on(13, ""), twelve, 0.05 * twelve);
  EXPECT_NEAR(step_on(13, " --placement hosts"), twelve, 0.05 * twelve);
}

}  // namespace
}  // namespace collsim::test
