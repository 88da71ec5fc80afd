#include <set>

#include "models/fabric/generated.hpp"
#include "models/fabric/metrics.hpp"
#include "models/fabric/routing/graph_router.hpp"
#include "models/fabric/routing/switch_map.hpp"
#include "models/machine/placement.hpp"
#include "models/system/system_file.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

constexpr double cable = 12.5e9;

// Such as "topology=torus dimensions=4x4".
std::unique_ptr<Fabric> fabric_of(const std::string& keys, int nodes, int rails = 1) {
  Words overrides;
  for (const std::string_view key : words_of(keys))
    overrides.push_back(fmt::format("fabric.{}", key));
  return generate_fabric(load_system("ideal", overrides), nodes, rails);
}

// The whole message leaves the first adapter and reaches the second, and no switch keeps any.
void expect_a_way(const Fabric& fabric, const Router& router, const LinkFaults& link_faults,
                  Port from, Port to) {
  const FabricGraph& graph = fabric.graph();
  Route route;
  router.route(from, to, route);
  std::map<std::size_t, double> balance{{graph.device_of(from), 1}, {graph.device_of(to), -1}};
  std::set<LinkId> seen;
  for (const Hop& hop : route.hops) {
    const std::size_t link = number(hop.link);
    ASSERT_TRUE(seen.insert(hop.link).second);
    ASSERT_FALSE(link_faults.contains(link / 2) && link_faults.at(link / 2) == Bandwidth{0});
    balance[graph.cables.at(link / 2).ends.at(link % 2)] -= hop.share;
    balance[graph.cables.at(link / 2).ends.at(1 - link % 2)] += hop.share;
  }
  for (const auto& [device, left] : balance) ASSERT_NEAR(left, 0, 1e-5) << graph.devices[device].id;
}

TEST(Topologies, RouteAlongTheirCablesAndRoundFailedOnes) {
  const std::map<std::string, Words> shapes{
      {"topology=fat_tree hosts_per_leaf=3 uplinks_per_leaf=4 spines=2",
       {"dmodk", "minhop", "ecmp", "adaptive"}},
      {"topology=fat_tree hosts_per_leaf=2 uplinks_per_leaf=4 spines=2 levels=3 leaves_per_pod=3 "
       "cores=4 rail_optimized=true",
       {"dmodk", "updown", "ecmp", "adaptive"}},
      {"topology=dragonfly hosts_per_leaf=1 switches_per_group=4 global_links=3",
       {"minimal", "valiant", "ecmp", "adaptive"}},
      {"topology=dragonfly_plus hosts_per_leaf=2 uplinks_per_leaf=3 leaves_per_pod=2 "
       "uplinks_per_spine=4",
       {"minimal", "valiant", "ecmp", "adaptive"}},
      {"topology=torus dimensions=4x1x3x2", {"dimension_order", "ecmp", "adaptive"}},
      {"topology=hypercube", {"dimension_order", "adaptive"}}};
  for (const auto& [shape, routings] : shapes) {
    for (const std::string& routing : routings) {
      SCOPED_TRACE(fmt::format("{} {}", shape, routing));
      const auto fabric = fabric_of(fmt::format("{} routing={}", shape, routing), 23, 2);
      const std::size_t first = 46;
      EXPECT_EQ(fabric->graph().cables.size(), fabric->links() / 2);
      for (const LinkFaults& link_faults :
           {LinkFaults{{first, {cable}}}, LinkFaults{{first, {0}},
                                                     {first + 5, {0}},
                                                     {first + 9, {1e9}},
                                                     {fabric->links() / 2 - 1, {0}}}}) {
        const auto router = fabric->router(link_faults, 7);
        for (int pair = 0; pair < 23 * 23; ++pair) {
          if (pair / 23 != pair % 23)
            expect_a_way(*fabric, *router, link_faults, {NodeId{pair / 23}, pair % 2},
                         {NodeId{pair % 23}, pair / 2 % 2});
        }
      }
    }
  }
}

