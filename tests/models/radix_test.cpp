// Fabrics that follow from the ports of a switch.
#include <random>

#include "models/fabric/generated.hpp"
#include "models/fabric/metrics.hpp"
#include "models/fabric/routing/switch_map.hpp"
#include "models/system/system_file.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

std::unique_ptr<Fabric> hdr_fabric(int nodes, const Words& keys = {}, int rails = 1) {
  return generate_fabric(load_system("hdr-cpu", keys), nodes, rails);
}

int most_ports_of(const Fabric& fabric) {
  return std::ranges::max(fabric.graph().devices, {}, &Device::ports).ports;
}

// With L levels of switches of k ports: 2 (k/2)^L hosts, (2L - 1) (k/2)^(L-1) switches, and a cable
// for each host at each level.
TEST(Radix, GivesFullFatTreesTheirClosedForms) {
  for (const std::int64_t radix : {4, 8, 36, 40, 64}) {
    std::int64_t top = radix / 2;
    for (std::int64_t levels = 2; levels <= 4; ++levels, top *= radix / 2) {
      const std::int64_t hosts = radix * top;
      EXPECT_EQ(
          counts_of(*hdr_fabric(static_cast<int>(hosts), {fmt::format("fabric.radix={}", radix)})),
          (Counts{hosts, (2 * levels - 1) * top, levels * hosts}));
    }
  }
  EXPECT_EQ(counts_of(*hdr_fabric(800))[1], 60);
  EXPECT_EQ(counts_of(*hdr_fabric(16'000))[1], 2000);
  EXPECT_EQ(counts_of(*generate_fabric(load_system("dgx-h100"), 512, 8))[1], 128 + 128 + 64);
}

TEST(Radix, BuildsOnlyWhatFitsItsSwitchesAtTheTaperAskedFor) {
  std::mt19937 random(3);  // NOLINT(cert-*, bugprone-random-*): it must repeat
  for (int draw = 0; draw < 60; ++draw) {
    const int taper = 1 + draw % 3;
    const int radix = 12 * (1 + draw / 3 % 2);
    const int nodes = 1 + static_cast<int>(random() % 600);
    SCOPED_TRACE(fmt::format("{} nodes, radix {}, taper {}", nodes, radix, taper));
    const auto fabric = hdr_fabric(
        nodes, {fmt::format("fabric.radix={}", radix), fmt::format("fabric.taper={}", taper)});
    EXPECT_LE(most_ports_of(*fabric), radix);
    if (nodes > 2 * radix) {
      EXPECT_EQ(fabric_metrics(*fabric, {}).oversubscription, taper);
    }
  }
}

TEST(Radix, RunsCablesInParallelWhereSwitchesHavePortsToSpare) {
  EXPECT_EQ(counts_of(*hdr_fabric(20)), (Counts{20, 1, 20}));
  EXPECT_EQ(counts_of(*hdr_fabric(40, {"fabric.radix=40"})), (Counts{40, 1, 40}));
  EXPECT_EQ(counts_of(*hdr_fabric(100)), (Counts{100, 5 + 3, 200}));
  EXPECT_EQ(counts_of(*hdr_fabric(100, {"fabric.taper=3:2"})), (Counts{100, 5 + 2, 100 + 5 * 16}));
  // Three switches of a dragonfly, with 10 hosts each, and 10 cables between any two.
  EXPECT_EQ(counts_of(*hdr_fabric(30, {"fabric.topology=dragonfly"})), (Counts{30, 3, 60}));
  EXPECT_LE(most_ports_of(*hdr_fabric(2200, {"fabric.topology=dragonfly"})), 40);
}

TEST(Radix, OfAPresetYieldsToTheKeysOfAShape) {
  EXPECT_EQ(counts_of(*hdr_fabric(80, {"fabric.uplinks_per_leaf=5"})), (Counts{80, 4 + 1, 100}));
  EXPECT_EQ(counts_of(*hdr_fabric(60, {"fabric.spines=20"})), (Counts{60, 3 + 20, 120}));
  EXPECT_EQ(counts_of(*hdr_fabric(60, {"faults.failed=spine3"})), (Counts{60, 3 + 20, 120}));
  EXPECT_EQ(most_ports_of(*hdr_fabric(1000, {"fabric.levels=2"})), 50);
  EXPECT_EQ(counts_of(*hdr_fabric(64, {"fabric.hosts_per_leaf=32", "fabric.uplinks_per_leaf=16"})),
            (Counts{64, 2 + 16, 64 + 32}));
}

TEST(Radix, OfTheUserRefusesAShapeThatExceedsIt) {
  for (const auto& [key, ports] : {std::pair("fabric.levels=2", "50 ports"),
                                   {"fabric.hosts_per_leaf=32", "64 ports"},
                                   {"fabric.topology=star", "1000 ports"}}) {
    const Words settings{"fabric.radix=40", key};
    EXPECT_THAT(refusal([&] { hdr_fabric(1000, settings); }), says({"fabric.radix is 40", ports}));
  }
  EXPECT_THAT(refusal([] { hdr_fabric(8, {"fabric.taper=50%"}); }), says({"not a ratio"}));
  EXPECT_THAT(refusal([] { hdr_fabric(8, {"fabric.taper=2:0"}); }), says({"not between"}));
}

// A link that stands for others must carry what each of them would, whatever the traffic.
TEST(Radix, LetsOneLinkStandForOthersUnderFaults) {
  for (const Words& keys :
       {Words{"fabric.radix=12"},
        Words{"fabric.hosts_per_leaf=8", "fabric.uplinks_per_leaf=12", "fabric.spines=6",
              "fabric.levels=3", "fabric.leaves_per_pod=8"}}) {
    const auto fabric = hdr_fabric(500, keys + Words{"fabric.routing=adaptive"});
    const std::size_t last = fabric->links() / 2 - 1;
    const auto router =
        fabric->router({{503, {0}}, {last / 2, {1e9}}, {last - 40, {0}}, {last, {2e9}}}, 1);
    Route folded;
    Route whole;
    for (int node = 0; node < 500; node += 7) {
      const Port from{NodeId{node}};
      const Port to{NodeId{(node * node + 1) % 500}};
      router->route(from, to, folded);
      router->list_every_link(from, to, whole);
    }
    folded.merge();
    whole.merge();
    std::size_t links = 0;
    for (const Hop& hop : folded.hops) {
      links += router->links_represented_by(hop.link);
      const auto same = std::ranges::find(whole.hops, hop.link, &Hop::link);
      ASSERT_NE(same, whole.hops.end());
      EXPECT_NEAR(hop.share, same->share, 1e-4);
    }
    EXPECT_EQ(links, whole.hops.size());
    EXPECT_LT(folded.hops.size(), links);
  }
}

}  // namespace
}  // namespace collsim::test
