// Non-blocking calls, by OSU's definition of overlap.
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

// Recursive doubling on 16 ranks of `ideal` is 4 rounds of 2 us and 8 us.
json overlapped(const std::string& flags) {
  return results(
             "sim allreduce --system ideal --nodes 16 --algorithm recursive_doubling --size 100000 "
             "--overlap " +
             flags)
      .at(0);
}

// The start begins one round, and so does each test that finds the last one ended.
TEST(Overlap, EachTestHidesOneMoreRound) {
  for (const auto& [tests, rounds_left] : {std::pair(0, 3), std::pair(1, 2), std::pair(2, 1)}) {
    const json row = overlapped(fmt::format("--tests {}", tests));
    EXPECT_EQ(std::tuple(row.at("timing"), row.at("time_us"), row.at("compute_us")),
              std::tuple("mean", 40, 40));
    EXPECT_NEAR(row.at("overall_us"), 40 + 10 * rounds_left, 1e-4);
    EXPECT_NEAR(row.at("overlap_percent"), 100 - 25 * rounds_left, 1e-2);
  }
  // Tests every 8 us find a round ended only every other time: rounds start at 0, 16, 32 and 42.
  EXPECT_NEAR(overlapped("--tests 4").at("overall_us"), 52, 1e-4);
}

TEST(Overlap, AThreadOrTheAdapterHidesItAll) {
  EXPECT_EQ(overlapped("--progress thread").at("overlap_percent"), 100);
  const std::string adapter = "--progress adapter --set nic.core_direct.enabled=true";
  EXPECT_EQ(overlapped(adapter).at("overlap_percent"), 100);
  // But the caller's own core still reduces, for 4 times 5 us; a thread has another.
  const std::string slowly = " --set host.reduce_bandwidth=20GB/s";
  EXPECT_NEAR(overlapped(adapter + slowly).at("overall_us"), 60 + 20, 1e-4);
  EXPECT_NEAR(overlapped("--progress thread" + slowly).at("overall_us"), 60, 1e-4);
}

// A rendezvous waits for its receiver to answer, which takes a test of its own.
TEST(Overlap, ARendezvousNeedsATest) {
  const auto percent = [](int tests) {
    return results(fmt::format("sim bcast --algorithm linear --system hdr-cpu "
                               "--nodes 2 --size 16M --overlap --tests {}",
                               tests))
        .at(0)
        .at("overlap_percent")
        .get<double>();
  };
  EXPECT_NEAR(percent(0), 0, 1);
  EXPECT_NEAR(percent(1), 50, 1);
  EXPECT_NEAR(percent(9), 90, 1);
}

// Four at once share each round's latency, and its link.
TEST(Overlap, CallsInFlightShareTheTime) {
  const json row = results(
                       "sim allreduce --system ideal --nodes 16 --algorithm recursive_doubling "
                       "--size 100000 --in-flight 4")
                       .at(0);
  EXPECT_NEAR(row.at("time_us"), 4 * (2 + 4 * 8) / 4.0, 1e-4);
  EXPECT_EQ(std::tuple(row.at("messages"), row.at("overall_us")), std::tuple(64, nullptr));
}

// Each call copies its buffer to the host and back, and one core makes all these copies.
TEST(Overlap, MpiStagesNonBlockingGpuReductionsThroughTheHost) {
  const json row = results(
                       "sim allreduce --system dgx-h100 --nodes 2 --library openmpi --size 100MB "
                       "--in-flight 2 --set gpu.memcpy.pageable_bandwidth=1GB/s")
                       .at(0);
  EXPECT_GT(row.at("time_us"), 2 * 100'000);
}

TEST(Overlap, EveryAlgorithmCanBeSimulatedNonBlocking) {
  for (const char* progress : {"--tests 2", "--progress adapter"}) {
    for (const json& row :
         results(fmt::format("sim all --algorithm all --system hdr-cpu --nodes 2 --ranks-per-node "
                             "2 --size 200K --in-flight 2 --overlap {}",
                             progress)))
      EXPECT_GE(row.at("overall_us"), row.at("compute_us")) << row;
  }
}

TEST(Overlap, RunsForRealWithRightResults) {
  for (const char* flags : {"--tests 3 --algorithm all", "--progress thread --in-place"}) {
    const json rows = results(fmt::format(
        "emu all --ranks 3 --size 40K --in-flight 2 --warmup 0 --repeats 1 --overlap {}", flags));
    EXPECT_GE(rows.size(), 14);
    for (const json& row : rows) {
      EXPECT_EQ(row.at("wrong"), 0) << row;
      EXPECT_GE(row.at("overall_us"), row.at("compute_us")) << row;
    }
  }
}

TEST(Overlap, RefusesFlagsThatContradict) {
  for (const auto& [arguments, cause] : std::vector<std::array<std::string, 2>>{
           {"sim barrier --system ideal --tests 2", "need --overlap"},
           {"sim barrier --system ideal --overlap --tests 2 --progress thread",
            "needs --progress calls"},
           {"sim barrier --system ideal --overlap --timing queued", "must be mean"},
           {"sim barrier --system ideal --overlap --progress adapter",
            "nic.core_direct.enabled is false"},
           {"sim pingpong --system ideal --overlap", "does not apply to pingpong"},
           {"sim pingpong --system ideal --in-flight 2", "does not apply to pingpong"},
           {"emu barrier --ranks 2 --overlap --progress adapter", "only `sim` offers"}}) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, says({cause}));
  }
}

}  // namespace
}  // namespace collsim::test
