// No command may lose a file that a user has made.
#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

class Outputs : public testing::Test {
 protected:
  Outputs() {
    std::filesystem::copy(fixture("released"), folder.path(),
                          std::filesystem::copy_options::recursive);
    folder.write("hand.yaml", "extends: fitted.yaml\n");
    folder.write("s.yaml", "system: ideal\noperation: bcast\nsize: 8\n");
  }
  Outcome script(const std::string& commands) {
    return shell(fmt::format("cd {} && {}", folder.path().string(), commands));
  }
  std::string contents() { return script("find . -type f | sort | xargs cksum").out; }
  void expect_refused(const std::string& command, const std::string& cause) {
    const std::string before = contents();
    const Outcome outcome = script(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_EQ(outcome.out, "") << command;
    EXPECT_THAT(outcome.err, says({cause})) << command;
    EXPECT_EQ(contents(), before) << command;
  }

  TempDir folder;
  std::string job = " bcast --system ideal --nodes 2 --size 8";
  // Each command, which a path follows, with the file that the first release wrote for it.
  std::vector<std::pair<std::string, std::string>> writers{
      {"collsim sim" + job + " --report ", "page-head.html"},
      {"collsim emu barrier --ranks 2 --repeats 1 --report ", "page-head.html"},
      {"collsim compare --system hdr-cpu runs.csv --report ", "page-head.html"},
      {"collsim replay --system ideal " + sample("overlap.goal") + " --report ", "page-head.html"},
      {"collsim sim" + job + " --timeline ", "timeline.json"},
      {"collsim export" + job + " -o ", "call.goal"},
      {"collsim calibrate --system hdr-cpu --budget 1000 runs.csv -o ", "fitted.yaml"},
      {"collsim tune" + job + " --emit openmpi -o ", "tuned.rules"},
      {"collsim tune bcast --system dgx-a100 --nodes 1 --size 8 --emit nccl -o ",
       "nccl_tuner.conf"},
      {"collsim tune" + job + " -o ", "choices.table"},
      {"collsim tune" + job + " -o /dev/null --table ", "choices.table"},
      {"collsim sweep s.yaml -o ", "study.csv"},
      {"collsim sweep s.yaml --format json -o ", "study.csv"},
      {"collsim sweep s.yaml --format table -o ", "study.csv"}};
};

TEST_F(Outputs, ReplaceOnlyAFileOfTheirOwnKind) {
  folder.write("log.txt", "# OSU MPI Latency Test v5.7\n8 2.5\n");
  folder.write("hand.table", "collsim selection table 1\nbcast 2 0 linear\n");
  folder.write("profile.json", R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"X"}]})");
  folder.write("recorded.goal", read_file(sample("overlap.goal")));
  script("cp runs.csv other.csv; cp " + fixture("open_mpi.rules") + " hand.rules; collsim sim" +
         job + " --format json >sim.json");
  for (const auto& [command, own] : writers) {
    for (const char* other :
         {"log.txt", "other.csv", "sim.json", "hand.yaml", "hand.table", "hand.rules",
          "profile.json", "recorded.goal", "study.sweep/0-of-1.jsonl", "page-head.html",
          "tuned.rules", "nccl_tuner.conf", "study.csv"}) {
      if (other != own) expect_refused(command + other, "it exists, and is not");
    }
  }
}

TEST_F(Outputs, ReplaceWhatTheSameCommandWroteInAnyRelease) {
  for (const auto& [command, own] : writers) {
    const Outcome outcome =
        script(fmt::format("cp {1} out && echo stale >>out && {0}out && ! grep -x stale out && "
                           "{0}out && : >out && {0}out && test -s out",
                           command, own));
    EXPECT_EQ(outcome.status, 0) << command << outcome.err;
  }
}

TEST_F(Outputs, MayBeStandardOutputOrNothing) {
  for (const auto& [command, own] : writers) {
    // The last run accepts the piped text only if no table has been printed before it.
    const Outcome outcome = script(fmt::format(
        "set -o pipefail; {0}/dev/null && echo first >log && {0}/dev/stdout >>log && head -1 log | "
        "grep -x first && test $(wc -l <log) -gt 1 && {0}/dev/stdout | cat >piped && test -s piped "
        "&& {0}piped && rm piped",
        command));
    EXPECT_EQ(outcome.status, 0) << command << outcome.err;
  }
  EXPECT_EQ(script("test -c /dev/null").status, 0);
}

