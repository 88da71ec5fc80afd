#include <set>

#include "models/system/system_file.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

class GpuNodeFile : public testing::Test {
 protected:
  Cluster load(const std::string& text) {
    return Cluster(load_system("edr-cpu", {"node.import=" + dir_.write("node", text)}));
  }
  std::string refuse(const std::string& text) {
    return refusal([&] { load(text); });
  }
  TempDir dir_;
  const std::string xml_ = read_file(fixture("node.nccl.xml"));
  const std::string matrix_ = read_file(fixture("node.nvidia-smi.txt"));
};

std::vector<Distance> distances_to(const Node& node, std::size_t adapter) {
  std::vector<Distance> distances;
  distances.reserve(node.gpus.size());
  for (const PcieDevice& gpu : node.gpus)
    distances.push_back(distance_between(gpu, node.adapters.at(adapter)));
  return distances;
}

TEST_F(GpuNodeFile, NcclXmlGivesTreeRatesAndLinks) {
  const Cluster cluster = load("\xef\xbb\xbf" + replaced(xml_, "\n", "\r\n"));
  const Node& node = cluster.node();
  ASSERT_EQ(cluster.rails(), 1);
  EXPECT_THAT(distances_to(node, 0), ElementsAre(Distance::pix, Distance::pix, Distance::sys));
  EXPECT_EQ(node.gpus[0].name, "0000:11:00.0");
  EXPECT_EQ(node.gpu_to_gpu.at({0, 1}), Bandwidth{4 * 25e9});
  EXPECT_DOUBLE_EQ(node.pcie[node.adapters[0].pcie.back()].bytes_per_second, 16e9 * 128 / 130);
  EXPECT_EQ(cluster.node_topology()
                .path(cluster.node_topology().gpu(0), cluster.node_topology().adapter(0))
                .narrowest(),
            Bandwidth{50e9 / 8});
  EXPECT_THAT(cluster.warnings(), ElementsAre(says({"mlx5_0 (6.25 GB/s against 12.5 GB/s)"})));
}

TEST_F(GpuNodeFile, NcclQuirksAreNamed) {
  EXPECT_THAT(load(replaced(xml_, "16.0 GT/s PCIe", "2.5 GT/s")).warnings(),
              Contains(says({"line 4", "the higher is used"})));
  EXPECT_THAT(load(replaced(xml_, "target=\"0000:11", "target=\"0000:12")).warnings(),
              Contains(says({"their own GPU"})));
  EXPECT_THAT(refuse(xml_.substr(0, 700)), says({"node:", "cut off"}));
  EXPECT_THAT(refuse(replaced(xml_, "\"8 GT/s\"", "\"fast\"")), says({"node:18:", "link_speed"}));
  EXPECT_THAT(refuse(replaced(xml_, "count=\"4\"", "count=\"four\"")), says({"node:9:", "count"}));
}

TEST_F(GpuNodeFile, AGpuWithFewerLinksStaysOnTheNvswitch) {
  const Cluster cluster = load(
      "n1: GPU0 GPU1 GPU2 CPU Affinity\nn1: GPU0 X NV18 NV12 0-7\nn1: GPU1 NV18 X NV12 0-7\n"
      "n1: GPU2 NV12 NV12 X 0-7\n");
  EXPECT_EQ(cluster.node().gpu_to_switch.at(0), Bandwidth{18 * 25e9});
  EXPECT_DOUBLE_EQ(cluster.node().gpu_to_switch.at(2).bytes_per_second, 12 * 25e9);
  EXPECT_THAT(cluster.node().gpu_to_gpu, testing::IsEmpty());
}

TEST_F(GpuNodeFile, HwlocsIdleGpusAndManagementChipsAreNotBelieved) {
  const std::string xml = read_file(fixture("cases/hwloc_amd_vga_class.xml"));
  EXPECT_EQ(load(replaced(xml, "1002:66a1", "1002:515e")).gpus(), 0);
  const Cluster idle = load(replaced(xml, "31.507692", "4.000000"));
  const Node& node = idle.node();
  EXPECT_GT(node.pcie[node.gpus.at(0).pcie.back()], Bandwidth{4e9});
  EXPECT_EQ(node.pcie[node.adapters.at(0).pcie.back()], Bandwidth{4e9});
}

