// The program as a user runs it, from a folder that is not the checkout.
#include "models/base/text.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

TEST(Sim, PrintsATableWithUnits) {
  const Outcome outcome = run("sim allreduce --system dgx-h100 --nodes 2 --size 8:1K");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out,
              says({"16 ranks", "time (us)", "busbw (GB/s)", "8 B  recursive_", "1 KiB"}));
}

TEST(Sim, WritesEveryField) {
  // A ring of four takes six steps of 2 us and 20 us.
  const json row =
      results("sim allreduce --system ideal --nodes 4 --algorithm ring --size 1000003").at(0);
  const json expected{{"operation", "allreduce"},
                      {"library", nullptr},
                      {"algorithm", "ring"},
                      {"nodes", 4},
                      {"ranks", 4},
                      {"memory", "host"},
                      {"timing", "slowest"},
                      {"bytes", 1'000'000},
                      {"time_us", 132},
                      {"messages", 24},
                      {"payload_bytes", 6'000'000},
                      {"system", "ideal"},
                      {"transport", "rc"}};
  for (const auto& field : expected.items())
    EXPECT_EQ(row.at(field.key()), field.value()) << field.key();
  EXPECT_NEAR(row.at("algbw_GBps"), 1000 / 132.0, 1e-9);
  EXPECT_NEAR(row.at("busbw_GBps"), 1500 / 132.0, 1e-9);
  EXPECT_EQ(
      run("sim barrier --system ideal --nodes 4 --algorithm dissemination --format csv").out,
      "operation,library,algorithm,nodes,ranks,memory,timing,bytes,time_us,algbw_GBps,busbw_"
      "GBps,messages,payload_bytes,system,transport,queue_pairs,connection_bytes,cache_"
      "misses,mean_algbw_GBps,place,winner,overall_us,compute_us,overlap_percent,root,"
      "in_flight,conditions,shortcuts,library_algorithm,protocol,channels\n"
      "barrier,,dissemination,4,4,host,slowest,0,4,,,8,0,ideal,rc,3,198144,0,,,,,,,,1,,,,,\n");
}

TEST(Sim, RoundsBlocksDownAndTakesLists) {
  const json rows = results("sim allgather --system ideal --nodes 1,3 --size 0,100 --datatype f64");
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[1].at("bytes"), 96);
  EXPECT_EQ(rows[1].at("time_us"), 0);
  EXPECT_EQ(rows[1].at("algbw_GBps"), nullptr);
  EXPECT_EQ(rows[3].at("bytes"), 96);
  EXPECT_EQ(rows[3].at("nodes"), 3);
}

TEST(Sim, GivesTheSameBytesForASeedWhateverTheJobs) {
  const std::string job =
      "sim alltoall --system edr-cpu --set fabric.uplinks_per_leaf=3 --nodes 40 --size 1M:8M "
      "--placement random --format csv";
  const std::string first = run(job + " --seed 5 --jobs 1").out;
  EXPECT_EQ(run(job + " --seed 5 --jobs 4").out, first);
  EXPECT_NE(run(job + " --seed 6").out, first);
}

