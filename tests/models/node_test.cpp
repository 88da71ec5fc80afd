#include "models/system/system_file.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using testing::ElementsAre;

Endpoint gpu(int node, std::uint16_t slot) { return {NodeId{node}, slot, true}; }

Route route_between(const Machine& machine, Endpoint from, Endpoint to) {
  Route route;
  machine.route(from, to, route);
  return route;
}

std::vector<int> rails_of(const Machine& machine) {
  std::vector<int> rails;
  for (const RankBinding& binding : machine.bindings()) rails.push_back(binding.rail);
  return rails;
}

TEST(GeneratedNode, BindsEachRankToItsNearestAdapter) {
  EXPECT_THAT(rails_of(Rig("dgx-a100", {}, {1, 8}).machine), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(rails_of(Rig("dgx-a100", {"node.nics=4"}, {1, 8}).machine),
              ElementsAre(0, 0, 1, 1, 2, 2, 3, 3));
  EXPECT_THAT(rails_of(Rig("hdr-cpu", {"node.nics=4"}, {1, 6}).machine),
              ElementsAre(0, 1, 0, 2, 3, 2));
}

TEST(GeneratedNode, DividesAMeshAmongPeers) {
  const Rig rig("ideal",
                {"node.gpus=4", "node.nvlink.topology=mesh", "node.nvlink.bandwidth=300GB/s"},
                {1, 4});
  EXPECT_DOUBLE_EQ(route_between(rig.machine, gpu(0, 0), gpu(0, 3)).narrowest().bytes_per_second,
                   100e9);
}

class NodeFile : public testing::Test {
 protected:
  Rig load(const std::string& xml, Words overrides = {}) {
    overrides.insert(overrides.end(), "node.import=" + dir_.write("node.xml", xml));
    return {"ideal", overrides, {2, 2}};
  }
  TempDir dir_;
  const std::string xml_ = read_file(fixture("two-socket.xml"));
};

TEST_F(NodeFile, GivesDevicesTreeAndNvlinks) {
  const Rig rig = load(xml_, {"fabric.link.bandwidth=1TB/s", "fabric.link.latency=0"});
  const Node& node = rig.cluster.node();
  EXPECT_EQ(node.sockets, 2U);
  EXPECT_EQ(rig.cluster.gpus(), 2);
  ASSERT_EQ(rig.cluster.rails(), 3);
  EXPECT_EQ(node.adapters[1].pcie, node.adapters[2].pcie);
  EXPECT_THAT(rails_of(rig.machine), ElementsAre(0, 1));
  EXPECT_EQ(route_between(rig.machine, gpu(0, 0), gpu(0, 1)).narrowest().bytes_per_second, 100e9);

  const Route direct = route_between(rig.machine, gpu(0, 0), gpu(1, 0));
  EXPECT_EQ(direct.narrowest().bytes_per_second, 16e9);
  EXPECT_FALSE(direct.is_staged());
  const Route staged = route_between(rig.machine, gpu(0, 1), gpu(1, 1));
  EXPECT_EQ(staged.narrowest().bytes_per_second, 32e9);
  EXPECT_TRUE(staged.is_staged());
}

TEST_F(NodeFile, NamesOrSkipsAPortThatIsDown) {
  EXPECT_THAT(load(xml_).cluster.warnings(), ElementsAre(says({"mlx5_2 as down"})));
  EXPECT_EQ(load(xml_, {"node.down_ports=skip"}).cluster.rails(), 2);
}

TEST_F(NodeFile, NamesTheKeysThatItOverrules) {
  EXPECT_THAT(
      load(xml_, {"node.down_ports=skip", "node.pcie.bandwidth=1GB/s", "node.nvlink.topology=none"})
          .cluster.warnings(),
      ElementsAre(says({"node.pcie.bandwidth has no effect"}),
                  says({"node.nvlink.topology has no effect"})));
}

TEST_F(NodeFile, PairsWithADumpInPciOrder) {
  const Rig rig = load(xml_, {"fabric.import=" + fixture("irregular.ibnetdiscover")});
  ASSERT_EQ(rig.cluster.rails(), 1);
  EXPECT_EQ(rig.cluster.node().adapters[0].name, "mlx5_0");
  EXPECT_THAT(rig.cluster.warnings(), ElementsAre(says({"has 3 adapters", "have 1 cabled"})));
}

TEST_F(NodeFile, ReadsTheSameFromWindows) {
  EXPECT_EQ(load("\xef\xbb\xbf" + replaced(xml_, "\n", "\r\n")).cluster.node().gpu_to_gpu.size(),
            2U);
}

TEST_F(NodeFile, SaysWhyItCannotBeRead) {
  const auto refuse = [&](const std::string& xml) { return refusal([&] { load(xml); }); };
  EXPECT_THAT(refuse(replaced(xml_, "version=\"2.0\"", "version=\"9.0\"")),
              says({"node.xml:4:", "too new", "--export-xml-flags"}));
  EXPECT_THAT(refuse(xml_.substr(0, xml_.size() / 2)), says({"cut off"}));
  EXPECT_THAT(refuse("<machine/>"), says({"not hwloc XML"}));
  EXPECT_THAT(refuse(replaced(xml_, "\"Package\"", "\"Parcel\"")), says({"cannot load", "Parcel"}));
  EXPECT_THAT(refuse(replaced(xml_, " complete_cpuset=\"0x00000001\"", "")), says({"cannot load"}));
}

TEST_F(NodeFile, NamesTheLineOfADamagedDeviceOrMatrix) {
  EXPECT_THAT(refusal([&] { load(replaced(xml_, "0000:03:00.0", "?")); }),
              says({"node.xml:13:", "pci_busid"}));
  EXPECT_THAT(refusal([&] { load(replaced(xml_, "</u64values>", " 1</u64values>")); }),
              says({"node.xml:", "a number for each pair"}));
}

// libhwloc crashes on such a file.
TEST_F(NodeFile, NeedsNoNodesets) {
  EXPECT_EQ(load(replaced(xml_, "complete_nodeset=", "other=")).cluster.gpus(), 2);
}

// The counts are those that the samples' index gives.
TEST_F(ReferenceData, NodesHaveTheirKnownDevices) {
  struct Sample {
    std::string name;
    std::size_t sockets, gpus, adapters, gpu_links;
  };
  for (const Sample& sample : std::vector<Sample>{{"h100x4-mlx5.v2", 2, 4, 4, 12},
                                                  {"lassen-v100-mlx5.v2", 2, 4, 4, 0},
                                                  {"plafrim-sirocco-mlx4.v1", 2, 4, 1, 0},
                                                  {"power8-nvlink.v2", 2, 4, 1, 4},
                                                  {"tioga-mi250x-slingshot.v2", 1, 8, 4, 56}}) {
    const Cluster cluster(
        load_system("edr-cpu", {"node.import=" + file("formats/hwloc/" + sample.name + ".xml")}));
    const Node& node = cluster.node();
    EXPECT_EQ(
        std::tuple(node.sockets, node.gpus.size(), node.adapters.size(), node.gpu_to_gpu.size()),
        std::tuple(sample.sockets, sample.gpus, sample.adapters, sample.gpu_links))
        << sample.name;
  }
  EXPECT_THAT(refusal([&] {
                Cluster(load_system("ideal",
                                    {"node.import=" + file("formats/hwloc/dgx2-nvswitch.v3.xml")}));
              }),
              says({"Re-export"}));
}

}  // namespace
}  // namespace collsim::test