TEST_F(Outputs, NeverReplaceAnInputUnderAnyName) {
  script("ln -s fitted.yaml symbolic; ln fitted.yaml hard; mkdir deep");
  for (const char* name : {"fitted.yaml", "deep/../fitted.yaml", "symbolic", "hard"})
    expect_refused(fmt::format("collsim calibrate --system hand.yaml runs.csv -o {}", name),
                   "this command reads it");
  expect_refused("collsim tune" + job + " --emit openmpi --library openmpi:rules=tuned.rules -o " +
                     "tuned.rules",
                 "this command reads it");
}

// An output that standard output appends to is exempt from the test of its kind, so here only the
// list of inputs can save the file.
TEST_F(Outputs, AreCheckedAgainstEveryKindOfInput) {
  folder.write("hosts", "node0\nnode1\n");
  folder.write("counts", "1 2\n");
  folder.write("groups.json", "{}");
  folder.write("list.txt", "r0.txt\nr1.txt\n");
  folder.write("r0.txt", "0 init\n0 barrier\n0 finalize\n");
  folder.write("r1.txt", "1 init\n1 barrier\n1 finalize\n");
  folder.write("w.yaml", "jobs: {a: {trace: call.goal}}");
  folder.write("t.yaml",
               "system: hand.yaml\nworkloads: w.yaml\nalgorithms: ./choices.table\nplacement: "
               "./hosts\nlibrary: openmpi:rules=tuned.rules\n");
  script(fmt::format("cp -r {} {} {} {} .", sample("chakra"), fixture("graph.yaml"),
                     fixture("two-socket.xml"), fixture("exchange.msccl.xml")));
  const std::string sim = "sim allreduce --size 8 --nodes 2 --system ";
  for (const auto& [command, inputs] : std::vector<std::pair<std::string, Words>>{
           {sim + "hand.yaml --placement hosts --algorithm choices.table",
            {"hand.yaml", "fitted.yaml", "hosts", "choices.table"}},
           {sim + "hdr-cpu --set fabric.import=graph.yaml", {"graph.yaml"}},
           {sim + "hdr-cpu --set node.import=two-socket.xml", {"two-socket.xml"}},
           {"sim allgatherv --system ideal --nodes 2 --counts counts", {"counts"}},
           {"replay --system ideal --algorithm exchange.msccl.xml call.goal",
            {"exchange.msccl.xml", "call.goal"}},
           {"replay --system ideal --plugin ./hosts call.goal", {"hosts"}},
           {"replay --system ideal list.txt", {"list.txt", "r1.txt"}},
           {"replay --system ideal chakra --groups groups.json",
            {"chakra/data_parallel.1.et", "groups.json"}},
           {"compare --system hdr-cpu runs.csv@library=openmpi", {"runs.csv"}},
           {"sweep t.yaml --merge",
            {"t.yaml", "fitted.yaml", "w.yaml", "call.goal", "choices.table", "hosts",
             "tuned.rules"}}}) {
    for (const std::string& input : inputs)
      expect_refused(fmt::format("collsim {} --report /dev/stdout >>{}", command, input),
                     "this command reads it");
  }
}

TEST_F(Outputs, AreCheckedAgainstEachOther) {
  script("ln -s new dangling; touch empty; ln empty twin");
  for (const std::string& command :
       {"sim" + job + " --report new --timeline ./new",
        "sim" + job + " --report new --timeline dangling",
        "sim" + job + " --report empty --timeline twin", "tune" + job + " -o new --table new",
        std::string("sweep s.yaml -o new --report new"), std::string("sweep s.yaml -o s.sweep"),
        std::string("sweep s.yaml --state new/ -o new"),
        std::string("sweep study.yaml -o study.sweep/0-of-1.jsonl")})
    expect_refused("collsim " + command, "something else too");
}

TEST_F(Outputs, OfASweepIncludeItsShardsAndItsState) {
  script("cp runs.csv part.1-of-2.csv; cp runs.csv 0-of-1.jsonl");
  expect_refused("SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=2 collsim sweep s.yaml -o part.csv",
                 "part.1-of-2.csv");
  expect_refused("collsim sweep s.yaml --state .", "not the state of collsim sweep");
}

TEST_F(Outputs, KeepTheirModeAndTheirSymbolicLinks) {
  const Outcome outcome = script(fmt::format(
      "umask 022; chmod 600 call.goal; ln -s call.goal link; ln -s new dangling; collsim export{0} "
      "-o link && collsim export{0} -o dangling && cmp call.goal new && stat -c '%a %F' call.goal "
      "new link dangling",
      " bcast --nodes 3"));
  EXPECT_EQ(outcome.out,
            "600 regular file\n644 regular file\n777 symbolic link\n777 symbolic link\n");
}

}  // namespace
}  // namespace collsim::test
