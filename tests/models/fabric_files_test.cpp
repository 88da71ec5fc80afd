#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <sstream>

#include "models/fabric/graph.hpp"
#include "models/fabric/metrics.hpp"
#include "models/system/hostlist.hpp"
#include "models/system/system_file.hpp"
#include "sim/run/worker_pool.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using std::chrono::microseconds;
using testing::ElementsAre;

class FabricFile : public testing::Test {
 protected:
  const ImportedFabric& load(const std::string& text, const Words& more = {}) {
    path_ = dir_.write("fabric", text);
    cluster_ =
        std::make_unique<Cluster>(load_system("ideal", Words{"fabric.import=" + path_} + more));
    return *cluster_->imported();
  }
  std::string refuse(const std::string& text) {
    return refusal([&] {
      const int nodes = load(text).nodes();
      const Machine machine(*cluster_, {nodes});
    });
  }
  TempDir dir_;
  std::string path_;
  std::unique_ptr<Cluster> cluster_;
};

TEST(Hostlist, ExpandsAsSlurmDoes) {
  EXPECT_THAT(expand_hostlist("n[008-010,12], c-0-[0-1]"),
              ElementsAre("n008", "n009", "n010", "n12", "c-0-0", "c-0-1"));
  EXPECT_THAT(expand_hostlist("r[1-2]n[1,3]"), ElementsAre("r1n1", "r1n3", "r2n1", "r2n3"));
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"n[1-", "brackets"},
                                          {"n[3-1]", "backwards"},
                                          {"n[a]", "neither"},
                                          {"n[0-9999]x[0-9999]", "limit"}}) {
    EXPECT_THAT(refusal([&] { expand_hostlist(text); }), says({cause}));
  }
}

constexpr const char* slurm_tree = R"(# two racks
switchname=top Switches=s[0-1] LinkSpeed=10
SwitchName = s0 NODES=n[1-3], \
   n10
SwitchName=s1 Nodes=n[4-7]  # the other
)";

TEST_F(FabricFile, SlurmYamlGivesItsDefaultTopology) {
  const std::string yaml = R"(- topology: none
  cluster_default: false
  flat: true
- topology: racks
  cluster_default: true
  block:
    block_sizes: [4]
    blocks:
      - {block: a, nodes: "n[1-4]"}
      - {block: b, nodes: [n5, n6]}
)";
  EXPECT_EQ(counts_of(load(yaml)), (Counts{6, 3, 6 + 6}));
  EXPECT_THAT(refuse(replaced(yaml, "default: true", "default: false")),
              says({"fabric:1:", "cluster_default"}));
  EXPECT_THAT(refuse(replaced(yaml, "b, nodes", "b, node")), says({"fabric:10:", "nodes"}));
}

TEST_F(FabricFile, ScontrolsAggregatedBlocksAddNothing) {
  EXPECT_EQ(counts_of(load("$ scontrol show topology\n" +
                           read_file(fixture("cases/scontrol_show_blocks.txt")) +
                           "AggregatedBlock=r1,r2 BlockIndex=2 Nodes=g[01-08] BlockSize=8\n")),
            (Counts{8, 3, 8 + 8}));
}

TEST_F(FabricFile, SlurmTreesAreNonBlockingUnlessTapered) {
  EXPECT_EQ(counts_of(load(slurm_tree, {"node.nics=2"})), (Counts{8, 3, 16 + 16}));
  EXPECT_THAT(cluster_->warnings(), ElementsAre(says({"no cable counts"})));
  const ImportedFabric& tapered =
      load("\xef\xbb\xbf" + replaced(slurm_tree, "\n", "\r\n"), {"fabric.uplinks_per_leaf=1"});
  EXPECT_THAT(cluster_->warnings(), testing::IsEmpty());
  EXPECT_EQ(fabric_metrics(tapered, {}).oversubscription, 4);
  EXPECT_EQ(route_of(tapered, 0, 7).latency, microseconds(2));
  EXPECT_EQ(route_of(tapered, 0, 3).latency, microseconds(4));
}

TEST_F(FabricFile, SlurmParentsGetEquallyManyCables) {
  const std::string text =
      "SwitchName=a Level=0 Nodes=n[0-\\\n2]\nSwitchName=p Switches=a\nSwitchName=q Switches=a\n";
  EXPECT_EQ(counts_of(load(text)), (Counts{3, 3, 3 + 2 + 2}));
  EXPECT_THAT(refusal([&] { load(text, {"fabric.uplinks_per_leaf=1"}); }),
              says({"equally", "2 parents"}));
  load(text, {"fabric.uplinks_per_leaf=2", "fabric.uplinks_per_spine=2"});
  EXPECT_THAT(cluster_->warnings(), ElementsAre(says({"no third level"})));
}

