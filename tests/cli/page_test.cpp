// Pages are opened in headless Chromium, in a network that has nothing.
#include <fmt/core.h>

#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (shell("command -v chromium && unshare -rn true").status != 0)
      GTEST_SKIP() << "it needs Chromium and namespaces";
  }

  // The body, once the script has drawn it.
  static std::string drawn(const std::string& arguments, const std::string& setup = "true") {
    const Outcome outcome =
        shell(fmt::format("{} && collsim {} --report page.html >&2 && HOME=$PWD unshare -rn "
                          "chromium --headless --no-sandbox --disable-gpu "
                          "--dump-dom \"file://$PWD/page.html\" 2>/dev/null",
                          setup, arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_NE(outcome.out.find("<body data-drawn=\"all\">"), std::string::npos) << arguments;
    return outcome.out.substr(std::min(outcome.out.rfind("</script>"), outcome.out.size()));
  }
};

TEST_F(Page, ShowsASimulationFromEverySide) {
  const std::string body =
      drawn("sim allreduce --system ideal --nodes 2,4 --size 1K,500000 --algorithm ring");
  EXPECT_THAT(body, says({"collsim sim allreduce --system ideal", "<canvas", "The algorithm chosen",
                          "ring: 72 µs", "The critical path", "fabric.link.bandwidth"}));
  // A cable is busy for 60 of the 72 us.
  EXPECT_THAT(body, says({"node3 – ", ": 83%"}));
  // After its reduce-scatter, each rank of a ring has one block with everyone's data.
  EXPECT_THAT(body, says({"After step 3 of 6", "class=\"new\" title=\"from ranks 0, 1, 2, 3\""}));
}

TEST_F(Page, DrawsForEveryOtherCommand) {
  EXPECT_THAT(drawn("emu bcast --ranks 2 --size 8,1K --repeats 1"),
              says({"<canvas", "Step by step"}));
  EXPECT_THAT(
      drawn("compare --system ideal osu.txt@nodes=2",
            R"(printf '# OSU MPI Latency Test v5.7\n# Size Latency (us)\n8 2.5\n64 3\n' >osu.txt)"),
      testing::AllOf(says({"plot bandwidth", "median error"}), testing::Not(says({"Warning: -"}))));
  EXPECT_THAT(drawn("replay --system hdr-cpu " + sample("halo.yaml")),
              says({"<canvas", "Link load", "point-to-point"}));
  EXPECT_THAT(drawn("tune allreduce --system ideal --nodes 4,8 --size 8,1M -o t"),
              says({"<canvas", "The algorithm chosen", "Predicted gain"}));
  EXPECT_THAT(drawn("sweep " + fixture("../../configs/studies/taper.yaml")),
              says({"<canvas", "Cost against time"}));
}

TEST_F(Page, ShowsWarningsRangesAndTheTransportThatWins) {
  EXPECT_THAT(drawn("sim allreduce --system hdr-cpu --nodes 2 --size 8,1M --algorithm ring "
                    "--transport rc,ud --range --set gpu.memory=1GiB"),
              says({"Warning: --set: gpu.memory has no effect", "class=\"plot bandwidth\"",
                    "within the bands", "The fastest transport", "</span>rc<", "busbw (GB/s)"}));
}

TEST_F(Page, DrawsATorusAsAGrid) {
  // Switches are 90 apart, and 24 by 8 in size. The grid's first is at (365, 72).
  EXPECT_THAT(
      drawn("sim allreduce --system ideal --nodes 12 --size 1K --algorithm ring "
            "--set fabric.topology=torus --set fabric.dimensions=4,3"),
      testing::ContainsRegex(
          "<rect x=\"62[23][.0-9]*\" y=\"24[78][.0-9]*\" width=\"24\"[^>]*><title>switch11"));
}

TEST_F(Page, GivesATrainingStepInSeconds) {
  // With the bubble, a step is 11 passes of 1.21875 s.
  EXPECT_THAT(drawn("replay --system ideal w.yaml",
                    "echo 'training: {layers: 4, hidden: 250, sequence: 250, batch: 8, "
                    "pipeline_parallel: 4}' >w.yaml"),
              says({">13.41 s<", "tokens/s", "pipeline bubble", "27.3%", "The critical path"}));
}

TEST_F(Page, KeepsNamesAsText) {
  const std::string body = drawn(
      "replay --system ideal w.yaml",
      R"(echo 'jobs: {"</script><b>a": {halo: {grid: 2, cells: 4}}, "<!--<i>": {halo: {grid: 2, cells: 4}}}' >w.yaml)");
  EXPECT_THAT(body, says({"&lt;/script&gt;&lt;b&gt;a", "&lt;!--&lt;i&gt;"}));
  EXPECT_THAT(body, testing::Not(testing::HasSubstr("<b>")));
}

TEST(OutputFiles, FailBeforeTheWorkIfTheyCannotBeWritten) {
  const std::string job = " --system ideal --nodes 2 --size 8";
  for (const std::string& command :
       {"sim allreduce --report no/x" + job, "sim allreduce --timeline no/x" + job,
        "tune -o no/x" + job, std::string("emu barrier --ranks 2 --report no/x"),
        "sweep -o no/x " + fixture("../../configs/studies/taper.yaml")}) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, says({"cannot write \"no/x\""}));
  }
}

}  // namespace
}  // namespace collsim::test
