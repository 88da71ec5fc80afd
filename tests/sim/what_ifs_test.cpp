// Offloads and disturbances on the textbook machine, where a cable takes 1 us and moves 12,500
// bytes in each.
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

constexpr double closely = 1e-4;

Words two_leaves(const Words& more) {
  return Words{"fabric.topology=fat_tree", "fabric.hosts_per_leaf=2", "fabric.uplinks_per_leaf=2"} +
         more;
}

double across(const Words& keys) {
  return Rig("ideal", two_leaves(keys), {4, 1})
      .microseconds(Operation::bisection, "direct", 125'000);
}

TEST(Faults, SlowACableOrSendTrafficRoundIt) {
  EXPECT_NEAR(across({}), 4 + 10, closely);
  EXPECT_NEAR(across({"faults.slowed=leaf0--spine1=25%"}), 4 + 40, closely);
  EXPECT_NEAR(across({"faults.slowed=leaf1[3]=1xEDR"}), 4 + 40, closely);
  EXPECT_NEAR(across({"faults.failed=spine0"}), 4 + 20, closely);
  // Spreading fills both, to 1.25 cables in all.
  EXPECT_NEAR(across({"faults.slowed=leaf0--spine1=25%", "fabric.routing=adaptive"}), 4 + 20 / 1.25,
              closely);
  EXPECT_NEAR(across({"fabric.routing=adaptive", "fabric.adaptive_efficiency=80%"}), 4 + 10 / 0.8,
              closely);
}

TEST(Faults, ThatStrikeACableAtOnceLeaveTheLowerRate) {
  EXPECT_NEAR(across({"faults.slowed=leaf0--spine1=25%, spine1=50%"}), 4 + 40, closely);
  EXPECT_NEAR(across({"faults.slowed=spine1=50%, leaf0--spine1=25%"}), 4 + 40, closely);
}

TEST(Faults, StrikeDuringTheRun) {
  // Half of a message is through when its spine fails. It waits, and then has the other to itself.
  EXPECT_NEAR(across({"faults.failed=spine0@9us", "faults.recovery=100us"}), 9 + 100 + 5, closely);
  EXPECT_NEAR(across({"faults.failed=spine0@2us", "faults.recovery=100us"}), 2 + 100 + 10, closely);
  EXPECT_NEAR(across({"faults.failed=spine1@9us", "faults.recovery=0", "fabric.routing=adaptive"}),
              9 + 10, closely);
  EXPECT_NEAR(across({"faults.slowed=spine1=25%@9us", "fabric.routing=adaptive"}), 9 + 10 / 1.25,
              closely);
  EXPECT_NEAR(across({"faults.failed=spine0@1ms"}), 4 + 10, closely);
}

TEST(Faults, AreRefusedWithTheirCause) {
  const auto refuse = [](const char* key) { return refusal([&] { across({key}); }); };
  EXPECT_THAT(refuse("faults.failed=spine0, spine1@5us"),
              says({"faults.failed", "partitioned", "node2"}));
  EXPECT_THAT(refuse("faults.failed=node3"), says({"node3 is unreachable"}));
  EXPECT_THAT(refuse("faults.failed=spien0"), says({"spien0", "\"spine0\""}));
  EXPECT_THAT(refuse("faults.failed=leaf0--leaf1"), says({"no such cable"}));
  EXPECT_THAT(refuse("faults.failed=spine[0-1]"), says({"not a range"}));
  EXPECT_THAT(refuse("faults.slowed=spine0"), says({"rate is missing"}));
  EXPECT_THAT(refuse("faults.slowed=spine0=NDR"), says({"cannot be slowed"}));
  EXPECT_THAT(refuse("faults.slow_ranks=4=50%"), says({"from 0 to 3"}));
}

TEST(Ranks, CanBeSlowOrLate) {
  EXPECT_NEAR(across({"host.send_overhead=1us", "faults.slow_ranks=1-2=25%"}), 4 + 4 + 10, closely);
  EXPECT_NEAR(across({"faults.late_ranks=3=7us"}), 7 + 4 + 10, closely);
}

TEST(Ranks, ThatAreSlowPayForDatagramsOnce) {
  for (const char* limit : {"nic.eager_limit=1MB", "nic.eager_limit=1B"}) {
    const Rig rig("ideal",
                  {"nic.transport=ud", "nic.mtu=1250B", "nic.ud.packet_overhead=1us",
                   "nic.ud.window=1000", limit, "faults.slow_ranks=0=25%"},
                  {2, 1});
    // 100 packets at 4 us each, give or take the first and the last.
    EXPECT_NEAR(rig.microseconds(Operation::bcast, "binomial", 125'000), 400 + 2, 5);
  }
}

TEST(Noise, TakesItsShareOfEachCore) {
  const Words noisy{"host.send_overhead=30ms", "noise.duration=25us", "noise.period=100us"};
  EXPECT_NEAR(across(noisy), 30'000 / 0.75 + 14, 2 * 25 + 25);
}

TEST(Noise, JittersMessagesByItsSeed) {
  const auto time = [](std::uint64_t seed) {
    const Rig rig("ideal", {"noise.jitter=3us", "nic.eager_limit=1B"}, {4000, 1, false, seed});
    sim::Point point = rig.point(builtin(Operation::sendrecv, "direct"), 0);
    point.timing = Timing::mean;
    return predict(point).seconds * 1e6;
  };
  EXPECT_NEAR(time(1), 2 + 3, 0.2);
  EXPECT_EQ(time(1), time(1));
  EXPECT_NE(time(1), time(2));
}

TEST(Background, TakesItsLoadOrItsFairShare) {
  const auto time = [](const Words& keys) {
    return Rig("ideal", keys, {2, 1}).microseconds(Operation::bcast, "binomial", 125'000);
  };
  EXPECT_NEAR(time({"background.load=20%"}), 2 + 10 / 0.8, closely);
  EXPECT_NEAR(time({"background.load=100%"}), 2 + 20, closely);
  EXPECT_NEAR(time({"background.load=100%", "background.nodes=6"}), 2 + 10, closely);
}

TEST(Valiant, SpreadsWhatMinimalRoutesWouldPileOnOneCable) {
  // Five groups of four, with one cable between each two; every group sends to the next.
  const Words dragonfly{"fabric.topology=dragonfly", "fabric.hosts_per_leaf=4",
                        "fabric.switches_per_group=1", "fabric.link.latency=0"};
  const auto time = [&](const char* routing) {
    return Rig("ideal", dragonfly + Words{routing}, {20, 1})
               .run(
                   [](Comm comm, Call call) -> Task {
                     co_await comm.sendrecv(call.input, (comm.rank() + 4) % 20, call.output,
                                            (comm.rank() + 16) % 20);
                   },
                   12'500)
               .seconds *
           1e6;
  };
  EXPECT_NEAR(time("fabric.routing=minimal"), 4, closely);
  EXPECT_NEAR(time("fabric.routing=valiant"), 4 * 2 / 3.0, closely);
}

TEST(Sharp, ReducesPiecesInAWindowOrStreams) {
  const Words sharp = two_leaves({"fabric.sharp.enabled=true", "fabric.sharp.latency=500ns",
                                  "fabric.sharp.payload=1250B", "fabric.sharp.outstanding=5"});
  const auto time = [&](const Words& more, Bytes size) {
    return Rig("ideal", sharp + more, {4, 1}).microseconds(Operation::allreduce, "sharp", size);
  };
  const double round = 4 + 2 * 0.5 + 3 * 0.1;
  EXPECT_NEAR(time({}, 1250), round, closely);
  EXPECT_NEAR(time({}, 12'500), 2 * round + 4 * 0.1, closely);
  for (const char* slowed : {"faults.slowed=node0=10%", "faults.slowed=node3=10%"})
    EXPECT_NEAR(time({slowed}, 1250), 4 + 2 * 0.5 + 3 * 1, closely);
  EXPECT_NEAR(time({"fabric.sharp.streams=1", "fabric.sharp.efficiency=50%"}, 125'000), 5 + 20,
              closely);
}

TEST(Sharp, MakesGroupsWaitForASwitch) {
  const auto time = [](const char* room) {
    const Rig rig("ideal", {"fabric.sharp.enabled=true", "node.nics=4", room}, {2, 4});
    return rig.microseconds(Operation::allreduce, "sharp:senders=all", 0);
  };
  EXPECT_NEAR(time("fabric.sharp.groups=4"), 2, closely);
  EXPECT_NEAR(time("fabric.sharp.groups=1"), 4 * 2, closely);
}

TEST(Multicast, CrossesEachLinkOnce) {
  const Rig rig("ideal",
                two_leaves({"fabric.multicast.enabled=true", "fabric.multicast.header=125B",
                            "nic.mtu=1250B"}),
                {16, 1});
  EXPECT_NEAR(rig.microseconds(Operation::bcast, "multicast", 125'000), 4 + 11, closely);
}

TEST(Multicast, WaitsForNoReceiver) {
  const Rig rig("ideal", {"fabric.multicast.enabled=true", "faults.late_ranks=3=100us"}, {4, 1});
  sim::Point point = rig.point(builtin(Operation::bcast, "multicast"), 12'500);
  point.timing = Timing::mean;
  EXPECT_NEAR(predict(point).seconds * 1e6, (0 + 3 + 3 + 100) / 4.0, closely);
}

TEST(Offloads, PayForStridedData) {
  const Rig rig("ideal",
                {"fabric.multicast.enabled=true", "nic.core_direct.enabled=true",
                 "host.pack.block_time=1us", "nic.umr.block_time=2us"},
                {2, 1});
  const auto time = [&](const char* algorithm) {
    sim::Point point = rig.point(builtin(Operation::bcast, algorithm), 12'500);
    point.stride_block = 1250;
    return predict(point).seconds * 1e6;
  };
  EXPECT_NEAR(time("multicast"), 10 + 2 + 1 + 10, closely);
  EXPECT_NEAR(time("core_direct"), 2 + 20, closely);
}

TEST(CoreDirect, AdvancesWithNoHost) {
  const Rig rig("ideal",
                {"nic.core_direct.enabled=true", "nic.core_direct.step=300ns",
                 "host.send_overhead=1us", "host.recv_overhead=1us", "nic.eager_limit=1B"},
                {8, 1});
  EXPECT_NEAR(rig.microseconds(Operation::barrier, "dissemination", 0), 3 * (1 + 2 + 1), closely);
  EXPECT_NEAR(rig.microseconds(Operation::barrier, "core_direct", 0), 1 + 3 * (0.3 + 2), closely);
}

TEST(Nvls, SendsTheVectorAndAShareEachWay) {
  const Words node{"node.gpus=4", "node.nvlink.topology=switch", "node.nvlink.bandwidth=100GB/s",
                   "node.nvlink.nvls.enabled=true"};
  EXPECT_NEAR(Rig("ideal", node, {1, 4}).microseconds(Operation::allreduce, "nvls", 800'000), 8 + 2,
              closely);
  EXPECT_NEAR(Rig("ideal", node + Words{"node.nvlink.domain=2"}, {2, 4})
                  .microseconds(Operation::allreduce, "nvls", 800'000),
              8 + 1, closely);
}

}  // namespace
}  // namespace collsim::test
