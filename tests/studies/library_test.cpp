// The commands as functions, without the program.
#include "sim/plan/plan.hpp"
#include "sim/plan/replay.hpp"
#include "sim/studies/comparison.hpp"
#include "sim/studies/sweep.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

// On `ideal`, a message of n bytes takes 2 us + n / 12.5 GB/s.
constexpr double ideal_us(double bytes) { return 2 + bytes / 12'500; }

TEST(Library, PredictsTheSameInProcessAndInWorkers) {
  for (const int jobs : {sim::in_process, 2}) {
    Words warnings;
    const Diagnostics diagnostics{[&](const std::string& text) { warnings.push_back(text); }};
    plan::Plan planned = plan::make_plan({.system = {"ideal", {"gpu.launch_latency=1us"}},
                                          .job = {.nodes = {2, 4}},
                                          .algorithms = {"ring"},
                                          .calls = {{Operation::allreduce}, {100'000}},
                                          .workers = jobs},
                                         diagnostics);
    std::vector<double> times;
    plan::run(
        planned,
        [&](std::size_t, const sim::Prediction& each) { times.push_back(each.seconds * 1e6); },
        diagnostics);
    EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(1e-6),
                                          {2 * ideal_us(50'000), 6 * ideal_us(25'000)}));
    EXPECT_THAT(warnings, testing::ElementsAre(says({"gpu.launch_latency", "no effect"})));
  }
}

TEST(Library, RefusesNumbersThatNoFlagCouldGive) {
  const plan::CollectiveRequest valid{.system = {"ideal"}, .calls = {{Operation::bcast}, {8}}};
  std::vector<plan::CollectiveRequest> requests(4, valid);
  requests[0].job.nodes = {0};
  requests[1].job.ranks_per_node = -1;
  requests[2].calls.root = -1;
  requests[3].calls.overlap.in_flight = 0;
  for (const plan::CollectiveRequest& request : requests)
    EXPECT_THROW(plan::make_plan(request, {}), InputError);
}

TEST(Library, ReplaysATraceAgainAndAgain) {
  TempDir folder;
  const std::string trace = folder.write("pair.goal",
                                         "num_ranks 2\nrank 0 {\nl1: send 125000b to 1 tag "
                                         "0\n}\nrank 1 {\nl1: recv 125000b from 0 tag 0\n}\n");
  std::vector<double> times;
  const auto keep = [&](const plan::ReplayResults& results) {
    times.push_back(to_seconds(results.jobs.at(0).outcome.finish()) * 1e6);
  };
  plan::run_replay({.trace = trace, .system = {"ideal"}}, keep, {});
  plan::run_replay({.trace = trace, .system = {"ideal", {"fabric.link.bandwidth=50Gb/s"}}}, keep,
                   {});
  EXPECT_THAT(
      times, testing::Pointwise(testing::DoubleNear(1e-6), {ideal_us(125'000), ideal_us(250'000)}));
}

TEST(Library, ComparesWithALog) {
  TempDir folder;
  const std::string log =
      folder.write("osu.txt", "# OSU MPI Latency Test v5.7\n# Size Latency (us)\n25000 5.00\n");
  const studies::LogSet set({.system = {"ideal"}, .logs = {{log, "nodes=2"}}}, {});
  const studies::Comparison comparison = studies::compare(set, {});
  EXPECT_NEAR(comparison.rows.at(0).error(), ideal_us(25'000) / 5 - 1, 1e-9);
  EXPECT_NO_THROW(studies::require_accuracy(set, comparison, 21));
  EXPECT_THROW(studies::require_accuracy(set, comparison, 19), RunError);
}

TEST(Library, SweepsAndKeepsItsPoints) {
  TempDir folder;
  const std::string study = folder.write(
      "study.yaml",
      "system: ideal\noperations: bcast\nalgorithms: binomial\nsizes: 25000\nnodes: [2, 8]\n");
  for (const bool merges : {false, true}) {
    const studies::SweepPlan planned(
        {.study = study, .state = folder.path() / "state", .merges = merges}, {});
    std::vector<double> times;
    for (const plan::Record& row : studies::sweep(planned, {}).rows)
      times.push_back(
          std::get<double>(std::ranges::find(row, "time_us", &plan::Field::name)->value));
    EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(1e-6),
                                          {ideal_us(25'000), 3 * ideal_us(25'000)}));
  }
}

}  // namespace

}  // namespace collsim::test