TEST_F(FabricFile, SlurmBlocksAreNvlinkDomainsAndRingsAreRings) {
  load("BlockName=a Nodes=n[0,2]\nBlockName=b Nodes=n[1,3]\nBlockSizes=2,4\n",
       {"node.gpus=1", "node.nvlink.topology=switch", "node.nvlink.domain=2"});
  const Machine machine(*cluster_, {4});
  EXPECT_TRUE(machine.share_nvswitch(NodeId{0}, NodeId{2}));
  EXPECT_FALSE(machine.share_nvswitch(NodeId{0}, NodeId{1}));
  EXPECT_EQ(fabric_metrics(load("RingName=r Nodes=n[0-5]"), {}).diameter, 2 + 3);
}

TEST_F(FabricFile, SlurmMistakesAreNamed) {
  EXPECT_THAT(refuse(replaced(slurm_tree, "s[0-1]", "s[0-2]")),
              says({"fabric:2:", "\"s2\", which the file never"}));
  EXPECT_THAT(refuse(replaced(slurm_tree, "Name=s1", "Name=s0")),
              says({"fabric:5:", "twice", "line 3"}));
  EXPECT_THAT(refuse(replaced(slurm_tree, "NODES", "Node")), says({"fabric:3:", "nodes"}));
  EXPECT_THAT(refuse(replaced(slurm_tree, "Nodes=n[4-7]", "Switches=top")), says({"cycle"}));
  EXPECT_THAT(refuse(replaced(slurm_tree, "switchname=top", "#")),
              says({"n4 is unreachable", "partitioned"}));
  load(replaced(slurm_tree, "[4-7]", "[3-7]"));
  EXPECT_THAT(cluster_->warnings(), testing::Contains(says({"fabric:5:", "n3 is listed again"})));
}

TEST_F(FabricFile, YamlGivesAnyGraph) {
  const std::string graph = read_file(fixture("graph.yaml"));
  const ImportedFabric& fabric = load(graph);
  EXPECT_EQ(counts_of(fabric), (Counts{8, 3, 12}));
  EXPECT_EQ(route_of(fabric, 0, 4).latency, std::chrono::nanoseconds(2010));
  EXPECT_EQ(fabric_metrics(fabric, {}).bisection, Bandwidth{4 * 12.5e9});
  EXPECT_THAT(refuse(replaced(graph, "to: right", "to: rigth")), says({"fabric:7:", "rigth"}));
  EXPECT_THAT(refuse(replaced(graph, "count", "cuont")), says({"fabric:7:", "\"count\""}));
  EXPECT_THAT(refuse(replaced(graph, "40Gb/s", "40")), says({"fabric:8:", "no unit"}));
  EXPECT_THAT(refuse(replaced(graph, "\", left]", "\", n7]")), says({"fabric:5:", "two hosts"}));
  EXPECT_THAT(refuse(graph.substr(0, graph.find("  - {from"))), says({"partitioned"}));
}

TEST_F(FabricFile, ACableSlowerThanItsNeighboursIsDegraded) {
  const ImportedFabric& fabric = load(
      "hosts: n[0-3]\nswitches: s\ncables:\n- [\"n[0-2]\", s]\n- {from: n3, to: s, bandwidth: "
      "1xEDR}");
  const auto degraded = degraded_cables(fabric.graph());
  ASSERT_EQ(degraded.size(), 1U);
  EXPECT_EQ(fabric.graph().describe(fabric.graph().cables[degraded[0].cable]), "n3/0[1] -- s[4]");
  EXPECT_EQ(degraded[0].expected, Bandwidth{12.5e9});
}

// For each pair of hosts: their names, the latency, and the narrowest link.
std::string routes_by_simgrid(const std::string& path) {
  std::string result;
  const auto work = [&](std::size_t /*task*/, sim::ProgressCounter& /*progress*/) {
    const auto* engine = new simgrid::s4u::Engine("peer");  // NOLINT: the process ends with it
    engine->load_platform(path);
    engine->seal_platform();
    std::string text;
    for (const auto* from : engine->get_all_hosts()) {
      for (const auto* to : engine->get_all_hosts()) {
        std::vector<simgrid::s4u::Link*> links;
        double latency = 0;
        if (from == to) continue;
        from->route_to(to, links, &latency);
        const double rate =
            std::ranges::min(links, {}, &simgrid::s4u::Link::get_bandwidth)->get_bandwidth();
        text += fmt::format("{} {} {} {}\n", from->get_name(), to->get_name(), latency, rate);
      }
    }
    return text;
  };
  sim::run_in_workers(
      {1, 1, work, [&](std::size_t /*task*/, const std::string& text) { result = text; }, {}});
  return result;
}

