// The parts of the studies, on inputs small enough to work out by hand.
#include "models/machine/adapter_params.hpp"
#include "sim/studies/comparison.hpp"
#include "sim/studies/explanation.hpp"
#include "sim/studies/fit_params.hpp"
#include "sim/studies/study.hpp"
#include "sim/studies/surrogate.hpp"
#include "sim/studies/tuning_files.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

// Rows of one series, from sizes and measured times. Each is predicted to take one second.
struct Series {
  explicit Series(const std::vector<std::pair<Bytes, double>>& measured) {
    for (const auto& [bytes, seconds] : measured) {
      logs::Measurement& row = log.rows.emplace_back();
      row.job = {.nodes = 2, .count = bytes, .datatype = Datatype::u8};
      row.bytes = bytes;
      row.seconds = seconds;
    }
    for (const logs::Measurement& row : log.rows) rows.push_back({{&log, &row}, 1});
  }

  logs::Log log;
  std::vector<studies::Compared> rows;
};

TEST(Spread, InterpolatesTheQuantilesOfErrorsWithinARange) {
  const Series series({{1, 1}, {2, 2}, {4, 0.5}, {8, 0.25}});  // errors of 0, -0.5, 1 and 3
  const studies::Spread all = studies::spread_of(series.rows);
  EXPECT_DOUBLE_EQ(all.median, 0.75);
  EXPECT_DOUBLE_EQ(all.ninetieth, 1 + 0.7 * (3 - 1));
  EXPECT_DOUBLE_EQ(studies::spread_of(series.rows, 2, 2).median, 0.5);
  EXPECT_EQ(studies::spread_of(series.rows, 16).points, 0U);
}

TEST(Outliers, AreSlowerThanALargerMessageThatFits) {
  EXPECT_THAT(studies::symptoms_of(Series({{1, 1}, {2, 2}, {4, 1}}).rows),
              testing::ElementsAre("", says({"2.0 times as slow as 4 B"}), ""));
  // An error in every row is the model's.
  EXPECT_THAT(studies::symptoms_of(Series({{1, 2}, {2, 2}}).rows), testing::Each(""));
}

TEST(ParetoFront, KeepsTiesAndDropsWhatIsDominated) {
  EXPECT_THAT(studies::pareto_front({{1, 9}, {2, 5}, {2, 6}, {3, 5}, {4, 1}, {2, 5}}),
              testing::ElementsAre(true, true, false, false, true, true));
}

TEST(Surrogate, RecoversALineWithinItsBounds) {
  // The times are 2 + 3n at n = 0, 1 and 10, and the fit starts from 1 + n.
  const studies::Loss loss{{{0, 2, 1.0 / 3}, {1, 5, 1.0 / 3}, {2, 32, 1.0 / 3}}, 0.8};
  studies::Surrogate surrogate{
      &loss, {1, 2, 11}, {{1, 1, 0, 0.1, 10, {1, 1, 1}}, {1, 1, 0, 0.1, 10, {0, 1, 10}}}};
  EXPECT_THAT(surrogate.solve().values, testing::Pointwise(testing::DoubleNear(0.05), {2.0, 3.0}));
  surrogate.variables[1].max = 2.5;
  EXPECT_NEAR(surrogate.solve().values[1], 2.5, 1e-6);

  EXPECT_NEAR(surrogate.collinearity_of({3, 3, 3}, {0}).own_part, 0, 1e-9);
  EXPECT_GT(surrogate.collinearity_of({0, 1, 10}, {0}).own_part, 0.5);
}

TEST(FitParams, AreWrittenInTheirOwnUnits) {
  EXPECT_EQ((studies::ContinuousParam{&param::nic_latency, {}}.text(1.2345e-6, 3)), "1.23us");
  EXPECT_EQ((studies::ContinuousParam{&param::read_bandwidth, {}}.text(1 / 12e9, 3)), "12GB/s");
}

TEST(CriticalPath, OfABinomialTreeIsOneMessageForEachLevel) {
  const Rig rig("ideal", {}, {8, 1});
  const sim::Point point = rig.point(builtin(Operation::bcast, "binomial"), 125'000);
  const studies::CriticalPath path = studies::critical_path(sim::run_traced(point), rig.machine);
  EXPECT_EQ(path.messages, 3U);
  EXPECT_NEAR(to_seconds(path.of(studies::Cause::latency)), 3 * 2e-6, 1e-11);
  EXPECT_NEAR(to_seconds(path.of(studies::Cause::serialisation)), 3 * 10e-6, 1e-11);
  EXPECT_NEAR(studies::lower_bound(point).value_or(0), 2e-6 + 10e-6, 1e-11);
}

TEST(OpenMpiRules, JoinAdjacentSizesWithOneChoiceAndLeaveTheRestToTheDefault) {
  const auto choice = [](Bytes bytes, int algorithm) {
    studies::Tuned tuned;
    tuned.default_point.job = {.nodes = 4, .count = bytes, .datatype = Datatype::u8};
    tuned.best.rule.algorithm = algorithm;
    tuned.max_bytes = 2 * bytes - 1;
    return tuned;
  };
  const TunedRules rules =
      studies::open_mpi_rules({choice(8, 3), choice(16, 3), choice(32, 0), choice(64, 3)});
  const TunedRules::Block& block = rules.blocks.at(Operation::allreduce).at(0);
  EXPECT_EQ(std::pair(block.min_ranks, block.max_ranks), std::pair(4, 4));
  std::vector<std::pair<Bytes, Bytes>> ranges;
  ranges.reserve(block.rules.size());
  for (const TunedRules::Rule& rule : block.rules)
    ranges.emplace_back(rule.min_bytes, rule.max_bytes);
  EXPECT_THAT(ranges, testing::ElementsAre(testing::Pair(8, 31), testing::Pair(64, 127)));
}

}  // namespace

}  // namespace collsim::test