TEST(GraphRouting, FindsAWayByEveryEngine) {
  for (const char* shape :
       {"topology=torus dimensions=4x3x2",
        "topology=fat_tree hosts_per_leaf=2 uplinks_per_leaf=4 spines=2 levels=3"}) {
    const auto fabric = fabric_of(shape, 24);
    const LinkFaults link_faults{{24, {0}}, {31, {0}}, {40, {1e9}}};
    using enum Routing::Engine;
    for (const auto engine : {dmodk, minhop, updown, dimension_order, ecmp, adaptive}) {
      SCOPED_TRACE(Routing{engine}.name());
      const auto router = make_graph_router(*fabric, link_faults, {engine}, 1);
      for (int pair = 0; pair < 24 * 24; ++pair) {
        if (pair / 24 != pair % 24)
          expect_a_way(*fabric, *router, link_faults, {NodeId{pair / 24}}, {NodeId{pair % 24}});
      }
    }
  }
}

std::size_t hops_of(const Router& router, int from, int to) {
  Route route;
  router.route({NodeId{from}}, {NodeId{to}}, route);
  return route.hops.size() - 2;
}

TEST(GraphRouting, UpDownNeverTurnsBackTowardsTheRoot) {
  const auto ring = fabric_of("topology=torus dimensions=6", 6);
  // Switch 3 is the farthest from the root, so nothing may pass through it.
  EXPECT_EQ(hops_of(*make_graph_router(*ring, {}, {Routing::minhop}, 1), 2, 4), 2U);
  EXPECT_EQ(hops_of(*make_graph_router(*ring, {}, {Routing::updown}, 1, {0}), 2, 4), 4U);
}

TEST(FatTree, ComputesTheRoutesThatTablesWouldHold) {
  for (const std::string shape :
       {"hosts_per_leaf=3 uplinks_per_leaf=4",
        "hosts_per_leaf=3 uplinks_per_leaf=2 levels=3 leaves_per_pod=3 uplinks_per_spine=2"}) {
    const auto fabric = fabric_of("topology=fat_tree routing=minhop " + shape, 27);
    for (const auto engine : {Routing::minhop, Routing::updown}) {
      const auto tables = make_graph_router(*fabric, {}, {engine}, 1);
      for (int pair = 0; pair < 27 * 27; ++pair) {
        Route route;
        tables->route({NodeId{pair / 27}}, {NodeId{pair % 27}}, route);
        ASSERT_EQ(route.hops, route_of(*fabric, pair / 27, pair % 27).hops) << shape << " " << pair;
      }
    }
  }
}

TEST(FatTree, DModKRoutesShiftsWithoutCollisionOnThreeLevels) {
  for (const std::string more : {"", " spines=2 cores=4"}) {
    const auto fabric =
        fabric_of("topology=fat_tree levels=3 hosts_per_leaf=4 uplinks_per_leaf=4" + more, 64);
    for (const auto& router :
         {fabric->router({}, 1),
          std::shared_ptr<const Router>(make_graph_router(*fabric, {}, {Routing::dmodk}, 1))}) {
      for (int distance = 1; distance < 64; ++distance) {
        Route all;
        for (int node = 0; node < 64; ++node)
          router->route({NodeId{node}}, {NodeId{(node + distance) % 64}}, all);
        all.merge();
        ASSERT_EQ(all.narrowest().bytes_per_second, cable) << more << " " << distance;
      }
    }
  }
}

// Over random pairings, of 1 / the load on each flow's busiest link.
double mean_share(int radix, bool both_ways) {
  constexpr int draws = 12;
  const int hosts = radix * radix / 2;
  const auto fabric = fabric_of(
      fmt::format("topology=fat_tree hosts_per_leaf={0} uplinks_per_leaf={0}", radix / 2), hosts);
  std::vector<NodeId> nodes = choose_nodes({hosts}, 0);
  double sum = 0;
  for (unsigned draw = 0; draw < draws; ++draw) {
    shuffle(nodes, draw);
    std::vector<Route> routes;
    std::map<LinkId, int> loads;
    for (std::size_t at = 0; at < nodes.size(); at += both_ways ? 1 : 2) {
      routes.push_back(route_of(*fabric, number(nodes[at]), number(nodes[at ^ 1U])));
      for (const Hop& hop : routes.back().hops) ++loads[hop.link];
    }
    for (const Route& route : routes) {
      int busiest = 0;
      for (const Hop& hop : route.hops) busiest = std::max(busiest, loads[hop.link]);
      sum += 1.0 / busiest / static_cast<double>(routes.size());
    }
  }
  return sum / draws;
}

