#include <fmt/core.h>

#include "models/base/text.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

class Tune : public testing::Test {
 protected:
  // `sim` with the file must take the times that `tune` has promised, and `sim` without it the
  // default's.
  void expect_promises_kept(const std::string& job, const std::string& emit,
                            const std::string& usual, const std::string& tuned) {
    const json rows = results(fmt::format("tune {} --sharing fast --emit {} -o {} --table {}.table",
                                          job, emit, file, file));
    const json with = results(fmt::format("sim {} {}", job, tuned));
    const json without = results(fmt::format("sim {} {}", job, usual));
    ASSERT_EQ(rows.size(), with.size());
    double best = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      EXPECT_EQ(rows[index].at("time_us"), with[index].at("time_us")) << rows[index];
      EXPECT_EQ(rows[index].at("default_us"), without[index].at("time_us")) << rows[index];
      EXPECT_GE(rows[index].at("gain"), 1) << rows[index];
      best = std::max(best, rows[index].at("gain").get<double>());
    }
    EXPECT_GT(best, 1.02);
  }

  TempDir folder;
  std::string file = folder.path() / "tuned";
};

TEST_F(Tune, WritesRulesThatOpenMpisProfileFollows) {
  expect_promises_kept("bcast --system hdr-cpu --nodes 6,16 --size 64,32K,4M", "openmpi",
                       "--library openmpi", "--library openmpi:rules=" + file);
  EXPECT_THAT(read_file(file), testing::Not(testing::HasSubstr("two_proc")));
}

TEST_F(Tune, WritesATableThatAlgorithmTakes) {
  expect_promises_kept("allreduce --system hdr-cpu --nodes 3,8 --ranks-per-node 4 --size 64,32K,4M",
                       "collsim", "", "--algorithm " + file);
}

TEST_F(Tune, WritesNcclChoicesThatItsProfileFollows) {
  expect_promises_kept("allreduce --system dgx-a100 --nodes 2 --size 64,256K,64M", "nccl",
                       "--library nccl", "--library nccl --algorithm " + file + ".table");
}

TEST_F(Tune, LeavesWhatItHasNotSimulatedToTheDefault) {
  for (const auto& [emit, usual, tuned] :
       {std::tuple("openmpi", "--library openmpi", "--library openmpi:rules=" + file),
        std::tuple("collsim", "", "--algorithm " + file)}) {
    std::filesystem::remove(file);
    const json rows = results(fmt::format(
        "tune allreduce,bcast --system hdr-cpu --nodes 6,8 --size 64,1M,2M --emit {} -o {}", emit,
        file));
    EXPECT_TRUE(std::ranges::any_of(rows, [](const json& row) { return row.at("gain") > 1.1; }));
    Words jobs{"--nodes 2,5,7,9 --size 64,1M,2M", "--nodes 8 --ranks-per-node 4 --size 64,2M",
               "--nodes 6,8 --size 8,60,68,32K,1020K,2052K,32M"};
    // Open MPI's classic format cannot tell these from 8 nodes.
    if (std::string(emit) == "collsim") jobs.emplace_back("--nodes 2 --ranks-per-node 4 --size 1M");
    for (const std::string& job : jobs) {
      const std::string command = "sim allreduce,bcast --system hdr-cpu " + job + " ";
      EXPECT_EQ(results(command + tuned), results(command + usual)) << emit << job;
    }
  }
}

TEST_F(Tune, CoversTheSizesInBetweenOnlyWhereItGains) {
  const std::string job = " allreduce,bcast --system hdr-cpu --nodes 6 --sharing fast ";
  results("tune" + job + "--size 8:4M --emit openmpi -o " + file);
  std::string sizes = "12";
  for (int size = 32; size <= 4 << 20; size *= 2) sizes += fmt::format(",{}", size - 4);
  const std::string command = "sim" + job + "--size " + sizes + " --library openmpi";
  const json without = results(command);
  const json with = results(command + ":rules=" + file);
  int gains = 0;
  for (std::size_t index = 0; index < with.size(); ++index) {
    EXPECT_LE(with[index].at("time_us"), without[index].at("time_us")) << with[index];
    gains += with[index].at("time_us") < without[index].at("time_us") ? 1 : 0;
  }
  EXPECT_GT(gains, 0);
}