TEST_F(GpuNodeFile, TheMatrixGivesDistancesRawOrPasted) {
  for (const std::string& text :
       {matrix_, replaced(matrix_, "\x1b", "^["),
        replaced(replaced(matrix_, "\x1b", "\ufffd"), "\t", "\u00a0"),
        "0: " + replaced(matrix_, "\n", "\n0: "),
        "me@gpu:~$ nvidia-smi topo -m\r\n" +
            replaced(replaced(replaced(matrix_, "\t", "  "), "\x1b", ""), "\n", "\r\n")}) {
    const Cluster cluster = load(text);
    const Node& node = cluster.node();
    EXPECT_THAT(distances_to(node, 0),
                ElementsAre(Distance::pix, Distance::pxb, Distance::node, Distance::sys));
    EXPECT_THAT(distances_to(node, 1),
                ElementsAre(Distance::sys, Distance::sys, Distance::sys, Distance::phb));
    EXPECT_EQ(node.adapters[1].name, "mlx5_4");
    EXPECT_EQ(node.gpu_to_gpu.size(), 6U);
    EXPECT_EQ(node.gpu_to_gpu.at({1, 0}), Bandwidth{2 * 25e9});
  }
}

TEST_F(GpuNodeFile, ADamagedMatrixIsRefused) {
  EXPECT_THAT(refuse(matrix_.substr(0, matrix_.find("NIC0\tPIX"))),
              says({"node:6:", "row of \"NIC0\""}));
  EXPECT_THAT(refuse(matrix_.substr(matrix_.find('\n'))), says({"node:2:", "header"}));
  EXPECT_THAT(refuse(replaced(matrix_, "GPU1\tNV2", "GPU1\tNV3")), says({"node:3:", "disagrees"}));
  EXPECT_THAT(refuse(replaced(matrix_, "\tPHB\t16", "\t16")), says({"node:5:", "cell missing"}));
}

TEST(ThisMachine, HasTheSocketsThatLinuxCounts) {
  std::set<std::string> packages;
  for (const auto& cpu : std::filesystem::directory_iterator("/sys/devices/system/cpu")) {
    const auto id = cpu.path() / "topology/physical_package_id";
    if (std::filesystem::exists(id)) packages.insert(read_file(id));
  }
  if (packages.empty()) GTEST_SKIP() << "sysfs shows no processors";
  TempDir dir;
  const std::string system = dir.write("here.yaml", "node: {import: this_machine, sockets: 31}");
  EXPECT_EQ(Cluster(load_system(system)).node().sockets, packages.size());
}

// The counts are those that the samples' index gives.
TEST_F(ReferenceData, GpuNodesHaveTheirKnownDevices) {
  struct Sample {
    std::string name;
    std::size_t sockets, gpus, adapters, direct_links;
    double to_switch;  // GB/s
  };
  for (const Sample& sample :
       std::vector<Sample>{{"nccl-topo/azure-ndv4.xml", 4, 8, 8, 0, 0},
                           {"nccl-topo/azure-ndv5.xml", 2, 8, 8, 0, 0},
                           {"nccl-topo/azure-ncv4.xml", 4, 4, 1, 0, 0},
                           {"nccl-topo/aws-p4d.xml", 2, 8, 4, 0, 0},
                           {"nccl-topo/oci-h100.xml", 2, 8, 16, 0, 18 * 25},
                           {"nccl-topo/b200-vm-dump.xml", 2, 8, 13, 0, 18 * 50},
                           {"nccl-topo/rccl-mi300x.xml", 2, 8, 8, 56, 0},
                           {"nvidia-smi-topo/nv18-8gpu-10nic-raw.txt", 2, 8, 10, 0, 18 * 25},
                           {"nvidia-smi-topo/pcie-8gpu-raw.txt", 2, 8, 1, 0, 0},
                           {"nvidia-smi-topo/pcie-4gpu-4nic-spaces.txt", 2, 4, 4, 0, 0},
                           {"nvidia-smi-topo/a100-8gpu-no-legend.txt", 2, 8, 1, 0, 12 * 25}}) {
    const Cluster cluster(
        load_system("edr-cpu", {"node.import=" + file("formats/" + sample.name)}));
    const Node& node = cluster.node();
    const double to_switch =
        cluster.has_nvswitch() ? node.gpu_to_switch.at(0).bytes_per_second / 1e9 : 0;
    EXPECT_EQ(std::tuple(node.sockets, node.gpus.size(), node.adapters.size(),
                         node.gpu_to_gpu.size(), to_switch),
              std::tuple(sample.sockets, sample.gpus, sample.adapters, sample.direct_links,
                         sample.to_switch))
        << sample.name;
  }
  const Cluster cluster(load_system(
      "edr-cpu", {"node.import=" + file("formats/nvidia-smi-topo/nv18-8gpu-10nic-raw.txt")}));
  std::map<Distance, int> pairs;
  for (std::size_t adapter = 0; adapter < 10; ++adapter) {
    for (const Distance distance : distances_to(cluster.node(), adapter)) ++pairs[distance];
  }
  EXPECT_EQ(pairs, (std::map<Distance, int>{
                       {Distance::pix, 10}, {Distance::node, 30}, {Distance::sys, 40}}));
}

}  // namespace
}  // namespace collsim::test
