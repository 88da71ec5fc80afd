#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

// On `ideal`, a message takes 2 us, and one more for each 12,500 bytes. These are so many times
// that.
std::string pingpongs(const std::vector<std::pair<int, double>>& sizes_and_factors) {
  std::string text = "# OSU MPI Latency Test v5.7\n# Size Latency (us)\n";
  for (const auto& [size, factor] : sizes_and_factors)
    text += fmt::format("{} {:.2f}\n", size, factor * (2 + size / 12'500.0));
  return text;
}

class Compare : public testing::Test {
 protected:
  std::string command_for(const std::string& log) {
    return "compare --system ideal " + folder.write("osu.txt", log) + "@nodes=2";
  }
  TempDir folder;
};

TEST_F(Compare, GivesEachMeasurementItsErrorInOrder) {
  const json rows = results(command_for(pingpongs({{25'000, 1.25}, {0, 1}, {25'000, 0.5}})));
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0].at("operation"), "pingpong");
  EXPECT_EQ(rows[0].at("library"), "openmpi");
  EXPECT_EQ(rows[0].at("measured_us"), 5);
  EXPECT_EQ(rows[0].at("predicted_us"), 4);
  EXPECT_NEAR(rows[0].at("error"), -0.2, 1e-9);
  EXPECT_NEAR(rows[1].at("error"), 0, 1e-9);
  EXPECT_NEAR(rows[2].at("error"), 1, 1e-9);
}

TEST_F(Compare, SumsUpBySizeAndFailsOnAnyRange) {
  const std::string command =
      command_for(pingpongs({{0, 1}, {12'500, 1.25}, {125'000, 0.8}, {125'000'000, 0.5}}));
  EXPECT_THAT(run(command).out,
              testing::ContainsRegex("small[^\n]* 2 +10.0% +18.0%\nmiddle +1 +25.0% +25.0%\n"
                                     "large[^\n]* 1 +100.0% +100.0%\nall +4 +22.5% +77.5%"));
  EXPECT_EQ(run(command + " --fail-above 101").status, 0);
  const Outcome failed = run(command + " --fail-above 30%");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, says({"above 30%", "large (from 64 MiB): 100%"}));
  EXPECT_EQ(run(command + " --fail-above much").status, 2);
}

TEST_F(Compare, DoesNotPassACableAtHalfItsRate) {
  std::vector<std::pair<int, double>> rows;
  for (int size = 1; size <= 4 << 20; size *= 2)
    rows.emplace_back(size, (2 + size / 6250.0) / (2 + size / 12'500.0));
  const Outcome outcome = run(command_for(pingpongs(rows)) + " --fail-above 10");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says({"middle"}));
}

TEST_F(Compare, NamesHardwareThatContradictsTheSystem) {
  const auto errors = [&](const std::string& system, const std::string& log) {
    return run(fmt::format("compare --system {} {}", system, folder.write("log.txt", log))).err;
  };
  const std::string h100 = read_file(fixture("cases/nccl_blocking.txt"));
  EXPECT_EQ(errors("dgx-h100", h100), "");
  EXPECT_THAT(errors("dgx-h100", replaced(h100, "H100 80GB HBM3", "B200")),
              says({"log.txt:6", "contradicts", "NVIDIA B200", "H100s"}));
  EXPECT_THAT(errors("dgx-h200", h100), says({"contradicts", "H200s"}));
  EXPECT_THAT(errors("dgx-h100 --set library.nccl.generation=blackwell", h100),
              says({"contradicts", "blackwell"}));
  EXPECT_THAT(errors("dgx-h100", replaced(h100, "# Using",
                                          "a:1:1 [0] NCCL INFO Using network Socket\n# Using")),
              says({"contradicts", "TCP"}));
  const std::string emulated =
      "operation,library,algorithm,nodes,ranks,memory,timing,bytes,time_us,provider\n"
      "allreduce,,ring,1,2,host,slowest,8,20.5,net\n";
  EXPECT_THAT(errors("hdr-cpu", emulated), says({"log.txt:2", "contradicts", "TCP"}));
  const std::string on_one_node = replaced(emulated, ",net", ",shm");
  EXPECT_EQ(errors("hdr-cpu", on_one_node), "");
  EXPECT_THAT(errors("hdr-cpu", replaced(on_one_node, "ring,1", "ring,2")),
              says({"shared memory"}));
  EXPECT_EQ(errors("hdr-cpu", replaced(emulated, ",net", ",verbs;ofi_rxm")), "");
}

TEST_F(Compare, AsksForTheMemoryThatOsuHidesOnlyIfThereAreGpus) {
  const std::string log =
      folder.write("osu.txt", "# OSU MPI Multi Latency Test v7.4\n# Size Latency (us)\n8 1.50\n") +
      "@nodes=2,ranks=2";
  EXPECT_EQ(run("compare --system hdr-cpu " + log).status, 0);
  EXPECT_THAT(run("compare --system dgx-a100 " + log).err, says({"error", "memory=gpu"}));
  EXPECT_EQ(results("compare --system dgx-a100 " + log + ",memory=gpu").at(0).at("memory"), "gpu");
}

TEST_F(Compare, DoesNotPassARunThatCrashed) {
  const std::string command =
      command_for(pingpongs({{0, 1}}) + "mpirun noticed that process rank 1 exited on signal 11\n");
  EXPECT_EQ(results(command).size(), 1U);
  const Outcome outcome = run(command + " --fail-above 10");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says({"osu.txt:4", "crashed"}));
}

