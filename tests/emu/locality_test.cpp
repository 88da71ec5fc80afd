#include "emu/launch/locality.hpp"

#include <rdma/fabric.h>

#include "emu/fabric/provider.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

TEST(Locality, FindsTheLayoutInNodeNames) {
  const auto shape = [](const Words& names) {
    const Layout layout = emu::layout_of(names);
    return std::tuple(layout.nodes, layout.ranks_per_node, layout.cyclic);
  };
  EXPECT_EQ(shape({"b", "b", "a", "a"}), std::tuple(2, 2, false));
  EXPECT_EQ(shape({"b", "a", "b", "a"}), std::tuple(2, 2, true));
  EXPECT_EQ(shape({"a", "a", "b"}), std::tuple(2, 2, false));
  const Layout mirrored = emu::layout_of({"a", "b", "b", "a"});
  EXPECT_EQ(mirrored.nodes, 2);
  EXPECT_EQ(mirrored.rank_at(0, 1), 3);
}

TEST(Locality, SpreadsGpusAndKeepsAdaptersNear) {
  EXPECT_EQ(emu::choose_device({"8899", "9988", "8899"}, emu::Prefer::unused), 1U);
  EXPECT_EQ(emu::choose_device({"89", "89"}, emu::Prefer::unused), 1U);
  EXPECT_EQ(emu::choose_device({"89", "89"}, emu::Prefer::near), 0U);
}

// The first GPU shares a PCIe switch with mlx5_0, and the second a root complex with the others.
TEST(Locality, MeasuresAnAdaptersDistanceFromTheGpu) {
  setenv("HWLOC_XMLFILE", fixture("two-socket.xml").c_str(), 1);
  emu::Locality locality;
  const std::vector<emu::DeviceName> adapters{{"0000:82:00.0"}, {"", "mlx5_0"}, {"", "mlx5_2"}};
  const std::string from_first = locality.distances(adapters, {"0000:03:00.0"});
  const std::string from_second = locality.distances(adapters, {"0000:81:00.0"});
  unsetenv("HWLOC_XMLFILE");
  EXPECT_EQ(emu::choose_device({from_first}, emu::Prefer::near), 1U);
  EXPECT_EQ(emu::choose_device({from_first, from_second}, emu::Prefer::near), 0U);
  EXPECT_EQ(emu::choose_device({from_second, from_second}, emu::Prefer::near), 2U);
  EXPECT_LT(from_first[1], '8') << "nearer than any other device of the socket";
}

// Four cores of two hardware threads, numbered as Linux does.
std::string bindings_for(const std::vector<emu::Cpus>& masks) {
  std::string text;
  for (std::size_t place = 0; place < masks.size(); ++place) {
    const emu::CpuBinding binding = emu::choose_cpu({{0, 4}, {1, 5}, {2, 6}, {3, 7}}, masks, place);
    text += binding.cpu ? std::to_string(*binding.cpu) : "-";
    if (binding.shares_core) text += binding.shares_cpu ? "!!" : "!";
  }
  return text;
}

TEST(Locality, GivesEachRankACoreWithinItsMask) {
  const emu::Cpus all{0, 1, 2, 3, 4, 5, 6, 7};
  const emu::Cpus left{0, 1, 4, 5};
  const emu::Cpus right{2, 3, 6, 7};
  EXPECT_EQ(bindings_for({all, all}), "02");
  EXPECT_EQ(bindings_for({left, right, left, right}), "0213");
  EXPECT_EQ(bindings_for({{3}, {1}}), "31");
  EXPECT_EQ(bindings_for({left, all}), "--");
  // The machine has cores to spare, but the job does not.
  EXPECT_EQ(bindings_for({left, left, left, left}), "0!1!4!5!");
  EXPECT_EQ(bindings_for({{0}, {4}}), "0!4!");
  EXPECT_EQ(bindings_for({{2}, {2}}), "-!!-!!");
}

TEST(Adapters, OfStorageAndManagementAreLeftOut) {
  const auto adapter = [](const char* name, std::uint32_t format, const char* layer,
                          std::uint64_t speed) {
    return emu::ProviderInfo{
        .domain = name, .address_format = format, .link_layer = layer, .bits_per_second = speed};
  };
  const auto names_in = [](const std::vector<emu::ProviderInfo>& adapters) {
    Words names;
    for (const emu::ProviderInfo& each : emu::fastest_network(adapters))
      names.push_back(each.domain);
    return names;
  };
  // Only the storage adapter has IP over InfiniBand.
  EXPECT_EQ(names_in({adapter("mlx5_1", FI_SOCKADDR_IN, "Ethernet", 200),
                      adapter("mlx5_2", FI_SOCKADDR_IN, "InfiniBand", 100),
                      adapter("mlx5_10", FI_SOCKADDR_IB, "InfiniBand", 200),
                      adapter("mlx5_2", FI_SOCKADDR_IB, "InfiniBand", 100),
                      adapter("mlx5_3", FI_SOCKADDR_IB, "InfiniBand", 200),
                      adapter("mlx5_3", FI_SOCKADDR_IB, "InfiniBand", 200)}),
            (Words{"mlx5_3", "mlx5_10"}));
  EXPECT_EQ(names_in({adapter("mlx5_0", FI_SOCKADDR_IN, "Ethernet", 100),
                      adapter("mlx5_1", FI_SOCKADDR_IN, "InfiniBand", 100)}),
            Words{"mlx5_1"});
}

}  // namespace
}  // namespace collsim::test
