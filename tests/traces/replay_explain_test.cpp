// --explain and --timeline of a replay.
#include <fstream>

#include "tests/support/training.hpp"

namespace collsim::test {
namespace {

using ReplayExplain = Training;

// Rank 0 computes for 50 us and sends for 102. Rank 1 computes for 20 us before that, off the
// path, and for 30 us after it.
const std::string relay =
    "num_ranks 2\nrank 0 {\na: calc 50000\nb: send 1250000b to 1\nb requires a\n}\n"
    "rank 1 {\na: calc 20000\nb: recv 1250000b from -1\nc: calc 30000\nb requires a\nc requires "
    "b\n}\n";

TEST_F(ReplayExplain, FollowsAMessageToItsSender) {
  const json job = play("t.goal", relay, "--system ideal --explain").at(0);
  EXPECT_NEAR(job.at("path_compute_us"), 80, 1e-6);
  EXPECT_NEAR(job.at("path_messages_us"), 102, 1e-6);
  EXPECT_EQ(job.at("remedy"), "fabric.link.bandwidth=25GB/s");
  EXPECT_NEAR(job.at("remedy_us"), 80 + 52, 1e-6);
  EXPECT_THAT(
      run(command("t.goal", relay, "--system ideal --explain")).out,
      says({"takes 182.0 us", "point-to-point messages   102.0 us  56.0%", "54.9%  node0"}));
}

TEST_F(ReplayExplain, FollowsACollectiveToItsLastMember) {
  // Rank 1 takes twice as long to compute, and the reduction of its gradients takes 122 us.
  const json job =
      step("layers: 1, batch: 2, data_parallel: 2",
           "--system ideal --algorithm recursive_doubling --set faults.slow_ranks=1=50% --explain");
  EXPECT_NEAR(job.at("path_compute_us"), 6 * layer_us, 1e-3);
  EXPECT_NEAR(job.at("path_collectives_us"), 122, 1e-3);
  EXPECT_THAT(job.at("remedy").get<std::string>(), says({"faults.slow_ranks"}));
}

TEST_F(ReplayExplain, DividesSkippedIterationsAsThoseThatRan) {
  const json job = step(
      "layers: 1, batch: 10000, tensor_parallel: 2, sequence_parallel: false, tensor_overlap: "
      "false",
      "--system ideal --algorithm recursive_doubling --explain");
  EXPECT_THAT(job.at("shortcuts").get<std::string>(), says({"steady state"}));
  EXPECT_NEAR(job.at("path_compute_us"), 10000 * 3 * layer_us / 2, 1);
  EXPECT_NEAR(job.at("path_collectives_us"), 10000 * 4 * 12, 1);
}

TEST_F(ReplayExplain, WorksForEveryKindOfWorkloadAndBackEnd) {
  const std::string timeline = folder.write("t.json", "");
  const std::string dat =
      folder.write("HPL.dat",
                   "HPLinpack\n\nHPL.out\n6\n1\n512\n1\n64\n0\n1\n2\n2\n16."
                   "0\n1\n2\n1\n4\n1\n2\n1\n1\n2\n1 4\n1\n1\n2\n64\n0\n0\n1\n8\n");
  for (const std::string& replay :
       {sample("ring.txt") + " --system hdr-cpu", sample("chakra") + " --system dgx-a100",
        sample("halo.yaml") + " --system hdr-cpu", sample("shared.yaml") + " --system hdr-cpu",
        sample("overlap.goal") + " --loggops default", sample("overlap.goal") + " --emu",
        dat + " --system hdr-cpu --non-blocking", dat + " --system hdr-cpu"}) {
    // A real run's path depends on the machine's load.
    const bool is_real = replay.ends_with("--emu");
    double longest = 0;
    for (const json& job :
         results(fmt::format("replay {} --explain --timeline {}", replay, timeline))) {
      double path = 0;
      for (const char* part :
           {"path_compute_us", "path_collectives_us", "path_messages_us", "path_other_us"})
        path += job.at(part).get<double>();
      EXPECT_NEAR(path / job.at("time_us").get<double>(), 1, 1e-3) << replay;
      EXPECT_TRUE(is_real || job.at("path_compute_us") > 0) << replay;
      longest = std::max(longest, path);
    }
    double end = 0;
    const json events = json::parse(std::ifstream(timeline)).at("traceEvents");
    for (const json& event : events)
      end = std::max(end, event.value("ts", 0.0) + event.value("dur", 0.0));
    EXPECT_GT(end / longest, 0.98) << replay;
    EXPECT_TRUE(is_real || end / longest < 1.001) << replay;
  }
}

TEST_F(ReplayExplain, DrawsEachOperationOnATrackOfItsRank) {
  const std::string timeline = folder.write("t.json", "");
  play("t.goal", relay, "--system ideal --timeline " + timeline);
  std::map<int, std::string> tracks;
  std::vector<json> slices;
  const json events = json::parse(std::ifstream(timeline)).at("traceEvents");
  for (const json& event : events) {
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
    if (event.at("ph") == "X")
      slices.push_back(
          {tracks.at(event.at("tid")), event.at("name"), event.at("ts"), event.at("dur")});
  }
  EXPECT_THAT(slices, testing::ElementsAre(json{"rank 0: computation", "computation", 0, 50},
                                           json{"rank 0: messages", "send to 1", 50, 102},
                                           json{"rank 1: computation", "computation", 0, 20},
                                           json{"rank 1: computation", "computation", 152, 30},
                                           json{"rank 1: messages", "receive", 20, 132}));
}

}  // namespace
}  // namespace collsim::test