// The figures come from an independent calculation, with 200 draws.
TEST(FatTree, GivesStaticRoutingItsKnownShareOfTheBisection) {
  for (const auto& [radix, one_way, both_ways] :
       {std::tuple(24, 0.82, 0.68), std::tuple(36, 0.81, 0.66), std::tuple(64, 0.80, 0.65)}) {
    EXPECT_NEAR(mean_share(radix, false), one_way, 0.02) << radix;
    EXPECT_NEAR(mean_share(radix, true), both_ways, 0.02) << radix;
  }
}

TEST(FabricMetrics, MatchesTheTextbookFormulas) {
  struct Case {
    std::string shape;
    Counts counts;
    int diameter;
    double bisection;  // in cables
    double oversubscription;
  };
  for (const Case& each : std::vector<Case>{
           {"topology=star", {64, 1, 64}, 2, 32, 1},
           {"topology=fat_tree hosts_per_leaf=8 uplinks_per_leaf=2", {64, 8 + 2, 64 + 16}, 4, 8, 4},
           // The k-ary tree of Al-Fares: k^3/4 hosts, 5k^2/4 switches.
           {"topology=fat_tree hosts_per_leaf=4 uplinks_per_leaf=4 levels=3",
            {128, 80, 3L * 128},
            6,
            64,
            1},
           {"topology=fat_tree hosts_per_leaf=4 uplinks_per_leaf=4 levels=3 uplinks_per_spine=1",
            {128, 68, 2 * 128 + 32},
            6,
            16,
            4},
           {"topology=torus dimensions=8x4", {32, 32, 32 + 64}, 2 + 4 + 2, 8, 2},
           {"topology=hypercube", {64, 64, 64 + 6 * 32}, 2 + 6, 32, 1},
           {"topology=dragonfly hosts_per_leaf=2 switches_per_group=3 global_links=1",
            {24, 12, 24 + 4 * 3 + 6},
            2 + 3,
            4,
            3},
           {"topology=dragonfly_plus hosts_per_leaf=3 uplinks_per_leaf=3",
            {36, 24, 36 + 36 + 18},
            2 + 3,
            12,
            1.5}}) {
    SCOPED_TRACE(each.shape);
    const auto fabric = fabric_of(each.shape, static_cast<int>(each.counts[0]));
    const FabricMetrics found = fabric_metrics(*fabric, {});
    EXPECT_EQ(counts_of(*fabric), each.counts);
    EXPECT_EQ(found.diameter, each.diameter);
    EXPECT_EQ(found.bisection, Bandwidth{each.bisection * cable});
    EXPECT_EQ(found.oversubscription, each.oversubscription);
  }
}

TEST(Topologies, NameWhatIsImpossible) {
  const auto refuse = [](const char* keys) { return refusal([&] { fabric_of(keys, 100); }); };
  EXPECT_THAT(refuse("topology=torus dimensions=4x4"),
              says({"fabric.dimensions", "holds 16", "needs 100"}));
  EXPECT_THAT(refuse("topology=torus dimensions=4xx4"),
              says({"fabric.dimensions", "not a whole number"}));
  EXPECT_THAT(refuse("topology=dragonfly hosts_per_leaf=1"),
              says({"fabric.global_links", "50 groups"}));
  EXPECT_THAT(refuse("topology=fat_tree spines=5"), says({"fabric.spines", "32 uplinks"}));
  EXPECT_THAT(refuse("topology=fat_tree levels=3 cores=48"), says({"fabric.cores", "32 spines"}));
  EXPECT_THAT(refuse("topology=torus routing=valiant"),
              says({"cannot route a torus", "dimension_order"}));
}

}  // namespace
}  // namespace collsim::test