TEST(Sim, KeepsAUsersTextAsText) {
  const Outcome outcome = run("sim barrier --system '=1+1,\"x\".yaml' --format csv",
                              "echo 'extends: ideal' > '=1+1,\"x\".yaml'");
  EXPECT_THAT(outcome.out, says({R"(,"'=1+1,""x"".yaml",rc)"}));
}

TEST(Sim, FailsIfItCannotWrite) {
  const Outcome outcome = run("sim barrier --system ideal >/dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says({"cannot write"}));
}

TEST(Commands, RefuseBadInputWithStatus2AndNoResults) {
  const std::string sim = "sim allreduce --system ideal ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "no command"},
      {"simm", "mean \"sim\""},
      {"sim allreduce", "--system is required"},
      {"sim alreduce --system ideal", "mean \"allreduce\""},
      {"sim allreduce --system dgx-h10", "mean \"dgx-h100\""},
      {"sim allreduce --system .", "Is a directory"},
      {"sim bcast --system ideal --root 8", "from 0 to 7"},
      {"sim pingpong --system ideal --in-place", "does not apply"},
      {"sim allreduce --system dgx-h100 --ranks-per-node 9", "--memory host"},
      {sim + "--node 4", "mean \"--nodes\""},
      {sim + "--nodes 4 8", "belongs to no flag"},
      {sim + "--nodes 0", "outside the limits"},
      {sim + "--nodes 1,024", "thousands"},
      {sim + "--nodes 4194304 --ranks-per-node 2", "limit of 4194304 ranks"},
      {sim + "--nodes 1000000 --algorithm ring", "messages"},
      {sim + "--size 1G:8", "not a range"},
      {sim + "--size 8,", "number"},
      {sim + "--size=-8", "negative"},
      {sim + "--size 1000T", "limit"},
      {sim + "--memory gpu", "0 GPUs"},
      {sim + "--algorithm rings", "mean \"ring\""},
      {sim + "--set fabric.link.bandwidth=0Gb/s", "above zero"},
      {sim + "--set fabric.import=gone.txt", "No such file"},
      {sim + "--nodes 2,19 --set fabric.import=" + fixture("irregular.ibnetdiscover"), "only 18"},
      {"check --ranks 1:100000", "limits"},
      {"check bcast --algorithm ring", "binomial"},
      {"list system", "mean \"systems\""}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, says({cause})) << arguments;
  }
}

TEST(Commands, CheckCoversWhatListShows) {
  const json listed = results("list algorithms");
  const json checked = results("check --ranks 1:9");
  ASSERT_EQ(checked.size(), listed.size());
  for (std::size_t index = 0; index < listed.size(); ++index) {
    EXPECT_EQ(checked[index], (json{{"operation", listed[index].at("operation")},
                                    {"algorithm", listed[index].at("algorithm")},
                                    {"passed", true}}));
  }
  EXPECT_EQ(results("check barrier --ranks 3").at(2),
            (json{{"operation", "barrier"}, {"algorithm", "two_proc"}, {"passed", nullptr}}));
  EXPECT_EQ(run("check barrier --algorithm two_proc --ranks 3").status, 2);
  EXPECT_EQ(results("check --algorithm knomial --ranks 2").size(), 2U);
}

TEST(Commands, DescribeASystem) {
  EXPECT_EQ(results("topo --system dgx-h100 --nodes 64").at(0), (json{{"nodes", 64},
                                                                      {"switches", 16 + 8},
                                                                      {"cables", 512 + 512},
                                                                      {"gpus_per_node", 8},
                                                                      {"nics_per_node", 8},
                                                                      {"diameter", 4},
                                                                      {"bisection_GBps", 256 * 50},
                                                                      {"oversubscription", 1},
                                                                      {"degraded_cables", 0},
                                                                      {"most_ports", 64},
                                                                      {"route", nullptr},
                                                                      {"route_us", nullptr},
                                                                      {"route_GBps", nullptr}}));
  EXPECT_THAT(run("topo --system dgx-a100").out, says({"NVSwitch", "GPUDirect RDMA"}));
  EXPECT_THAT(run("list parameters --system ideal --set nic.mtu=1KiB").out,
              says({"nic.mtu: 1KiB  (--set)"}));
}

TEST_F(ReferenceData, WorkedCasesAreMetByBothSolvers) {
  const std::string table = read_file(file("../cases/ideal.tsv"));
  const Names lines = split(trim(table), '\n');
  ASSERT_GT(lines.size(), 1U);
  for (std::size_t line = 1; line < lines.size(); ++line) {
    const Names cells = split(lines[line], '\t');
    for (const char* sharing : {"fast", "simgrid"}) {
      SCOPED_TRACE(fmt::format("{} --sharing {}", cells.at(0), sharing));
      const json row = results(fmt::format("{} --sharing {}", cells.at(0), sharing)).at(0);
      EXPECT_NEAR(row.at("time_us").get<double>() / json::parse(cells.at(1)).get<double>(), 1,
                  1e-4);
      EXPECT_EQ(row.at("messages"), json::parse(cells.at(2)));
      EXPECT_EQ(row.at("payload_bytes"), json::parse(cells.at(3)));
    }
  }
}

TEST_F(ReferenceData, FilesFromTwoSitesCombine) {
  const json rows = results(fmt::format(
      "sim allreduce --system dgx-h100 --set fabric.import='{}' --set node.import='{}' --nodes 64 "
      "--size 8,1G",
      file("formats/ibnetdiscover/ndr-dgx-rails.txt"), file("formats/hwloc/h100x4-mlx5.v2.xml")));
  EXPECT_EQ(rows.at(1).at("ranks"), 256);
  // A node must send about twice the vector through four NDR cables.
  EXPECT_LT(rows.at(1).at("busbw_GBps"), 4 * 50);
}

}  // namespace
}  // namespace collsim::test