TEST_F(Compare, DoesNotPassALogWithARowThatCannotBeRead) {
  const std::string command = command_for(pingpongs({{0, 1}}) + "25000 4.0");
  EXPECT_EQ(results(command).size(), 1U);
  const Outcome outcome = run(command + " --fail-above 10");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says({"osu.txt:4", "cannot be read"}));
}

TEST_F(Compare, SaysWhatItCannotPredictOfOurOwnRuns) {
  const auto compared = [](const std::string& flags) {
    return shell("collsim sim barrier --system hdr-cpu --format csv " + flags +
                 " >log.csv && collsim compare log.csv --system hdr-cpu");
  };
  EXPECT_THAT(compared("--nodes 4 --placement random").err, says({"error", "at random"}));
  EXPECT_EQ(compared("--overlap").status, 2);
  EXPECT_THAT(run("compare log.csv --nodes 2").err, says({"LOG@nodes="}));
}

TEST_F(Compare, TellsASickPointFromAModelThatIsWrongThroughout) {
  const json spike =
      results(command_for(pingpongs({{1024, 1}, {2048, 4}, {4096, 1}, {8192, 3}, {16384, 3}})));
  EXPECT_TRUE(spike[0].at("symptom").is_null());
  EXPECT_THAT(spike[1].at("symptom"), says({"times as slow as 4 KiB"}));
  EXPECT_THAT(spike[3].at("symptom"), says({"3.0 times the prediction"}));
  EXPECT_THAT(spike[4].at("symptom"), says({"after a marked size"}));
  for (const json& row : results(command_for(pingpongs({{1024, 4}, {2048, 4}, {4096, 4}}))))
    EXPECT_TRUE(row.at("symptom").is_null());
}

TEST_F(Compare, PredictsWhatSimDoes) {
  for (const char* job :
       {"allreduce,bcast --system dgx-h100 --library nccl --timing queued --size 8,64K",
        "bcast,alltoall,allreduce --system dgx-h100 --library openmpi:version=4.1 --timing mean "
        "--size 64,1M",
        "bcast,allreduce --system dgx-h100 --library openmpi --root 3 --in-flight 4 --placement "
        "cyclic --size 64,1M",
        "allreduce,allgather --system dgx-h100 --memory host --cold --in-place --size 4K,1M",
        "bcast,alltoall --system dgx-h100 --memory host --strided 64 --placement cyclic --size "
        "4K,1M",
        "allgather --system dgx-h100 --memory host --algorithm all --transport dc --size 4K"}) {
    const json rows = results_of(
        shell(fmt::format("collsim sim {} --nodes 2 --format csv >log.csv && collsim compare "
                          "log.csv --system dgx-h100 --sharing fast --format json",
                          job)));
    ASSERT_GE(rows.size(), 4U);
    for (const json& row : rows) EXPECT_NEAR(row.at("error"), 0, 1e-9) << row;
  }
}

// A ring's pace is steady from the first call, so those that are not played are known exactly.
TEST_F(Compare, CarriesQueuedCallsOnAtTheirPace) {
  const std::string log =
      folder.write("many.csv",
                   "operation,library,algorithm,nodes,ranks,memory,timing,bytes,time_us\n"
                   "allgather,,ring,100,100,host,queued,1250000,1.0\n");
  EXPECT_NEAR(results("compare --system ideal " + log).at(0).at("predicted_us"), 99 * (2 + 1),
              1e-6);
}

TEST_F(Compare, NamesTheLineThatTheSystemCannotRun) {
  const std::string header =
      "operation,library,algorithm,nodes,ranks,memory,timing,bytes,time_us\n";
  for (const auto& [row, parts] : std::vector<std::pair<std::string, Words>>{
           {"allreduce,nccl,auto,1,16,gpu,queued,8,1.0\n",
            {"log.csv:2", "contradicts", "16 ranks", "8 GPUs"}},
           {"allreduce,gloo,auto,1,8,gpu,queued,8,1.0\n", {"log.csv:2", "gloo", "nccl"}},
           {"allreduce,,rign,1,8,gpu,queued,8,1.0\n", {"log.csv:2", "rign", "ring"}}}) {
    const Outcome outcome =
        run("compare --system dgx-a100 " + folder.write("log.csv", header + row));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says(parts));
    EXPECT_EQ(outcome.out, "");
  }
}

class MeasuredNodes : public ReferenceData {};

TEST_F(MeasuredNodes, AreFollowedByThePresets) {
  for (const char* gpu : {"a100", "h100"}) {
    const Outcome outcome =
        run(fmt::format("compare --system dgx-{0} --fail-above 20 {1}/{0}_*x8.csv", gpu,
                        file("measured/hgx-single-node")));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    // The median of all points is below 15%.
    EXPECT_THAT(outcome.out, testing::ContainsRegex("\nall +[0-9]+ +(1[0-4]|[0-9])\\.[0-9]%"));
  }
}

}  // namespace
}  // namespace collsim::test
