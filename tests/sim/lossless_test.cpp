// Back-pressure, against a packet-level fabric and against measurements.
#include <random>

#include "models/fabric/graph.hpp"
#include "models/system/system_file.hpp"
#include "sim/engine/flows.hpp"
#include "sim/engine/lossless_solver.hpp"
#include "tests/sim/packet_fabric.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using NodePairs = std::vector<std::pair<int, int>>;

const Words lossless{"fabric.congestion=lossless"};

// In Gb/s, of endless flows between those nodes.
std::vector<double> steady_rates(const Machine& machine, const NodePairs& pairs) {
  struct Endless final : sim::Flow {
    void fire() override {}
  };
  sim::EventQueue queue;
  sim::TurnFinder finder(machine);
  sim::LosslessSolver solver(machine, finder, sim::LosslessSolver::Batching::never);
  sim::Flows flows(machine, queue, solver, {}, &finder);
  std::deque<Endless> started;
  for (const auto& [from, to] : pairs) {
    Endless& flow = started.emplace_back();
    flow.from.node = NodeId{from};
    flow.to.node = NodeId{to};
    flows.route(flow);
    flows.start(flow, sim::FlowSolver::endless);
  }
  solver.update_rates();
  std::vector<double> rates;
  rates.reserve(pairs.size());
  for (const Endless& flow : started) rates.push_back(flow.rate * 8e-9);
  return rates;
}

// Adds each way in which the links of a route can complete `path`.
void add_packet_paths(const FabricGraph& graph, const Route& route, PacketFabric::Path path,
                      std::vector<PacketFabric::Path>& paths) {
  const auto end_of = [&](std::size_t link, std::size_t side) {
    return graph.cables.at(link / 2).ends.at((link + side) % 2);
  };
  const std::size_t device = end_of(path.back(), 1);
  if (!graph.devices[device].is_switch()) paths.push_back(path);
  path.push_back(0);
  for (const Hop& hop : route.hops) {
    path.back() = number(hop.link);
    if (end_of(path.back(), 0) == device) add_packet_paths(graph, route, path, paths);
  }
}

std::vector<double> packet_rates(const Machine& machine, const NodePairs& pairs) {
  constexpr double gigabits_of_packet = 100;
  constexpr double duration = 3000;
  std::map<std::size_t, double> links;
  std::vector<std::vector<PacketFabric::Path>> flows;
  for (const auto& [from, to] : pairs) {
    Route route;
    machine.epochs().front().router->list_every_link({NodeId{from}}, {NodeId{to}}, route);
    for (const Hop& hop : route.hops)
      links[number(hop.link)] = hop.bandwidth.bytes_per_second * 8e-9 / gigabits_of_packet;
    add_packet_paths(machine.fabric().graph(), route, {number(route.hops.front().link)},
                     flows.emplace_back());
  }
  std::vector<double> rates = PacketFabric(links, flows).run(duration);
  for (double& rate : rates) rate *= gigabits_of_packet;
  return rates;
}

// The largest error of any flow, in a small fat tree with random traffic and some hot receivers.
double error_of_random_case(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(random() % static_cast<unsigned>(most - least + 1));
  };
  const int hosts = between(2, 4);
  const int nodes = hosts * between(2, 4);
  Words keys{"fabric.topology=fat_tree", "fabric.leaves_per_pod=2",
             fmt::format("fabric.hosts_per_leaf={}", hosts),
             "fabric.routing=" + Words{"dmodk", "ecmp", "adaptive"}.at(seed % 3)};
  keys.push_back(fmt::format("fabric.uplinks_per_leaf={}", between(1, 3)));
  keys.push_back(fmt::format("fabric.levels={}", between(2, 3)));
  if (between(0, 2) == 0) keys.push_back(fmt::format("faults.slowed=node{}=50%", between(0, 3)));
  const Rig rig("ideal", keys + lossless, {nodes, 1, false, seed});
  NodePairs pairs;
  for (const int count = between(3, 14); std::ssize(pairs) < count;) {
    const int from = between(0, nodes - 1);
    const int to = between(0, 1) == 0 ? between(0, 1) : between(0, nodes - 1);
    if (from != to) pairs.emplace_back(from, to);
  }
  const std::vector<double> fluid = steady_rates(rig.machine, pairs);
  const std::vector<double> packets = packet_rates(rig.machine, pairs);
  double error = 0;
  for (std::size_t flow = 0; flow < pairs.size(); ++flow)
    error = std::max(error, std::abs(fluid[flow] / packets[flow] - 1));
  return error;
}

