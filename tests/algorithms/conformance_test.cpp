// The conformance suite on the checker and both solvers. tests/emu runs it for real.
#include "tests/support/conformance.hpp"
#include "algorithms/check/symbolic_run.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

class Conformance : public testing::TestWithParam<std::size_t> {
 protected:
  const Algorithm& algorithm_ = conformance_programs().at(GetParam());
};

TEST_P(Conformance, PassesTheChecker) {
  const CheckResult result = check(algorithm_, 1, 8);
  EXPECT_TRUE(result.passed) << result.report;
}

TEST_P(Conformance, SimulatesAlikeOnBothSolvers) {
  const Variant variant = variants_of(algorithm_).front();
  for (const char* system : {"ideal", "hdr-cpu", "dgx-a100"}) {
    const Rig rig(system, {}, {3, 2});
    for (const Bytes size : {0U, 3000U, 30'000'000U}) {
      SCOPED_TRACE(fmt::format("{}, {} bytes", system, size));
      std::vector<sim::Point> points(2, rig.point(variant, size));
      points[1].solver = sim::Solver::simgrid;
      const auto predictions = predict_all(points);
      const auto traffic =
          checking::run_symbolically(variant, points[0].job, {3, 2, false, rig.cluster.rails()})
              .traffic;
      EXPECT_EQ(predictions[0].messages, traffic.messages);
      EXPECT_EQ(predictions[0].payload_bytes, traffic.payload_bytes);
      EXPECT_GT(predictions[0].seconds, 0);
      EXPECT_NEAR(predictions[0].seconds / predictions[1].seconds, 1, 1e-4);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, Conformance,
                         testing::Range(std::size_t{0}, conformance_programs().size()),
                         [](const auto& each) {
                           return conformance_programs().at(each.param).name;
                         });

}  // namespace
}  // namespace collsim::test
