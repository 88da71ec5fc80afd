// Dispatch and combine, simulated and for real.
#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

json sim_of_experts(const std::string& arguments) { return results("sim " + arguments).at(0); }

double time_of_experts(const std::string& arguments) {
  return sim_of_experts(arguments).at("time_us");
}

// The expected number of `parts` of 256 experts that 8 different picks fall on.
double parts_visited(int parts) {
  double all_miss = 1;
  for (int pick = 0; pick < 8; ++pick) all_miss *= (256.0 - 256.0 / parts - pick) / (256 - pick);
  return parts * (1 - all_miss);
}

// The published figures of DeepSeek's DeepEP, on H800s with 400 Gb/s each. A token has 7168 values,
// and picks 8 of 256 experts.
struct DeepEpFigure {
  int ranks;
  double dispatch;
  double combine;
};

double time_on_h800(const std::string& call, int ranks, int tokens, int token_bytes) {
  return time_of_experts(fmt::format("{} --system dgx-h800 --nodes {} --tokens {} --size {}", call,
                                     ranks / 8, tokens, tokens * token_bytes));
}

// In GB/s, counting a token once for each node that it visits, including its own.
TEST(DeepEp, NormalModeIsWithinAFifthOfThePublishedTimes) {
  const std::string mode = " --algorithm deduplicated --max-nodes 4 --datatype ";
  for (const auto& [ranks, dispatch, combine] :
       {DeepEpFigure{16, 43, 43}, {32, 58, 57}, {64, 51, 50}}) {
    // On 8 nodes, nearly every token reaches the limit.
    const double pairs = 4096 * std::min(parts_visited(ranks / 8), 4.0);
    EXPECT_NEAR(time_on_h800("dispatch" + mode + "f8e4m3", ranks, 4096, 7392) /
                    (pairs * 7392 / dispatch / 1e3),
                1, 0.2)
        << ranks;
    EXPECT_NEAR(time_on_h800("combine" + mode + "bf16", ranks, 4096, 14336) /
                    (pairs * 14336 / combine / 1e3),
                1, 0.2)
        << ranks;
  }
}

// In microseconds.
TEST(DeepEp, LowLatencyModeIsWithinAFifthOfThePublishedTimes) {
  const std::string mode = " --algorithm direct --datatype ";
  for (const auto& [ranks, dispatch, combine] : {DeepEpFigure{16, 118, 195},
                                                 {32, 155, 273},
                                                 {64, 173, 314},
                                                 {128, 192, 369},
                                                 {256, 194, 360}}) {
    EXPECT_NEAR(time_on_h800("dispatch" + mode + "f8e4m3", ranks, 128, 7408) / dispatch, 1, 0.2)
        << ranks;
    EXPECT_NEAR(time_on_h800("combine" + mode + "bf16", ranks, 128, 14336) / combine, 1, 0.2)
        << ranks;
  }
}

TEST(Experts, SendTheBytesOfTheClosedForms) {
  for (const char* operation : {"dispatch", "combine"}) {
    // In units of one rank's tokens, for each of the 16 ranks.
    const auto sent = [&](const std::string& flags) {
      return sim_of_experts(
                 fmt::format("{} --system ideal --nodes 4 --ranks-per-node 4 --size 1M {}",
                             operation, flags))
                 .at("payload_bytes")
                 .get<double>() /
             (16 << 20);
    };
    EXPECT_EQ(sent("--algorithm direct"), 8 * 15.0 / 16);
    // Every token picks every expert: 3 other nodes, and 3 other ranks on each of the 4.
    EXPECT_EQ(sent("--algorithm direct --experts 32 --top-k 32"), 2 * 15);
    EXPECT_EQ(sent("--algorithm deduplicated --experts 32 --top-k 32"), 3 + 4 * 3);
    EXPECT_EQ(sent("--algorithm deduplicated --experts 16 --top-k 1"), 0.75 + 0.75);
    EXPECT_NEAR(sent("--algorithm deduplicated --tokens 128") /
                    (0.75 * parts_visited(4) + 0.75 * parts_visited(16)),
                1, 0.03);
  }
}