TEST(Lossless, GivesLongFlowsTheRatesOfAPacketLevelFabric) {
  constexpr unsigned cases = 120;
  unsigned close = 0;
  for (unsigned seed = 0; seed < cases; ++seed) close += error_of_random_case(seed) <= 0.1 ? 1 : 0;
  fmt::print(stderr, "Every flow is within 10% in {} of {} cases.\n", close, cases);
  EXPECT_GE(close, 0.9 * cases);
}

// The testbed of Zhu and others, SIGCOMM 2015: four racks of five hosts, under PFC and ECMP.
class PfcTestbed : public testing::Test {
 protected:
  static constexpr int receiver = 19;

  // The rates under each of many hashes.
  std::vector<std::vector<double>> rates_by_seed(const NodePairs& pairs) {
    const Cluster cluster(load_system(
        "ideal", lossless + Words{"fabric.import=" + file_, "fabric.link.bandwidth=40Gb/s",
                                  "fabric.routing=ecmp"}));
    std::vector<std::vector<double>> rates(101);
    for (unsigned seed = 0; seed < rates.size(); ++seed)
      rates[seed] = steady_rates(Machine(cluster, {20, 1, false, seed}), pairs);
    return rates;
  }
  double median_of_last(const NodePairs& pairs) {
    std::vector<double> last;
    for (const std::vector<double>& rates : rates_by_seed(pairs)) last.push_back(rates.back());
    std::ranges::sort(last);
    return last[last.size() / 2];
  }

 private:
  TempDir folder_;
  std::string file_ = folder_.write("testbed.yaml", R"(hosts: "h[0-19]"
switches: [t1, t2, t3, t4, l1, l2, l3, l4, s1, s2]
cables:
  - ["h[0-4]", t1]
  - ["h[5-9]", t2]
  - ["h[10-14]", t3]
  - ["h[15-19]", t4]
  - {from: [t1, t2], to: [l1, l2]}
  - {from: [t3, t4], to: [l3, l4]}
  - {from: [l1, l2, l3, l4], to: [s1, s2]}
)");
};

// The sender in the receiver's rack was measured at up to 20 Gb/s, and never behind the others.
TEST_F(PfcTestbed, ShowsTheParkingLot) {
  double most = 0;
  for (const std::vector<double>& rates :
       rates_by_seed({{0, receiver}, {5, receiver}, {10, receiver}, {15, receiver}})) {
    EXPECT_GE(rates.back() * 1.01, std::ranges::max(rates));
    EXPECT_GT(rates.back(), 13);
    most = std::max(most, rates.back());
  }
  EXPECT_NEAR(most, 20, 0.1);
}

// The victim's median was measured at 10 Gb/s, and at 4.5 with two more senders in another rack.
// Max-min sharing would give it 20 and 26.7. Arbitration by input port alone does not go as low as
// 4.5: under an even hash, the victim's uplink gets half to two thirds of its earlier rate.
TEST_F(PfcTestbed, ShowsTheVictim) {
  NodePairs pairs{{0, receiver}, {1, receiver}, {2, receiver}, {3, receiver}, {4, 5}};
  const double first = median_of_last(pairs);
  pairs.insert(pairs.begin(), {{10, receiver}, {11, receiver}});
  const double second = median_of_last(pairs);
  fmt::print(stderr, "The victim's medians are {:.1f} and {:.1f} Gb/s.\n", first, second);
  EXPECT_NEAR(first, 10, 1);
  EXPECT_THAT(second, testing::AllOf(testing::Ge(4.5), testing::Le(6.7)));
}