TEST_F(Tune, DoesNoHarmWhereOpenMpiHasAsManyRanksOnFewerNodes) {
  const std::string job = " allreduce,bcast --system hdr-cpu --size 4K:64K --sharing fast ";
  const auto worst_loss = [&](const std::string& flags) {
    results("tune" + job + "--nodes 16 --emit openmpi -o " + file + flags);
    double worst = 0;
    for (const int nodes : {1, 2, 4, 8}) {
      const std::string command = fmt::format(
          "sim{}--nodes {} --ranks-per-node {} --library openmpi", job, nodes, 16 / nodes);
      const json without = results(command);
      const json with = results(command + ":rules=" + file);
      for (std::size_t index = 0; index < with.size(); ++index)
        worst = std::max(worst, with[index].at("time_us").get<double>() /
                                    without[index].at("time_us").get<double>());
    }
    return worst;
  };
  EXPECT_LE(worst_loss(""), 1.05);
  EXPECT_GT(worst_loss(" --ranks-per-node 1"), 1.05);
}

TEST_F(Tune, SaysWhatOtherLayoutsCost) {
  const std::string request =
      "tune bcast --emit openmpi --system hdr-cpu --nodes 8 --size 32M -o t";
  EXPECT_THAT(run(request).err, says({"1 choice left out the fastest", "--ranks-per-node"}));
  EXPECT_THAT(run(request + " --ranks-per-node 1").err, testing::Not(says({"left out"})));
}

TEST_F(Tune, RefusesRulesThatWouldCrashOrNotApply) {
  for (const auto& [job, cause] :
       {std::pair("scatter", "send count"),
        {"gather", "send count"},
        {"bcast --ranks-per-node 2 --set library.openmpi.by_node=true", "by_node=false"}}) {
    const Outcome outcome =
        run(fmt::format("tune {} --emit openmpi --system hdr-cpu --nodes 4 -o {}", job, file));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says({cause}));
  }
}

TEST_F(Tune, WritesRulesThatLaterOpenMpisCanRun) {
  results(
      "tune allgather --emit openmpi --system ideal --set fabric.link.latency=1ms --nodes 7,34 "
      "--size 1K:8M -o " +
      file);
  EXPECT_THAT(read_file(file), says({"--mca coll ^han", " 2 2 0 # bruck"}));
  EXPECT_THAT(read_file(file), testing::Not(says({" 0 0 # bruck"})));
}

struct NcclTunerCall {
  std::string_view collective;
  std::uint64_t bytes;
  int nodes;
  int ranks;
  Names ruled_out{};  // algorithms and protocols
};

// As NCCL's example plug-in answers: algorithm, protocol and channels.
std::string ask_nccl_tuner(const std::string& text, const NcclTunerCall& call) {
  for (const std::string_view line : lines_of(text)) {
    const Names row = split(line, ',');
    if (row[0] != call.collective) continue;
    const auto matches = [](std::string_view field, int value) {
      return field == "-1" || field == std::to_string(value);
    };
    if (std::stoull(std::string(row[1])) <= call.bytes &&
        call.bytes <= std::stoull(std::string(row[2])) && matches(row[6], call.nodes) &&
        matches(row[7], call.ranks) && std::ranges::find_first_of(row, call.ruled_out) == row.end())
      return join({row[3], row[4], row[5]}, ",");
  }
  return "no row, so one channel";
}

