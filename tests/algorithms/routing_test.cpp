// The routing of tokens to experts.
#include "algorithms/core/routing.hpp"

#include <cmath>
#include <set>

#include "algorithms/core/layout.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/selection.hpp"
#include "sim/point/summary.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

std::shared_ptr<const TokenRouting> routing_on(const Layout& layout, const RoutingSpec& spec) {
  return with_routing(placed_on({.operation = Operation::dispatch}, layout), spec, 1).routing;
}

std::vector<double> loads_of_experts(const Layout& layout, const RoutingSpec& spec) {
  const auto routing = routing_on(layout, spec);
  std::vector<double> loads(static_cast<std::size_t>(spec.experts));
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    std::uint64_t load = 0;
    for (const TokenRouting::Pick& pick : routing->arrivals_at(rank)) {
      loads[static_cast<std::size_t>(pick.expert)] +=
          static_cast<double>(routing->tokens_in(pick.block));
      load += routing->tokens_in(pick.block);
    }
    EXPECT_EQ(routing->load_of(rank), load);
  }
  return loads;
}

TEST(TokenRouting, GivesEveryExpertTheSameLoadWithoutSkew) {
  const Layout uneven = layout_of({0, 0, 0, 1, 1, 2, 2, 2});
  for (const auto& [layout, spec] :
       std::vector<std::pair<Layout, RoutingSpec>>{{{8, 8}, {4096, 256, 8, 4}},
                                                   {{32, 8}, {128, 256, 8}},
                                                   {{8, 1}, {1000, 8, 1}},
                                                   {{4, 2, true}, {1000, 64, 2, 1}},
                                                   {{1, 8}, {999, 24, 5}},
                                                   {{3, 2}, {8192, 384, 6, 2}},
                                                   {uneven, {4096, 64, 6}}}) {
    const double mean = 1.0 * layout.ranks() * spec.tokens * spec.top_k / spec.experts;
    EXPECT_THAT(loads_of_experts(layout, spec), testing::Each(mean)) << describe(spec);
  }
}

TEST(TokenRouting, PicksDifferentExpertsOnFewEnoughNodes) {
  const Layout uneven = layout_of({0, 0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 4, 5, 5});
  for (const Layout& layout : {Layout{8, 2}, Layout{8, 2, true}, uneven}) {
    for (const double skew : {0.0, 1.5}) {
      const auto routing = routing_on(layout, {100, 32, 6, 2, skew});
      for (int index = 0; index < 16 * routing->blocks(); ++index) {
        std::set<int> experts;
        std::set<int> nodes;
        for (const TokenRouting::Pick& pick : routing->picks_of(index % 16, index / 16)) {
          experts.insert(pick.expert);
          nodes.insert(layout.node_of(WorldRank{pick.expert / 2}));
        }
        ASSERT_EQ(experts.size(), 6);
        ASSERT_LE(nodes.size(), 2);
      }
    }
  }
}

TEST(TokenRouting, HasTheSkewThatWasAskedFor) {
  for (RoutingSpec spec : {RoutingSpec{4096, 256, 8, 4}, {4096, 64, 1}, {128, 64, 16}}) {
    for (const double skew : {0.2, 0.5, 1.5}) {
      spec.skew = skew;
      const double mean = 64.0 * spec.tokens * spec.top_k / spec.experts;
      double squares = 0;
      for (const double load : loads_of_experts({8, 8}, spec))
        squares += std::pow(load / mean - 1, 2);
      EXPECT_NEAR(std::sqrt(squares / spec.experts) / skew, 1, 0.05) << describe(spec);
    }
  }
}

TEST(TokenRouting, DependsOnlyOnTheSpec) {
  const auto loads = [](std::uint64_t seed) {
    return loads_of_experts({4, 4}, {1024, 64, 4, 0, 0.5, seed});
  };
  EXPECT_EQ(loads(7), loads(7));
  EXPECT_NE(loads(7), loads(8));
}

// A replay chooses by the formulas alone.
void expect_good_choice(const Rig& rig, Operation operation, const RoutingSpec& spec, Bytes token) {
  std::vector<sim::Point> points;
  for (const char* name : {"direct", "deduplicated"}) {
    sim::Point& point = points.emplace_back(rig.point(builtin(operation, name), 0));
    point.job = with_routing(point.job, spec, token);
  }
  const Job& job = points[0].job;
  const Variant chosen =
      select(builtins(), "auto", job, sim::summarize(rig.machine, job.memory, false)).front();
  const auto times = predict_all(points);
  EXPECT_LT(times[chosen.name() == "direct" ? 0 : 1].seconds /
                std::min(times[0].seconds, times[1].seconds),
            1.25)
      << chosen.title() << " on " << rig.cluster.system().name << ", " << describe(job);
}

TEST(TokenRouting, GuidesTheFormulasToAFastAlgorithm) {
  for (const auto& [system, nodes, ranks_per_node] : {std::tuple("dgx-h800", 1, 8),
                                                      {"dgx-h800", 8, 8},
                                                      {"dgx-h100", 8, 1},
                                                      {"dgx-h100", 4, 2},
                                                      {"gb200-nvl72", 16, 4},
                                                      {"gb200-nvl72", 32, 4},
                                                      {"hdr-cpu", 8, 4}}) {
    const Rig rig(system, {}, {nodes, ranks_per_node});
    for (const Operation operation : {Operation::dispatch, Operation::combine}) {
      expect_good_choice(rig, operation, {4, 256, 8}, 8192);
      expect_good_choice(rig, operation, {4096, 256, 8}, 8192);
      expect_good_choice(rig, operation, {4096, nodes * ranks_per_node, 1}, 8192);
      expect_good_choice(rig, operation, {2048, 128, 2, 0, 0.5}, 8192);
    }
  }
}

}  // namespace
}  // namespace collsim::test
