#include "tests/mpi/launch.hpp"

namespace collsim::test {
namespace {

class Recording : public UnderMpi {};
INSTANTIATE_TEST_SUITE_P(Each, Recording, every_mpi, mpi_name);

TEST_P(Recording, ReplaysEveryMessageAndCount) {
  const Outcome outcome = launch(
      "--record run", "messages",
      "2>summary && grep warning summary >&2 && collsim replay run --system ideal --format json "
      "--algorithm alltoallv=pairwise --algorithm gatherv=direct");
  const json job = results_of(outcome).at(0);
  const int p = ranks();
  const int all_counts = p * (p + 1) / 2;
  EXPECT_EQ(job.at("ranks"), p);
  EXPECT_EQ(job.at("payload_bytes"), p * 101'321 + (p - 1) * all_counts + all_counts - 1);
  EXPECT_THAT(outcome.err, says({fmt::format("MPI_Put, and has only their duration ({} calls", p),
                                 fmt::format("{} calls of MPI_Put cannot be simulated", p)}));
}

// Each rank polls over 1000 times. Only in simulation is the time between two polls certain.
TEST_P(Recording, IsReadByOtf2PrintAndMergesPolls) {
  const Outcome outcome = launch(
      "--record run", "messages",
      R"(2>/dev/null && otf2-print -A run/traces.otf2 >events && grep -c '^ENTER.*"MPI_Test"' events)");
  EXPECT_EQ(outcome.err, "");
  EXPECT_GT(std::stoi(outcome.out), 0);
  if (GetParam() != "smpi") return;
  EXPECT_EQ(std::stoi(outcome.out), 2 * ranks());
}

// At 1 MB/s, the two messages take a second each, one after the other.
TEST_P(Recording, KeepsTheWaitOfAProbe) {
  const json job = results_of(launch("--record run", "probe",
                                     "&& collsim replay run --system ideal --set "
                                     "fabric.link.bandwidth=1MB/s --format json"))
                       .at(0);
  EXPECT_EQ(job.at("messages"), 2);
  EXPECT_GE(job.at("time_us"), 2e6);
}

TEST_P(Recording, ReplaysEveryCollective) {
  const json rows = results_of(launch(
      "--record run", "collectives",
      "&& collsim replay run --system hdr-cpu --library openmpi --rows collective --format json"));
  std::set<std::string> operations;
  for (const json& row : rows) operations.insert(row.at("operation").get<std::string>());
  EXPECT_EQ(operations.size(), 15 + 1);  // and the sends
}

class Archive : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_launch("openmpi")) GTEST_SKIP() << "it needs namespaces and Open MPI";
    ASSERT_EQ(under("openmpi", "launch 3 --record " + recording_ + " -- $PROGRAM messages").status,
              0);
  }
  // In `damage`, the working directory is a copy of the recording.
  [[nodiscard]] Outcome replay_after(const std::string& damage) const {
    return shell(fmt::format("cp -r {} run && (cd run && {}) && collsim replay run --system ideal",
                             recording_, damage));
  }

  TempDir folder_;
  std::string recording_ = folder_.path() / "run";
};

TEST_F(Archive, NamesTheFileThatIsMissingOrCutOff) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"rm traces/1.evt", "1.evt is missing"},
      {"rm traces/2.def", "2.def is missing"},
      {"rm traces.def", "traces.def is missing"},
      {"rm traces.otf2", "the recording is cut off"},
      {"truncate -s -100 traces/1.evt", "1.evt is cut off"},
      {"truncate -s 0 traces/0.evt", "0.evt is cut off"},
      {"truncate -s -9 traces.def", "traces.def is cut off"},
      {"truncate -s 20 traces.otf2", "traces.otf2 is cut off"},
      {R"(truncate -s 18 traces/1.evt && printf '\2\1' >>traces/1.evt)",
       "1.evt does not have the"}};
  for (const auto& [damage, cause] : cases) {
    const Outcome outcome = replay_after(damage);
    EXPECT_EQ(outcome.status, 2) << damage;
    EXPECT_THAT(outcome.err, says({cause}));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Archive, RefusesAnotherToolsCollectives) {
  const Outcome outcome =
      replay_after("sed -i 's/collsim recording/another recording/' traces.otf2");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"0.evt, record", "another tool"}));
}

// The launcher finds the folder empty, so only the second program can notice the first's recording.
TEST_F(Archive, IsNeverReplaced) {
  const Outcome outcome = under("openmpi", R"(
    start 1 collsim mpi --record run -- sh -c \
      "mkdir run && cp -r )" + recording_ + R"(/* run && exec $PROGRAM exit 0" && exit 9
    diff -r run )" + recording_);
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.err, says({"cannot write the recording"}));
}

}  // namespace
}  // namespace collsim::test
