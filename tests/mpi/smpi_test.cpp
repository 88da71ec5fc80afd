// Programs on simulated systems, with `sim` as the peer.
#include <sstream>

#include "tests/mpi/launch.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

class Smpi : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_launch("smpi")) GTEST_SKIP() << "it needs SimGrid 3";
  }

  // `job` starts with the number of nodes.
  static void expect_like_sim(const std::string& operation, const std::string& algorithm,
                              const std::string& job, const std::string& sizes, double tolerance) {
    const Outcome outcome = under(
        "smpi", fmt::format("launch {} --algorithm {}={} -- $PROGRAM time {} $(tr , ' ' <<<{})",
                            job, operation, algorithm, operation, sizes));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    std::istringstream lines(outcome.out);
    for (const json& row :
         results(fmt::format("sim {} --algorithm {} --system hdr-cpu --size {} --nodes {}",
                             operation, algorithm, sizes, job))) {
      double bytes = 0;
      double microseconds = 0;
      lines >> bytes >> microseconds;
      EXPECT_NEAR(microseconds / row.at("time_us").get<double>(), 1, tolerance)
          << operation << " of " << bytes;
    }
  }
};

TEST_F(Smpi, TakesAsLongAsSimForAPingPong) {
  std::string sizes = "8";
  for (int bytes = 16; bytes <= 16 << 20; bytes *= 2) sizes += fmt::format(",{}", bytes);
  expect_like_sim("pingpong", "direct", "2", sizes, 0.01);
  expect_like_sim("pingpong", "direct", "1 --ranks-per-node 2", sizes, 0.1);
}

TEST_F(Smpi, IsNearSimForARingAllreduce) {
  expect_like_sim("allreduce", "ring", "64", "256,65536,1048576,4194304", 0.15);
  expect_like_sim("allreduce", "ring", "4 --ranks-per-node 16", "256,1048576", 0.15);
}

TEST_F(Smpi, IsNearSimForATaperedAlltoall) {
  for (const std::string routing : {"dmodk", "adaptive"}) {
    expect_like_sim("alltoall", "pairwise",
                    "64 --set fabric.uplinks_per_leaf=5 --set fabric.routing=" + routing,
                    "256,262144,4194304", 0.15);
  }
}

// On uneven nodes, so that the hierarchical algorithms have work to do.
TEST_F(Smpi, GivesRightResultsWithEveryAlgorithm) {
  std::set<std::string> names;
  for (int operation = 0; operation <= static_cast<int>(Operation::barrier); ++operation) {
    for (const Algorithm* algorithm : builtins().algorithms(static_cast<Operation>(operation))) {
      if (!algorithm->needs) names.insert(algorithm->name);
    }
  }
  for (const std::string& name : names) {
    const Outcome outcome = under(
        "smpi", "printf 'node%s\\n' 0 0 1 1 1 2 >hosts && launch 3 --placement hosts --algorithm " +
                    name + " -- $PROGRAM world");
    EXPECT_EQ(outcome.status, 0) << name << outcome.err;
  }
}

TEST_F(Smpi, RoundsAlikeOnAllRanksUnlessItWarns) {
  for (const std::string job : {"7", "9", "3 --ranks-per-node 4"}) {
    EXPECT_EQ(under("smpi", "launch " + job + " -- $PROGRAM rounding").status, 0) << job;
  }
  for (const Algorithm* algorithm : builtins().algorithms(Operation::allreduce)) {
    const Outcome outcome =
        under("smpi", "launch 4 --ranks-per-node 2 --algorithm allreduce=" + algorithm->name +
                          " -- $PROGRAM rounding");
    const bool is_known =
        position_in({algorithm->name}, {"swing_latency", "recursive_multiplying", "symmetric"})
            .has_value();
    EXPECT_TRUE(outcome.status == 0 || is_known) << algorithm->name << outcome.err;
  }
}

TEST_F(Smpi, FailsOnADeadlockOrAnAbort) {
  EXPECT_EQ(under("smpi", "launch 2 -- $PROGRAM fault deadlock").status, 1);
  EXPECT_EQ(under("smpi", "launch 2 -- $PROGRAM fault abort").status, 9);
}

TEST_F(Smpi, RefusesAProgramFromAnotherCompiler) {
  const Outcome outcome = under("smpi", "launch 2 -- true");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"collsim-smpicc"}));
  EXPECT_THAT(under("smpi", "collsim mpi -- $PROGRAM").err, says({"compiled for SMPI"}));
}

}  // namespace
}  // namespace collsim::test
