// SimGrid itself reads the platform files.
#include <simgrid/s4u.hpp>

#include "models/system/presets.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

// A process can have only one engine, so each file is read in a child.
void expect_route(const std::string& flags, const std::string& from, const std::string& to,
                  const auto& holds) {
  const Outcome written = run("topo --format simgrid " + flags);
  ASSERT_EQ(written.status, 0) << written.err;
  TempDir folder;
  const std::string path = folder.write("platform.xml", written.out);
  const auto read = [&] {
    const simgrid::s4u::Engine engine("test");
    engine.load_platform(path);
    const std::vector<simgrid::s4u::Host*> hosts = engine.get_all_hosts();
    std::vector<simgrid::s4u::Link*> links;
    double latency = 0;
    (from.empty() ? hosts.front() : engine.host_by_name(from))
        ->route_to(to.empty() ? hosts.back() : engine.host_by_name(to), links, &latency);
    double bandwidth = 1e300;
    bool is_physical = true;
    for (const auto* link : links) {
      bandwidth = std::min(bandwidth, link->get_bandwidth());
      is_physical &= link->get_latency() >= 0;
    }
    std::cerr << latency << " s, " << bandwidth << " B/s\n";
    std::_Exit(is_physical && holds(latency, bandwidth) ? 0 : 1);
  };
  EXPECT_EXIT(read(), testing::ExitedWithCode(0), "") << flags;
}

bool is_usable(double latency, double bandwidth) { return latency > 0 && bandwidth < 1e13; }

// Four cables and three switches, and the slowest cable is the uplink.
TEST(SimGridPlatform, HasTheLatencyAndTheBandwidthOfOurRoute) {
  expect_route(
      "--system ideal --nodes 8 --set fabric.topology=fat_tree --set fabric.hosts_per_leaf=4 --set "
      "fabric.uplinks_per_leaf=1 --set fabric.link.latency=1us --set fabric.switch_latency=100ns "
      "--set fabric.link.bandwidth=8Gb/s",
      "node0", "node7", [](double latency, double bandwidth) {
        return std::abs(latency - 4.3e-6) < 1e-12 && bandwidth == 1e9;
      });
}

TEST(SimGridPlatform, IsWrittenForEveryPresetAndForImports) {
  for (const Preset& preset : presets())
    expect_route(fmt::format("--system {} --nodes 2", preset.name), "", "", is_usable);
  for (const char* file : {"irregular.ibnetdiscover", "ring.slurm.conf", "graph.yaml"})
    expect_route("--system hdr-cpu --set fabric.import=" + fixture(file), "", "", is_usable);
}

TEST(SimGridPlatform, SaysWhatItCannotExpress) {
  const std::string topo = "topo --format simgrid --system hdr-cpu ";
  EXPECT_EQ(run(topo + "--nodes 44").err, "");
  EXPECT_THAT(run(topo + "--nodes 44 --set faults.failed=spine3@1ms --set noise.jitter=1us").err,
              says({"after time 0", "the noise"}));
  const Outcome large = run(topo + "--nodes 4096");
  EXPECT_EQ(std::pair(large.status, large.out), std::pair(2, std::string()));
  EXPECT_THAT(large.err, says({"limit of 2048"}));
}

}  // namespace
}  // namespace collsim::test