// SimGrid 4.0 crashes on a cluster that is in no zone.
std::string cluster_of(int hosts, const std::string& topology, const std::string& parameters) {
  return fmt::format(
      R"(<?xml version='1.0'?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="z" routing="Full"><cluster id="c" prefix="n" suffix="" radical="0-{}" speed="1Gf" bw="1GBps" lat="1us"
 topology="{}" topo_parameters="{}"/></zone></platform>)",
      hosts - 1, topology, parameters);
}

// On larger dragonflies SimGrid 3.32 leaves out hops, or takes longer ways.
TEST_F(FabricFile, SimGridPlatformsHaveTheRoutesThatSimGridGivesThem) {
  for (const std::string& xml :
       {read_file(fixture("clusters.simgrid.xml")), cluster_of(24, "TORUS", "4,3,2"),
        cluster_of(24, "FAT_TREE", "3;2,3,4;1,2,3;1,2,1"),
        cluster_of(8, "DRAGONFLY", "1,1;1,2;4,3;2"), cluster_of(6, "DRAGONFLY", "1,1;3,2;1,3;2")}) {
    const ImportedFabric& fabric = load(xml);
    std::istringstream lines(routes_by_simgrid(path_));
    int pairs = 0;
    std::string from;
    std::string to;
    for (double latency = 0, rate = 0; lines >> from >> to >> latency >> rate; ++pairs) {
      const Route route =
          route_of(fabric, number(fabric.find_host(from)), number(fabric.find_host(to)));
      ASSERT_NEAR(to_seconds(route.latency), latency, 1e-12) << xml << from << " to " << to;
      ASSERT_EQ(route.narrowest().bytes_per_second, rate) << xml << from << " to " << to;
    }
    EXPECT_EQ(pairs, fabric.nodes() * (fabric.nodes() - 1));
  }
}

TEST_F(FabricFile, SimGridMistakesAreNamed) {
  const std::string xml = read_file(fixture("clusters.simgrid.xml"));
  EXPECT_THAT(refuse(cluster_of(5, "TORUS", "2,2")), says({"fabric:2:", "4 hosts", "lists 5"}));
  EXPECT_THAT(refuse(cluster_of(4, "FAT_TREE", "2;2,2;1,2")), says({"levels;children"}));
  const std::string torus = cluster_of(4, "TORUS", "2,2");
  EXPECT_THAT(refuse(replaced(torus, "topology=", "topolgy=")), says({"fabric:2:", "topolgy"}));
  EXPECT_THAT(refuse(replaced(torus, "topology=", "router_id=")), says({"topology is not"}));
  EXPECT_THAT(refuse(xml.substr(0, xml.size() / 2)), says({"fabric:", "cut off"}));
  EXPECT_THAT(refuse(replaced(xml, "<link ", "<host ")), says({"fabric:9:", "not <host>"}));
  EXPECT_THAT(refuse(replaced(xml, "dst=\"new\"", "dst=\"knew\"")), says({"fabric:10:", "knew"}));
}

// The counts are those that the samples' index gives, or that follow from its shapes.
TEST_F(ReferenceData, SlurmAndSimGridFilesHaveTheirKnownDevices) {
  const auto open = [&](const std::string& name) {
    return Cluster(load_system("ideal", {"fabric.import=" + file("formats/" + name)}));
  };
  for (const auto& [name, nodes, switches] : std::vector<std::tuple<std::string, int, int>>{
           {"slurm-topology/slurm-test-10000.conf", 10'000, 529},
           {"slurm-topology/azure-blocks.conf", 72, 4 + 1},
           {"simgrid-platform/cluster_backbone.xml", 100, 1},
           {"simgrid-platform/cluster_fat_tree.xml", 16, 4 + 2},
           {"simgrid-platform/cluster_dragonfly.xml", 120, 3 * 4 * 5},
           {"simgrid-platform/cluster_torus.xml", 12, 12},
           {"simgrid-platform/cluster_multi.xml", 24, 3},
           {"simgrid-platform/cluster_fat_tree_noncontiguous_rad.xml", 4, 2 + 2}}) {
    const Cluster cluster = open(name);
    const Counts counts = counts_of(Machine(cluster, {cluster.default_nodes()}).fabric());
    EXPECT_EQ(counts[0], nodes) << name;
    EXPECT_EQ(counts[1], switches) << name;
  }
  EXPECT_THAT(refusal([&] { open("slurm-topology/azure-sharp-guids.conf"); }), says({"cycle"}));
  const Cluster leaves = open("slurm-topology/circe-leaves-only.conf");
  EXPECT_EQ(leaves.default_nodes(), 79);
  EXPECT_THAT(refusal([&] { Machine(leaves, {79}); }), says({"partitioned"}));
}

}  // namespace
}  // namespace collsim::test
