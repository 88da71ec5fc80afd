#include <map>
#include <set>
#include <sstream>

#include "models/fabric/generated.hpp"
#include "models/fabric/routing/tables.hpp"
#include "models/system/system_file.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using std::chrono::microseconds;

std::unique_ptr<Fabric> fat_tree(int nodes, int uplinks, int rails = 1) {
  return generate_fabric(
      load_system("ideal", {"fabric.topology=fat_tree", "fabric.hosts_per_leaf=4",
                            "fabric.rail_optimized=true",
                            fmt::format("fabric.uplinks_per_leaf={}", uplinks)}),
      nodes, rails);
}

TEST(FatTree, GrowsToTheJob) {
  EXPECT_EQ(counts_of(*fat_tree(9, 2)), (Counts{9, 3 + 2, 9 + 3 * 2}));
  EXPECT_EQ(counts_of(*fat_tree(8, 4, 2)), (Counts{8, 4 + 4, 16 + 4 * 4}));
}

TEST(FatTree, KeepsARailWithinItsLeaf) {
  const auto fabric = fat_tree(8, 4, 2);
  EXPECT_EQ(route_of(*fabric, 0, 3, 1, 1).latency, microseconds(2));
  EXPECT_EQ(route_of(*fabric, 0, 3, 1, 0).latency, microseconds(4));
  EXPECT_EQ(route_of(*fabric, 0, 4, 1, 1).latency, microseconds(4));
}

TEST(FatTree, DModKRoutesEveryShiftWithoutCollision) {
  const auto fabric = fat_tree(16, 4);
  for (int distance = 1; distance < 16; ++distance) {
    std::set<LinkId> used;
    for (int node = 0; node < 16; ++node) {
      for (const Hop& hop : route_of(*fabric, node, (node + distance) % 16).hops) {
        EXPECT_TRUE(used.insert(hop.link).second) << distance;
        EXPECT_LT(number(hop.link), fabric->links());
      }
    }
  }
}

TEST(Minhop, ProgramsTheTablesThatOpenSmDoes) {
  const Cluster cluster(
      load_system("ideal", {"fabric.import=" + fixture("irregular.ibnetdiscover")}));
  const SwitchMap map(*cluster.imported(), {});
  const ForwardingTables tables(map);
  std::map<std::string, SwitchMap::Switch> switches;
  for (SwitchMap::Switch chip = 0; chip < map.switches(); ++chip)
    switches[map.device(chip).description] = chip;
  std::map<std::string, std::size_t> ports;
  for (const Host& host : map.graph().hosts) ports[host.name] = host.ports.front();

  std::istringstream expected(read_file(fixture("irregular.routes")));
  std::string chip;
  std::getline(expected, chip);
  int entries = 0;
  std::string host;
  for (int port = 0; expected >> chip >> host >> port; ++entries) {
    const SwitchMap::Exit* exit = tables.next_hop(switches.at(chip), ports.at(host));
    const std::uint32_t cable = map.uplink(ports.at(host)).value_or(SwitchMap::Exit{}).link;
    EXPECT_EQ(exit != nullptr ? exit->port : map.graph().cables[cable / 2].ports.at(1 - cable % 2),
              port)
        << chip << " to " << host;
  }
  EXPECT_EQ(entries, 6 * 18);
}

constexpr const char* block_form = R"(# a comment
Switch 8 "S-01" # "sw #1; x" base port 0 lid 1 lmc 0
[1] "H-10"[1](11) # "n10 mlx5_1" lid 2 4xHDR
[2] "H-20"[1](21) # "n10 mlx5_0" lid 3 2xHDR
[3][ext 9] "H-30"[1](31) # "n9 mlx5_0" lid 4 4xHDR s=1 w=2 v=4
[4] "H-40"[1](41) # "n9 mlx5_1" lid 5 4xHDR
[5] "H-50"[1](51) # "localhost HCA-1" lid 6 4xFDR10
[6] "H-60"[1](61) # "Mellanox Technologies Aggregation Node" lid 7 4xHDR
Ca 1 "H-10" # "n10 mlx5_1"
[1](11) "S-01"[1] # lid 2 lmc 0 "sw #1; x" lid 1 4xHDR
Ca 1 "H-20" # "n10 mlx5_0"
[1](21) "S-01"[2] # lid 3 lmc 0 "sw #1; x" lid 1 2xHDR
Ca 1 "H-30" # "n9 mlx5_0"
[1](31) "S-01"[3][ext 9] # lid 4 lmc 0 "sw #1; x" lid 1 4xHDR
Ca 1 "H-40" # "n9 mlx5_1"
[1](41) "S-01"[4] # lid 5 lmc 0 "sw #1; x" lid 1 4xHDR
Ca 1 "H-60" # "Mellanox Technologies Aggregation Node"
[1](61) "S-01"[6] # lid 7 lmc 0 "sw #1; x" lid 1 4xHDR
Ca 1 "H-50" # "localhost HCA-1"
[1](51) "S-01"[5] # lid 6 lmc 0 "sw #1; x" lid 1 4xFDR10)";

constexpr const char* list_form =
    R"(DR path slid 0; dlid 0; 0,1 -> new Switch {01} portnum 0 lid 0-0 ""
