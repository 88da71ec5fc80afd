#include "algorithms/core/selection.hpp"

#include "algorithms/core/operations.hpp"
#include "sim/summary.hpp"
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
}

// On the textbook machine the formulas are exact, which tests them and the simulator alike.
TEST(Selection, FormulasMatchTheSimulationOnIdeal) {
  const Rig rig("ideal", {}, {8, 1});
  const auto summary = sim::summarize(rig.machine, Memory::host, false);
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    for (const Algorithm* algorithm : builtins().algorithms(static_cast<Operation>(index))) {
      if (algorithm->needs) continue;
      const sim::Point point = rig.point(variants_of(*algorithm).front(), 1 << 20);
      SCOPED_TRACE(point.variant.title());
      const Cost cost = estimate(point.variant, point.job, summary).value_or(Cost{});
      const sim::Prediction prediction = predict(point);
      EXPECT_NEAR(cost.seconds / traits_of(algorithm->operation).transfers / prediction.seconds, 1,
                  1e-4);
      EXPECT_EQ(cost.messages, prediction.messages);
    }
  }
}

TEST(Selection, FormulasCountMessagesOnAwkwardShapes) {
  const Rig rig("hdr-cpu", {}, {7, 3});
  const auto summary = sim::summarize(rig.machine, Memory::host, false);
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    for (const Algorithm* algorithm : builtins().algorithms(static_cast<Operation>(index))) {
      if (algorithm->needs) continue;
      const sim::Point point = rig.point(variants_of(*algorithm).back(), 1 << 20);
      EXPECT_EQ(estimate(point.variant, point.job, summary).value_or(Cost{}).messages,
                predict(point).messages)
          << point.variant.title();
    }
  }
}

TEST(Selection, AutoIsNearTheBestSimulatedAlgorithm) {
  const std::vector<std::pair<std::string, Machine::Shape>> systems{
      {"ideal", {12, 1}}, {"hdr-cpu", {24, 1}}, {"edr-cpu", {4, 8}}, {"dgx-h100", {4, 8}}};
  for (const auto& [system, shape] : systems) {
    const Rig rig(system, {}, shape);
    for (const Bytes size : {8U, 1U << 16U, 1U << 22U, 1U << 30U}) {
      const Job job = rig.point(builtin(Operation::allreduce, "ring"), size).job;
      const auto summary = sim::summarize(rig.machine, job.memory, false);
      std::vector<sim::Point> points{
          rig.point(select(builtins(), "auto", job, summary).front(), size)};
      for (const Variant& variant : select(builtins(), "all", job, summary)) {
        if (!variant.algorithm->needs) points.push_back(rig.point(variant, size));
      }
      const auto times = predict_all(points);
      EXPECT_LE(times.front().seconds,
                1.25 * std::ranges::min(times, {}, &sim::Prediction::seconds).seconds)
          << system << ", " << size << " bytes, " << points.front().variant.title();
    }
  }
}

}  // namespace
}  // namespace collsim::test