TEST(Lossless, StallsTheCableBeforeASlowBusOfTheReceiver) {
  const Rig rig("ideal",
                lossless + Words{"node.memory_bandwidth=50Gb/s", "fabric.topology=fat_tree",
                                 "fabric.hosts_per_leaf=3", "fabric.uplinks_per_leaf=1"},
                {6, 1});
  // The receiver's 50 Gb/s go half to its neighbour, and half to the two behind the spine.
  EXPECT_THAT(steady_rates(rig.machine, {{1, 0}, {3, 0}, {4, 0}}),
              testing::Pointwise(testing::DoubleNear(0.2), {25.0, 12.5, 12.5}));
}

TEST(Lossless, FoldsToNearlyTheTimeThatEveryRankGives) {
  for (const std::string routing : {"dmodk", "adaptive"}) {
    const Rig rig("hdr-cpu",
                  lossless + Words{"fabric.radix=6", "fabric.taper=2", "fabric.routing=" + routing},
                  {48, 1});
    for (const char* algorithm : {"pairwise", "linear"}) {
      sim::Point point = rig.point(builtin(Operation::alltoall, algorithm), 48 << 20);
      point.shortcuts = sim::no_shortcuts;
      const double whole = predict(point).seconds;
      point.shortcuts.folding = point.shortcuts.near_symmetry = true;
      point.shortcuts.min_actions = 0;
      const sim::Prediction folded = predict(point);
      EXPECT_GT(folded.shortcuts.copies, 1);
      // In this case the pods fall out of step, which folding hides.
      const bool is_unstable = routing == "adaptive" && algorithm == std::string("pairwise");
      EXPECT_TRUE(folded.shortcuts.near_symmetry);
      EXPECT_NEAR(folded.seconds / whole, 1, is_unstable ? 0.08 : 0.02)
          << routing << " " << algorithm;
    }
  }
}

// Routes round a ring wait for one another in a circle, which must not bring them to a halt.
TEST(Lossless, KeepsARingOfSwitchesBusy) {
  const Rig rig("ideal", lossless + Words{"fabric.topology=torus", "fabric.dimensions=7"}, {7, 1});
  NodePairs pairs;
  for (int node = 0; node < 7; ++node) pairs.emplace_back(node, (node + 2) % 7);
  EXPECT_THAT(steady_rates(rig.machine, pairs), testing::Each(testing::DoubleNear(50, 0.5)));
}

TEST(Lossless, IsExplainedByItsRootAndVictims) {
  // Node 0 sends to the slow node 2, and node 1 to node 3 by the same uplink.
  const json row = results(
                       "sim bisection --system ideal --nodes 4 --size 10M --explain --set "
                       "fabric.topology=fat_tree --set fabric.hosts_per_leaf=2 --set "
                       "fabric.uplinks_per_leaf=1 --set faults.slowed=node2=10% --set "
                       "fabric.congestion=lossless")
                       .at(0);
  EXPECT_THAT(row.at("findings").get<std::string>(),
              says({"full port leaf1[1] -> node2/0", "node1 to node3 at 1.25"}));
}

TEST(Lossless, IsRefusedWhereItCannotBeSimulated) {
  const std::string job = "sim alltoall --nodes 2 --size 1M --set fabric.congestion=lossless ";
  EXPECT_THAT(run(job + "--system aws-p5").err, says({"fabric.congestion", "efa"}));
  EXPECT_THAT(run(job + "--system hdr-cpu --sharing simgrid").err, says({"no back-pressure"}));
}

}  // namespace
}  // namespace collsim::test