SW 1 1 0x0000000000000001 4x QDR - CA 2 1 0x0000000000000011 ( 'sw' - 'a HCA-1' )
SW 1 2 0x0000000000000001 4x QDR - CA 3 2 0x0000000000000012 ( 'sw' - 'a HCA-1' )
SW 1 3 0x0000000000000001 4x DDR - CA 4 1 0x0000000000000021 ( 'sw' - 'b HCA-1' )
SW 1 4 0x0000000000000001 4x ???                  'sw'
CA 2 1 0x0000000000000011 4x QDR - SW 1 1 0x0000000000000001 ( 'a HCA-1' - 'sw' )
CA 3 2 0x0000000000000012 4x QDR - SW 1 2 0x0000000000000001 ( 'a HCA-1' - 'sw' )
CA 4 1 0x0000000000000021 4x DDR - SW 1 3 0x0000000000000001 ( 'b HCA-1' - 'sw' ))";

class Dump : public testing::Test {
 protected:
  const ImportedFabric& load(const std::string& text, int nodes = 2) {
    rig_ = std::make_unique<Rig>("ideal", Words{"fabric.import=" + dir_.write("dump.txt", text)},
                                 Machine::Shape{nodes, 1});
    return *rig_->cluster.imported();
  }
  std::string refuse(const std::string& text, int nodes = 2) {
    return refusal([&] { load(text, nodes); });
  }
  TempDir dir_;
  std::unique_ptr<Rig> rig_;
};

TEST_F(Dump, LendsTheUsualHostsInNaturalOrder) {
  const ImportedFabric& fabric = load(block_form);
  EXPECT_EQ(counts_of(fabric), (Counts{3, 1, 5}));
  EXPECT_EQ(fabric.nodes(), 2);
  EXPECT_EQ(fabric.host_name(NodeId{0}), "n9");
  EXPECT_EQ(route_of(fabric, 0, 1, 0, 0).narrowest().bytes_per_second, 12.5e9);
  EXPECT_EQ(route_of(fabric, 0, 1, 1, 1).narrowest().bytes_per_second, 25e9);
  EXPECT_EQ(route_of(fabric, 0, 1).latency, microseconds(2));
}

TEST_F(Dump, TakesTwoPortsOfThePortListForOneAdapter) {
  const ImportedFabric& fabric = load(list_form);
  EXPECT_EQ(counts_of(fabric), (Counts{2, 1, 3}));
  EXPECT_EQ(fabric.rails(), 1);
  EXPECT_EQ(route_of(fabric, 0, 1).narrowest().bytes_per_second, 2e9);
}

TEST_F(Dump, ReadsTheSameFromWindows) {
  EXPECT_EQ(counts_of(load("\xef\xbb\xbf" +
                           replaced(replaced(block_form, "# a comment\n", ""), "\n", "\r\n"))),
            (Counts{3, 1, 5}));
}

TEST_F(Dump, TakesRatesFromTheKeysWhereAnIbsimFileHasNone) {
  const ImportedFabric& fabric = load("Hca 1 \"a\"\n[1] \"b\"[1]\n\nHca 1 \"b\"\n[1] \"a\"[1]\n");
  EXPECT_EQ(route_of(fabric, 0, 1).narrowest().bytes_per_second, 12.5e9);
  EXPECT_EQ(route_of(fabric, 0, 1).latency, microseconds(1));
}

TEST_F(Dump, IsRefusedWhereverItIsCutOff) {
  for (const std::string whole : {block_form, list_form}) {
    for (std::size_t length = 0; length < whole.size(); ++length) {
      // FDR10 cut to FDR is still a rate, and the other end's lower one wins.
      if (whole.substr(0, length).ends_with("lid 1 4xFDR")) continue;
      EXPECT_THAT(refuse(whole.substr(0, length), 1), testing::ContainsRegex("dump.txt:[0-9]+: "))
          << length;
    }
  }
}

TEST_F(Dump, NamesWhatCannotRun) {
  EXPECT_THAT(refuse(block_form, 3), says({"needs 3 nodes", "only 2", "H-50 at line 19"}));
  EXPECT_THAT(refuse(replaced(block_form, "2xHDR", "4x???")), says({"dump.txt:4:", "4x???"}));
  EXPECT_THAT(refuse(std::string(block_form) + "\n" + block_form), says({"dump.txt:22:", "twice"}));
  const std::string islands =
      "Switch 2 \"s\"\n[1] \"a\"[1]\nSwitch 2 \"t\"\n[1] \"b\"[1]\nHca 1 \"a\"\n[1] \"s\"[1]\nHca "
      "1 \"b\"\n[1] \"t\"[1]\n";
  EXPECT_THAT(refuse(islands), says({"dump.txt:7: node b is unreachable from node a"}));
}

// The counts are those that the samples' index gives.
TEST_F(ReferenceData, DumpsHaveTheirKnownDevices) {
  const std::map<std::string, Counts> samples{{"ndr-dgx-rails", {121 + 72, 40, 1114 - 40}},
                                              {"qdr-fdr10-two-level", {144, 8, 192}},
                                              {"sdr-manpage", {4, 2, 7}},
                                              {"edr-mixed-loopback", {5, 2, 10}},
                                              {"ports-qdr-avakas", {281, 25, 569}},
                                              {"ports-ddr-qdr-plafrim", {125, 9, 201}},
                                              {"ports-qdr-plafrim2", {96, 7, 155}}};
  for (const auto& [name, counts] : samples) {
    const Cluster cluster(load_system(
        "edr-cpu", {"fabric.import=" + file("formats/ibnetdiscover/" + name + ".txt")}));
    EXPECT_EQ(counts_of(Machine(cluster, {cluster.default_nodes(), 1}).fabric()), counts) << name;
  }
}

}  // namespace
}  // namespace collsim::test
