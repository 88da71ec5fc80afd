// Input that is too large or too deep is refused, and the message names the limit.
#include <fmt/core.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

std::string times_over(std::size_t times, const std::string& piece) {
  std::string text;
  for (std::size_t count = 0; count < times; ++count) text += piece;
  return text;
}

class Limits : public testing::Test {
 protected:
  std::string refuse(std::string_view target, const std::string& bytes) {
    return refusal([&] { fuzz::target_named(target)({bytes, folder.path()}); });
  }

  TempDir folder;
};

TEST_F(Limits, StopAliasBombsAndDeepNestingInEveryKindOfYaml) {
  std::string bomb = "{a0: &a0 [x, x]";
  for (int level = 1; level < 40; ++level)
    bomb += fmt::format(", a{0}: &a{0} [*a{1}, *a{1}]", level, level - 1);
  const std::string long_text =
      "{a: &a " + std::string(100'000, 'x') + ", b: [" + times_over(200, "*a, ") + "]}";
  for (const char* target : {"system", "workload", "study", "graph", "rules"}) {
    SCOPED_TRACE(target);
    EXPECT_THAT(refuse(target, bomb + "}"), says({":1:", "limit of 500000 values"}));
    EXPECT_THAT(refuse(target, long_text), says({":1:", "16 MiB of text"}));
    EXPECT_THAT(refuse(target, "{a: &a [*a]}"), says({":1:", "inside what it names"}));
    EXPECT_THAT(refuse(target, "{a: " + std::string(10'000, '[')), says({":1:", "limit of 64"}));
    EXPECT_THAT(refuse(target, "{}" + std::string(2 * mebibyte, '#')), says({"larger than"}));
  }
}

TEST_F(Limits, BoundTheKeysOfAWorkload) {
  EXPECT_THAT(refuse("workload", "jobs: {" + std::string(300, 'j') + ": {trace: t}}"),
              says({"workload.yaml:1:", "limit of 256 letters"}));
  std::string jobs = "jobs:\n";
  for (int job = 0; job <= 10'000; ++job) jobs += fmt::format("  j{}: {{trace: t}}\n", job);
  EXPECT_THAT(refuse("workload", jobs), says({"workload.yaml:10002:", "limit of 10000 keys"}));
}

TEST_F(Limits, CountAllJobsTogether) {
  // The target allows 10,000 operations, and each job has 6000.
  const std::string one = "jobs:\n  a: &a {halo: {grid: 2, cells: 4, steps: 50}}\n";
  EXPECT_EQ(refuse("workload", one), "nothing was thrown");
  EXPECT_THAT(refuse("workload", one + "  b: *a\n"), says({"operations pass the limit"}));

  // A Chakra trace of one computation.
  folder.write("t.0.et", "\x04\x08\x01\x18\x04");
  EXPECT_THAT(
      refuse("workload",
             "jobs:\n  a: {trace: t.0.et, ranks: 2200000}\n  b: {trace: t.0.et, ranks: 2200000}\n"),
      says({"workload.yaml:3:", "4400000 ranks pass the limit"}));
}

TEST_F(Limits, BoundXmlAndJson) {
  for (const char* target : {"simgrid_platform", "nccl_topology", "msccl"}) {
    SCOPED_TRACE(target);
    EXPECT_THAT(
        refuse(target, "<system>" + times_over(99, "<a>") + times_over(99, "</a>") + "</system>"),
        says({":1:", "limit of 64"}));
    EXPECT_THAT(refuse(target, "<system>" + times_over(1'000'000, "<a/>")),
                says({"limit of 1000000 tags"}));
  }
  EXPECT_THAT(refuse("groups", std::string(mebibyte, '[')), says({"limit of 1000000 lists"}));
}

TEST_F(Limits, BoundLinesAndRows) {
  const std::string long_line = "\n" + std::string(16 * mebibyte + 1, '1');
  for (const char* target : {"slurm", "placement", "counts", "goal"})
    EXPECT_THAT(refuse(target, long_line), says({":2:", "limit of 16 MiB"})) << target;
  EXPECT_THAT(refuse("hpl", long_line.substr(1)),
              testing::EndsWith("HPL.dat:1: the line is longer than the limit of 16 MiB."));
  EXPECT_THAT(refuse("log", long_line), says({"log:2:", "limit of 1 MiB"}));
  EXPECT_THAT(refuse("counts", std::string(5'000'001, '\n')), says({"limit of 5000000 lines"}));
  EXPECT_THAT(
      refuse("slurm", "SwitchName=s Nodes=" + times_over(17, std::string(mebibyte, 'n') + "\\\n")),
      says({"fabric:1:", "continued line"}));
  EXPECT_THAT(refuse("log", "@nodes=2\n# OSU MPI Latency Test v7.0\n# Size Latency (us)\n" +
                                times_over(100'001, "8 1.50\n")),
              says({"limit of 100000 rows"}));
}

TEST_F(Limits, BoundTheNamesOfAHostList) {
  EXPECT_THAT(refuse("hostlist", std::string(250, 'n') + "[0-999999]"), says({"255 letters"}));
  EXPECT_THAT(refuse("hostlist", std::string(200, 'n') + "[0-999999]"), says({"limit of 32 MiB"}));
}

TEST_F(Limits, StopAGzipBomb) {
  const Outcome outcome = run("replay t.goal.gz --system ideal",
                              "{ echo num_ranks 1; yes \"//$(printf %999s)\" | head -c 70M; } | "
                              "gzip >t.goal.gz");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"t.goal.gz", "limit of 100 times its size"}));
}

TEST_F(Limits, CountAStudysPointsBeforeMakingThem) {
  std::string study = "system: ideal\noperations: [bcast, reduce]\nsizes: [1";
  for (int first = 1; first < 4000; ++first) study += fmt::format(", \"{}:1T\"", first);
  const Outcome outcome = run("sweep " + folder.write("s.yaml", study + "]"));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"s.yaml:3:", "limit of 100000 points"}));
}

#ifndef __SANITIZE_ADDRESS__  // which cannot start under ulimit -v
TEST_F(Limits, HoldInAGibibyteOfMemory) {
  const std::string sim = "sim alltoallv --system hdr-cpu ";
  for (const std::string& arguments :
       {sim + "--set fabric.import=big", sim + "--set node.import=big", sim + "--placement ./big",
        sim + "--counts big", sim + "--algorithm ./big", sim + "--library openmpi:rules=big",
        std::string("topo --system ./big"), std::string("sweep big"),
        std::string("compare --system ideal big")}) {
    const Outcome outcome = run(arguments, "truncate -s 2G big && ulimit -v 1048576");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, says({"big is larger than the limit"})) << arguments;
  }
}

TEST_F(Limits, BlameTheFileThatMemoryCannotHold) {
  const Outcome outcome =
      run("replay <(printf 'num_ranks 1\\nrank 0 {\\n'; yes 'calc 1') --system ideal",
          "ulimit -v 524288");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"/dev/fd/", "more memory than the limit of 512 MiB"}));
}
#endif

}  // namespace
}  // namespace collsim::test