TEST_F(Tune, LeavesNoNcclCallOnOneChannel) {
  results("tune allreduce --emit nccl --system dgx-h100 --nodes 1,2 --size 1M,32M,64M -o " + file);
  const std::string text = read_file(file);
  const Names all_but_ring{"tree", "nvls", "nvls_tree", "pat", "ll", "ll128"};
  for (const char* collective :
       {"allreduce", "allgather", "reducescatter", "broadcast", "reduce"}) {
    for (const int nodes : {1, 2, 64}) {
      EXPECT_EQ(ask_nccl_tuner(text, {collective, 1U << 30U, nodes, 8 * nodes, all_but_ring}),
                "ring,simple,0");
      EXPECT_THAT(ask_nccl_tuner(text, {collective, 1U << 30U, nodes, 8 * nodes}),
                  testing::EndsWith(",0"));
      // NCCL's latencies are lowest for LL.
      EXPECT_THAT(ask_nccl_tuner(text, {collective, 256, nodes, 8 * nodes}),
                  testing::EndsWith(",ll,0"));
    }
  }
  EXPECT_THAT(text, testing::Not(testing::ContainsRegex("(nvls|nvls_tree|pat),simple,[1-9]")));
}

TEST_F(Tune, RepeatsNcclsOwnChoicesForSizesThatItHasNotTried) {
  const std::string job = " allreduce --system dgx-a100 --nodes 2 ";
  results("tune" + job + "--emit nccl --size 8 -o " + file);
  for (const json& row : results("sim" + job + "--library nccl --size 3K:100M")) {
    const std::string variant = row.at("algorithm");
    std::string protocol = variant.find("=ll") == std::string::npos ? "simple" : "ll";
    if (variant.find("=ll128") != std::string::npos) protocol = "ll128";
    EXPECT_EQ(ask_nccl_tuner(read_file(file), {"allreduce", row.at("bytes"), 2, 16}),
              (variant.starts_with("channel_ring") ? "ring," : "tree,") + protocol + ",0");
  }
}

TEST_F(Tune, CountsAnNvlinkDomainAsOneNodeForNccl) {
  results("tune allreduce --emit nccl --system gb200-nvl72 --nodes 4,5 --size 1M -o " + file);
  EXPECT_THAT(read_file(file), says({",1,16\n"}));
  EXPECT_THAT(read_file(file), testing::Not(says({",4,16\n"})));
}

TEST_F(Tune, FindsTheTextbookChoices) {
  const json rows = results("tune allreduce --system ideal --nodes 16 --size 64M -o " + file);
  // The data that must leave each node, in the fewest steps that a way without contention has.
  EXPECT_LE(rows.at(0).at("time_us"), 8 * 2 + 2 * 15.0 / 16 * (64 << 20) / 12'500 + 1e-3);
  EXPECT_THAT(run("tune alltoall --emit nccl --system dgx-a100 -o " + file).err,
              says({"tuner has no alltoall"}));
  EXPECT_THAT(run("tune scan --emit openmpi --system ideal -o " + file).err,
              says({"cannot choose for scan"}));
}

TEST_F(Tune, SetsATablesChoiceBesideItsRivalForReal) {
  const std::string table = folder.write("t",
                                         "\xEF\xBB\xBF"
                                         "collsim selection table 1\r\nallreduce\t4 0 ring # "
                                         "small\r\nAllreduce 4 1K rabenseifner\r\n");
  const json rows = results(
      "emu allreduce --ranks 2 --size 8,1K --repeats 1 --rival recursive_doubling --algorithm " +
      table);
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_THAT((Words{rows[0].at("algorithm"), rows[1].at("algorithm")}),
              testing::UnorderedElementsAre("ring", "recursive_doubling"));
  EXPECT_THAT((Words{rows[2].at("algorithm"), rows[3].at("algorithm")}),
              testing::UnorderedElementsAre("rabenseifner", "recursive_doubling"));
  EXPECT_EQ(rows[0].at("winner"), true);
  for (const auto& [text, part] :
       {std::pair("collsim selection table 3\n", "t:1"),
        std::pair("collsim selection table 2\nbcast 2 2 8 4 linear", "t:2"),
        std::pair("collsim selection table 2\nbcast 2 2 4 8 linear\nbcast 2 2 0 4 linear", "t:3"),
        std::pair("collsim selection table 1\n\nbcast 2 0 rnig", "t:3")})
    EXPECT_THAT(run("sim bcast --system ideal --algorithm " + folder.write("t", text)).err,
                says({part}));
}

}  // namespace
}  // namespace collsim::test
