#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

struct Dat {
  int n = 512;
  int p = 1;
  int q = 1;
  std::string bcasts = "1\n0";
  std::string depths = "1\n0";
  int swap = 0;

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "HPLinpack\n\nHPL.out\n6\n1 Ns\n{} 9 Ns\n1\n64\n0\n1\n{} "
        "Ps\n{}\n16.0\n1\n2\n1\n4\n1\n2\n1\n1\n{}\n{}\n{}\n64\n0\n0\n1\n8\n",
        n, p, q, bcasts, depths, swap);
  }
};
const Dat every_variant{
    .n = 1000, .p = 2, .q = 5, .bcasts = "6\n0 1 2 3 4 5", .depths = "4\n0 1 2 99", .swap = 2};

using Hpl = Replay;

TEST_F(Hpl, DoesTheWorkOfAnLuFactorisationInEveryVariant) {
  for (const std::string flags :
       {"", "--non-blocking", "--bcast knomial --non-blocking --progress thread", "--bcast auto"}) {
    const json rows = play("HPL.dat", every_variant.text(), "--system ideal " + flags);
    ASSERT_EQ(rows.size(), 24U);
    EXPECT_EQ(rows[7].at("job"), "WR11C2R4");
    for (const json& row : rows) {
      // Every grid row repeats the solve for U, NB N^2 / 2 operations.
      const double flops = 2e9 / 3 + 64 * 1e6 / 2;
      EXPECT_NEAR(row.at("compute_us").get<double>() * 10 * 1000, flops, flops / 100) << row;
      EXPECT_NEAR(row.at("gflops").get<double>() * row.at("time_us").get<double>() * 1000,
                  2e9 / 3 + 1.5e6, 1);
    }
  }
}