// A cable of `ideal` takes 80 ns for 1000 bytes, and its nodes copy in no time.
TEST(Experts, CrossTheNetworkOnceForEachNodeIfDeduplicated) {
  const std::string job =
      "dispatch --system ideal --nodes 2 --ranks-per-node 4 --experts 8 --size 40960000 ";
  const double once = 4 * 40960000 * 80e-6;
  EXPECT_NEAR(time_of_experts(job + "--algorithm deduplicated") / once, 1, 0.01);
  EXPECT_NEAR(time_of_experts(job + "--algorithm direct") / once, 4, 0.01);
}

TEST(Experts, LeaveTheirRailOnlyIfDirect) {
  const auto slowdown = [](const std::string& algorithm) {
    const std::string job =
        "dispatch --system dgx-h800 --nodes 4 --size 8M --algorithm " + algorithm;
    return time_of_experts(job + " --set fabric.uplinks_per_leaf=1") / time_of_experts(job);
  };
  EXPECT_NEAR(slowdown("deduplicated"), 1, 1e-6);
  // Seven eighths of the traffic of a leaf's four NICs take its one uplink.
  EXPECT_GT(slowdown("direct"), 3);
}

TEST(Experts, AreSlowedByASeededSkew) {
  for (const char* call : {"dispatch --algorithm direct", "combine --algorithm deduplicated"}) {
    const auto time = [&](const std::string& flags) {
      return time_of_experts(fmt::format(
          "{} --system dgx-h800 --nodes 2 --size 32M --experts 16 --top-k 2 {}", call, flags));
    };
    EXPECT_GT(time("--skew 1"), 1.3 * time("--skew 0"));
    EXPECT_EQ(time("--skew 1 --seed 2"), time("--skew 1 --seed 2"));
    EXPECT_NE(time("--skew 1 --seed 2"), time("--skew 1 --seed 3"));
  }
}

TEST(Experts, FoldWithoutSkew) {
  for (const char* operation : {"dispatch", "combine"}) {
    for (const char* algorithm : {"direct", "deduplicated"}) {
      const std::string job = fmt::format(
          "{} --system dgx-h800 --nodes 8 --size 32M --algorithm {}", operation, algorithm);
      const json folded = sim_of_experts(job);
      EXPECT_EQ(folded.at("shortcuts"), "64-fold symmetry") << job;
      EXPECT_NEAR(folded.at("time_us").get<double>() / time_of_experts(job + " --exact"), 1, 0.01)
          << job;
    }
  }
}

TEST(Experts, RunForRealOnTwoNodes) {
  const json rows = results(
      "emu dispatch,combine --algorithm all --ranks 4 --ranks-per-node 2 --size 3000,600000 "
      "--datatype bf16 --tokens 150 --experts 12 --top-k 3 --skew 0.8 --seed 5 --warmup 0 "
      "--repeats 1 --timeout 120");
  EXPECT_EQ(rows.size(), 8);
  for (const json& row : rows) EXPECT_EQ(row.at("wrong"), 0) << row;
}

TEST(Experts, RefuseARoutingThatCannotBe) {
  for (const auto& [flags, part] : std::vector<std::pair<std::string, std::string>>{
           {"dispatch --experts 100", "100 experts cannot be dealt evenly to 32 ranks"},
           {"dispatch --tokens 0", "--tokens"},
           {"dispatch --experts 32 --top-k 40", "from 1 to 32"},
           {"combine --experts 32 --top-k 9 --max-nodes 1", "only 8 on 1 node"},
           {"combine --skew much", "not a number"},
           {"combine --skew nan", "the skew is nan"},
           {"combine --experts 32 --top-k 16 --skew 1.5", "from 0 to 1 "},
           {"dispatch --library openmpi", "openmpi has no dispatch"},
           {"allreduce --skew 1", "--skew does not apply to allreduce"}}) {
    const Outcome outcome = run("sim " + flags + " --system dgx-h800 --nodes 4 --size 1M");
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, says({part}));
  }
}

}  // namespace
}  // namespace collsim::test
