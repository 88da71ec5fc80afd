#include "algorithms/core/selection.hpp"

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"
#include "sim/point/summary.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

Task idle(Comm /*comm*/, Call /*call*/) { co_return; }

TEST(Registry, RefusesBadEntries) {
  Registry registry;
  registry.add({.name = "mine", .run = idle});
  EXPECT_THAT(refusal([&] { registry.add({.name = "mine", .run = idle}); }),
              says({"already registered"}));
  EXPECT_THAT(refusal([&] { registry.add({.name = "auto", .run = idle}); }),
              says({"cannot register"}));
  EXPECT_THAT(refusal([&] { registry.add({.name = "bare"}); }), says({"no run function"}));
}

TEST(Variant, ReadsAndNamesItsParameters) {
  const Variant variant =
      builtin(Operation::allreduce, "Hierarchical:segments=8, between=rabenseifner");
  EXPECT_EQ(variant.settings.number("segments"), 8);
  EXPECT_EQ(variant.name(), "hierarchical:segments=8");
  const auto refuse = [](const char* text) {
    return refusal([&] { builtin(Operation::allreduce, text); });
  };
  EXPECT_THAT(refuse("rng"), says({"Did you mean \"ring\""}));
  EXPECT_THAT(refuse("ring:radix=2"), says({"takes no parameters"}));
  EXPECT_THAT(refuse("hierarchical:segment=2"), says({"Did you mean \"segments\""}));
  EXPECT_THAT(refuse("hierarchical:segments=0"), says({"outside the limits"}));
}

TEST(Variant, NestsOtherAlgorithms) {
  const std::string text =
      "hierarchical:between=reduce_bcast,between.bcast=knomial,between.bcast.radix=3,between.bcast."
      "segment=2K";
  const Variant variant = builtin(Operation::allreduce, text);
  EXPECT_EQ(variant.name(), text);
  EXPECT_EQ(
      variant.settings.algorithm("between").settings.algorithm("bcast").settings.size("segment"),
      2048);
  EXPECT_THAT(refusal([] { builtin(Operation::allreduce, "hierarchical:segments.radix=2"); }),
              says({"segments is not an algorithm"}));
  EXPECT_THAT(builtin(Operation::allreduce, "hierarchical:between=swing")
                  .refusal({.nodes = 3, .ranks_per_node = 4}),
              says({"between=swing gets 3 ranks", "power of two"}));
}

TEST(Selection, NeverSubstitutesForARefusal) {
  Registry registry;
  register_builtin_algorithms(registry);
  registry.add({.name = "picky",
                .refusal = [](const Job&, const Settings&) { return "it is picky"; },
                .run = idle});
  EXPECT_THAT(refusal([&] { select(registry, "picky", {}, {}); }),
              says({"it is picky", "These can:", "ring"}));
  EXPECT_EQ(
      select(registry, "all", {.memory = Memory::gpu, .offloads = Offloads().set()}, {}).size(),
      builtins().algorithms(Operation::allreduce).size());
  EXPECT_THAT(refusal([&] { select(registry, "torus:dimensions=2x2", {.nodes = 6}, {}); }),
              says({"whose product is the number of ranks", "These can:"}));
}

// The count only limits a request and draws its progress bar.
TEST(Selection, CostsCountMessagesOnAwkwardShapes) {
  const Rig rig("hdr-cpu", {}, {7, 3});
  const auto summary = sim::summarize(rig.machine, Memory::host, false);
  for (const Algorithm* algorithm : every_builtin()) {
    const sim::Point point = rig.point(variants_of(*algorithm).back(), 1 << 22);
    if (algorithm->needs || !point.variant.refusal(point.job).empty()) continue;
    const auto sent = static_cast<double>(
        checking::run_symbolically(point.variant, point.job, {7, 3}).traffic.messages);
    EXPECT_NEAR(estimate(point.variant, point.job, summary).value_or(Cost{}).messages / sent, 1,
                0.1)
        << point.variant.title();
  }
}

class Auto : public testing::TestWithParam<std::tuple<const char*, int, int>> {};

TEST_P(Auto, IsNearTheBestSimulatedAlgorithm) {
  using enum Operation;
  const auto [system, nodes, ranks_per_node] = GetParam();
  const Rig rig(system, {}, {nodes, ranks_per_node});
  double sum_of_ratios = 0;
  int choices = 0;
  for (const Operation operation :
       {allreduce, allgather, reduce_scatter, alltoall, bcast, reduce}) {
    for (const Bytes size : {256U, 1U << 16U, 1U << 25U}) {
      const Job job = rig.point(Variant::of(*builtins().algorithms(operation).front()), size).job;
      const auto summary = sim::summarize(rig.machine, job.memory, false);
      std::vector<sim::Point> points{
          rig.point(select(builtins(), "auto", job, summary).front(), size)};
      for (const Variant& variant : select(builtins(), "all", job, summary)) {
        if (!variant.algorithm->needs) points.push_back(rig.point(variant, size));
      }
      const auto times = predict_all(points);
      const auto best = std::ranges::min_element(times, {}, &sim::Prediction::seconds);
      EXPECT_LE(times.front().seconds / best->seconds, 1.5)
          << system << ", " << size << " bytes, " << points.front().variant.title() << " against "
          << points[static_cast<std::size_t>(best - times.begin())].variant.name();
      sum_of_ratios += times.front().seconds / best->seconds;
      ++choices;
    }
  }
  std::cout << "mean ratio " << sum_of_ratios / choices << '\n';
  EXPECT_LE(sum_of_ratios / choices, 1.1);
}

INSTANTIATE_TEST_SUITE_P(Selection, Auto,
                         testing::Values(std::tuple("ideal", 12, 1), std::tuple("hdr-cpu", 24, 1),
                                         std::tuple("edr-cpu", 4, 8),
                                         std::tuple("dgx-h100", 4, 8)));

}  // namespace
}  // namespace collsim::test