TEST_F(Hpl, TakesThePanelsInTurnWithoutLookAhead) {
  // Two panels on two columns. Rank 0 factors and sends, rank 1 updates, factors and sends, and
  // rank 0 updates the right-hand side; one block of the solution then crosses.
  const double square = 64 * 64;
  const double flops = (128 - 64.0 / 3) * square + 64 * (64 * 192.0) + (64 - 64.0 / 3) * square +
                       square + 128 * 128 / 2.0;
  const double bytes = 8 * ((2 * square + 65) + (square + 65));
  const double last_hop = 2 + 8 * 64 / 12'500.0;
  EXPECT_NEAR(time_of("HPL.dat", Dat{.n = 128, .q = 2}.text()),
              flops / 1000 + 2 * 2 + bytes / 12'500 + last_hop, 1e-4);
}

TEST_F(Hpl, GainsFromLookAheadAndThenFromANonBlockingBroadcast) {
  const std::string dat = Dat{.n = 2048, .q = 4, .depths = "2\n0 1"}.text();
  const std::string slow_links =
      "--system ideal --set fabric.link.bandwidth=1Gb/s --bcast binomial";
  const json blocking = play("HPL.dat", dat, slow_links);
  const json overlapping = play("HPL.dat", dat, slow_links + " --non-blocking --progress thread");
  EXPECT_EQ(overlapping[0].at("time_us"), blocking[0].at("time_us"));
  EXPECT_LT(overlapping[1].at("time_us"), 0.9 * blocking[1].at("time_us").get<double>());
  EXPECT_GT(overlapping[1].at("overlapped_us"), 0);
  const json rings = play("HPL.dat", dat);
  EXPECT_LT(rings[1].at("time_us"), rings[0].at("time_us"));
}

TEST_F(Hpl, SendsAnAllreduceForEachPivotAndSwapsAsAsked) {
  for (const auto& [swap, operation] : {std::pair(0, "allreduce"), std::pair(1, "bcast")}) {
    std::map<std::string, json> rows;
    for (const json& row :
         play("HPL.dat", Dat{.p = 4, .swap = swap}.text(), "--system ideal --rows collective"))
      rows[row.at("group")] = row;
    EXPECT_EQ(rows.at("column: pivots").at("bytes"), 512 * 8 * (2 * 64 + 4));
    EXPECT_EQ(rows.at("column: swap").at("operation"), operation);
    EXPECT_EQ(rows.at("column: swap").at("bytes"), 8 * 64 * (64 * (7 * 8 / 2) + 8));
  }
}

TEST_F(Hpl, SendsTheSameMessagesWhereverItRuns) {
  const std::string dat =
      Dat{.n = 256, .p = 2, .q = 2, .bcasts = "2\n1 4", .depths = "1\n1"}.text();
  const json simulated = play("HPL.dat", dat, "--system dgx-a100");
  for (const std::string place : {"--loggops default", "--emu"}) {
    const json rows = play("HPL.dat", dat, place);
    for (std::size_t row = 0; row < 2; ++row)
      EXPECT_EQ(rows.at(row).at("payload_bytes"), simulated[row].at("payload_bytes")) << place;
  }
}

TEST_F(Hpl, PrintsAsHplDoesAndNamesABadLine) {
  EXPECT_THAT(run(command("HPL.dat", Dat{}.text(), "--system ideal")).out,
              testing::ContainsRegex("T/V +N +NB +P +Q +Time +Gflops\n-{80}\nWR00C2R4 +512 +64 +1 "
                                     "+1 +0\\.09[0-9]+ +[0-9.]+e[-+]0[01]\n"));
  EXPECT_THAT(failure("HPL.dat", Dat{.bcasts = "2\n1 6"}.text()),
              says({"status 2", "HPL.dat:23", "BCAST"}));
  EXPECT_THAT(failure("HPL.dat", Dat{.depths = "2\n1 DEPTHs"}.text()),
              says({"HPL.dat:25", "2 values of DEPTH", "has 1"}));
  EXPECT_THAT(failure("HPL.dat", Dat{}.text().substr(0, 40)), says({"HPL.dat:8", "cut off"}));
}

TEST_F(Hpl, SkipsPivotSearchesOnceTheyHaveSettled) {
  const std::string dat = Dat{.n = 8000, .p = 4, .q = 3, .depths = "1\n1"}.text();
  const std::string flags = "--system hdr-cpu --ranks-per-node 3";
  const json quick = play("HPL.dat", dat, flags).at(0);
  const json exact = play("HPL.dat", dat, flags + " --exact").at(0);
  EXPECT_EQ(quick.at("shortcuts"), "steady state");
  EXPECT_TRUE(exact.at("shortcuts").is_null());
  // On a slow network, the other ranks would notice if the searches were missing.
  EXPECT_TRUE(play("HPL.dat", dat, flags + " --set fabric.link.bandwidth=1Gb/s")
                  .at(0)
                  .at("shortcuts")
                  .is_null());
  EXPECT_NEAR(quick.at("time_us").get<double>() / exact.at("time_us").get<double>(), 1, 0.01);
  for (const char* field : {"messages", "payload_bytes", "compute_us"})
    EXPECT_EQ(quick.at(field), exact.at(field)) << field;
}

using Halo = Replay;

TEST_F(Halo, TradesFacesBesideTheInterior) {
  // Six faces of 80,000 bytes share a cable.
  const std::string keys =
      "halo: {grid: 3, cells: 100, steps: 2, flops_per_cell: 1, allreduce_every: 0";
  EXPECT_NEAR(time_of("w.yaml", keys + ", overlap: false}"), 2 * (2 + 6 * 6.4 + 1000), 1e-3);
  EXPECT_NEAR(time_of("w.yaml", keys + "}"), 2 * 1000, 1e-3);
  EXPECT_EQ(play("w.yaml", keys + ", neighbours: 26}").at(0).at("payload_bytes"),
            2 * 27 * 8 * (102 * 102 * 102 - 100 * 100 * 100));
  EXPECT_EQ(play("w.yaml", keys + ", periodic: false}").at(0).at("messages"), 2 * 2 * 3 * 2 * 9);
}

using Jobs = Replay;

TEST_F(Jobs, SlowEachOtherOnlyWhereTheyShareALink) {
  folder.write("one.goal",
               "num_ranks 2\nrank 0 {\nsend 1250000b to 1\n}\nrank 1 {\nrecv 1b from 0\n}\n");
  const std::string jobs = "jobs: {a: {trace: one.goal}, b: {trace: one.goal}}\n";
  const std::string tree =
      "--system ideal --set fabric.topology=fat_tree --set fabric.hosts_per_leaf=2 --set "
      "fabric.uplinks_per_leaf=1";
  EXPECT_EQ(play("w.yaml", jobs, tree).at(1).at("slowdown"), 1);
  const json job = play("w.yaml", jobs + "placement: interleaved", tree).at(1);
  EXPECT_EQ(job.at("job"), "b");
  EXPECT_EQ(job.at("alone_us"), 104);
  EXPECT_EQ(job.at("time_us"), 204);
  EXPECT_NEAR(job.at("slowdown"), 204.0 / 104, 1e-9);
  EXPECT_EQ(job.at("messages"), 1);
  EXPECT_THAT(failure("w.yaml", jobs, "--system ideal --nodes 3 --ranks-per-node 1"),
              says({"status 2", "need 4 nodes"}));
}

TEST_F(Jobs, NameTheLineOfEachFault) {
  for (const auto& [text, parts] : std::vector<std::pair<std::string, Words>>{
           {"halo:\n  grid: 2\n  cels: 8", {"w.yaml:3", "\"cells\""}},
           {"halo:\n  grid: 2", {"w.yaml:2", "halo.cells is required"}},
           {"halo:\n  grid: [2, 2]\n  cells: 8", {"w.yaml:2", "three"}},
           {"trainig:\n  layers: 2", {"w.yaml:1", "\"training\""}},
           {"training: {layers: 1}\nhalo: {grid: 1, cells: 1}", {"w.yaml:2", "jobs"}},
           {"jobs: {a: {trace: w.yaml}}", {"is no trace"}}})
    EXPECT_THAT(failure("w.yaml", text), says(parts + Words{"status 2"}));
}

}  // namespace
}  // namespace collsim::test
