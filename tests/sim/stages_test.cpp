// Each mechanism alone, added to the textbook machine, against its formula. There a cable takes
// 1 us and moves 12,500 bytes in each.
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

constexpr double exact = 1e-5;

double one_way(const Words& overrides, Bytes size, const Machine::Shape& shape = {2, 1}) {
  return Rig("ideal", overrides, shape).microseconds(Operation::pingpong, "direct", size);
}

double per_message(const Words& overrides, Bytes size, const Machine::Shape& shape = {2, 1}) {
  return Rig("ideal", overrides, shape).microseconds(Operation::bandwidth, "direct", size);
}

TEST(InfiniBand, AddsAHeaderToEachPacket) {
  const Words packets{"nic.header=25B", "nic.mtu=1000B"};
  EXPECT_NEAR(one_way(packets, 10'001), 2 + (10'001 + 11 * 25) / 12'500.0, exact);
  EXPECT_NEAR(one_way(packets, 0), 2 + 25 / 12'500.0, exact);
}

TEST(InfiniBand, SumsTheLatenciesOnItsWay) {
  EXPECT_NEAR(
      one_way({"fabric.switch_latency=100ns", "nic.latency=20ns", "node.pcie.latency=3ns"}, 0),
      2.126, exact);
  const Words fetch{"nic.fetch_latency=1us", "nic.inline_limit=125B"};
  EXPECT_NEAR(one_way(fetch, 125), 2.01, exact);
  EXPECT_NEAR(one_way(fetch, 250), 3.02, exact);
}

TEST(InfiniBand, CopiesEagerMessagesAndShakesHandsForLargerOnes) {
  const Words protocol{"nic.eager_limit=12500B",     "nic.rendezvous=read",
                       "host.copy_bandwidth=25GB/s", "host.send_overhead=100ns",
                       "host.recv_overhead=10ns",    "host.rendezvous_overhead=1ns"};
  EXPECT_NEAR(one_way(protocol + Words{"nic.fragment=12500B"}, 12'500),
              0.1 + 0.5 + 2 + 1 + 0.5 + 0.01, exact);
  // Of five fragments, the sender copies none, and the receiver all but the last while they flow.
  EXPECT_NEAR(one_way(protocol + Words{"nic.fragment=2500B"}, 12'500), 0.1 + 2 + 1 + 0.1 + 0.01,
              exact);
  EXPECT_NEAR(one_way(protocol, 25'000), 0.101 + 2 + 0.011 + 2 + 2 + 2 + 0.01, exact);
}

TEST(InfiniBand, SharesAnAdaptersMessageRateAmongRanks) {
  const Words rate{"nic.message_rate=1M/s"};
  EXPECT_NEAR(per_message(rate, 0), (64 + 2) / 64.0, exact);
  EXPECT_NEAR(per_message(rate, 0, {2, 4}), (4 * 64 + 2) / 64.0, exact);
  EXPECT_NEAR(per_message(rate + Words{"node.nics=4"}, 0, {2, 4}), (64 + 2) / 64.0, exact);
}

Task first_of_two(Comm comm, Call call) {
  const Blocks halves = call.output.split(2);
  const int peer = 1 - comm.rank();
  Request first = comm.rank() == 0 ? comm.send(halves[0], peer) : comm.recv(halves[0], peer);
  Request second = comm.rank() == 0 ? comm.send(halves[1], peer) : comm.recv(halves[1], peer);
  co_await first;
  co_await comm.sendrecv(call.input.first(0), peer, call.output.first(0), peer);
  co_await second;
}

TEST(InfiniBand, SendsOneConnectionsMessagesInOrder) {
  const Algorithm algorithm{.operation = Operation::sendrecv, .name = "mine", .run = first_of_two};
  const auto time = [&](const char* order) {
    return predict(Rig("ideal", {order}, {2, 1}).point({&algorithm, {}}, 250'000)).seconds * 1e6;
  };
  // In order, the exchange that follows the first half hides behind the second.
  EXPECT_NEAR(time("nic.in_order=true"), 2 + 20, exact);
  EXPECT_NEAR(time("nic.in_order=false"), 2 + 20 + 2, exact);
}

TEST(Host, CopiesTwiceOrOnceWithinANode) {
  const Words node{"host.copy_bandwidth=10GB/s", "host.shared_memory.latency=100ns",
                   "host.shared_memory.eager_limit=10000B"};
  EXPECT_NEAR(one_way(node, 8000, {1, 2}), 0.8 + 0.1 + 0.8, exact);
  EXPECT_NEAR(one_way(node + Words{"nic.fragment=1000B"}, 10'000, {1, 2}), 0.1 + 0.1 + 1, exact);
  EXPECT_NEAR(one_way(node, 20'000, {1, 2}), 0.1 + 2, exact);
  const Words memory = node + Words{"node.memory_bandwidth=20GB/s"};
  EXPECT_NEAR(one_way(memory, 20'000, {1, 8}), 0.1 + 2, exact);
  EXPECT_NEAR(one_way(memory + Words{"host.cache_size=0B"}, 20'000, {1, 8}), 0.1 + 4 * 2, exact);
  EXPECT_NEAR(one_way(memory + Words{"host.cache_size=20000B"}, 20'000, {1, 8}), 0.1 + 4 * 2 * 0.5,
              exact);
  EXPECT_NEAR(one_way(node + Words{"node.sockets=2", "node.socket_link.bandwidth=1GB/s",
                                   "node.socket_link.latency=5us"},
                      20'000, {1, 2}),
              5.1 + 20 + 5, exact);
}

TEST(Host, ReducesAfterItReceives) {
  const Rig rig("ideal", {"host.reduce_bandwidth=1GB/s"}, {2, 1});
  EXPECT_NEAR(rig.microseconds(Operation::reduce, "binomial", 25'000), 2 + 2 + 25, exact);
}

TEST(Host, WorksSlowerOnWhatOutgrowsItsCache) {
  const Rig rig(
      "ideal",
      {"host.reduce_bandwidth=10GB/s", "host.uncached_bandwidth=1.5GB/s", "host.cache_size=12500B"},
      {2, 1});
  EXPECT_NEAR(rig.microseconds(Operation::reduce, "binomial", 25'000),
              2 + 2 + 0.25 * 2.5 + 0.75 * 25, exact);
}

// Two GPUs whose NVLinks move 100,000 bytes in a microsecond, and whose blocks write a fifth of
// that.
double on_channels(Operation operation, const std::string& algorithm, const Words& more = {}) {
  const Words node{"node.gpus=2",
                   "node.nvlink.topology=switch",
                   "node.nvlink.bandwidth=100GB/s",
                   "gpu.channel.bandwidth=20GB/s",
                   "gpu.eager_limit=4MiB",
                   "gpu.sync_latency=1us"};
  return Rig("ideal", node + more, {1, 2}).microseconds(operation, algorithm, 200'000);
}

TEST(Channels, WriteFenceAndThenReadWhatTheyDoNotSendOn) {
  EXPECT_NEAR(on_channels(Operation::bcast, "channel_ring:channels=1"), 10 + 1 + 10, exact);
  EXPECT_NEAR(on_channels(Operation::bcast, "channel_ring:channels=1", {"gpu.channel.setup=3us"}),
              21 + 3, exact);
  EXPECT_NEAR(on_channels(Operation::allreduce, "channel_ring:channels=1,slices=1"),
              2 * (5 + 1) + 5, exact);
}

TEST(Channels, ShareTheLink) {
  EXPECT_NEAR(on_channels(Operation::bcast, "channel_ring:channels=2"), 5 + 1 + 5, exact);
  EXPECT_NEAR(on_channels(Operation::bcast, "channel_ring:channels=10"), 2 + 1 + 1, exact);
}

TEST(Gpu, UsesNvlinkWithinANode) {
  const Words node{"node.gpus=2",
                   "node.nvlink.topology=switch",
                   "node.nvlink.bandwidth=100GB/s",
                   "node.nvlink.efficiency=50%",
                   "node.nvlink.latency=1us",
                   "gpu.launch_latency=8us",
                   "gpu.sync_latency=100ns",
                   "gpu.message_overhead=10ns",
                   "gpu.proxy_latency=1s"};
  EXPECT_NEAR(one_way(node, 100'000, {1, 2}), 8.0 / 2 + 1.11 + 2, exact);
}

Words gpu_beside_adapter() {
  return {"node.gpus=1", "node.pcie.switches=1", "node.pcie.bandwidth=10GB/s",
          "gpu.staging_latency=3us", "gpu.proxy_latency=500ns"};
}

TEST(Gpu, StagesInTheHostWithoutGpuDirect) {
  EXPECT_NEAR(one_way(gpu_beside_adapter(), 100'000), 2.5 + 10, exact);
  // Ten chunks: the sum of the three stages, and nine times the slowest.
  const Words staged =
      gpu_beside_adapter() +
      Words{"node.gpudirect=false", "gpu.staging_chunk=10000B", "fabric.link.bandwidth=5GB/s"};
  EXPECT_NEAR(one_way(staged, 100'000), 2.5 + (3 + 1) + 2 + (3 + 1) + 9 * 2, exact);
  EXPECT_NEAR(one_way(gpu_beside_adapter() + Words{"nic.transport=ud"}, 0), 2.5 + 2 * 3, exact);
}

TEST(Gpu, CopiesSmallMessagesByGdrCopyWhereThatIsQuicker) {
  const Words staged = gpu_beside_adapter() +
                       Words{"node.gpudirect=false",         "gpu.gdrcopy.limit=5000B",
                             "gpu.gdrcopy.read_latency=1us", "gpu.gdrcopy.read_bandwidth=1GB/s",
                             "gpu.gdrcopy.write_latency=0",  "gpu.gdrcopy.write_bandwidth=5GB/s"};
  EXPECT_NEAR(one_way(staged, 1000), 2.5 + (1 + 1) + 0.1 + 0.2, exact);
  EXPECT_NEAR(one_way(staged, 5000), 2.5 + (3 + 0.5) + 0.5 + 1, exact);
  EXPECT_NEAR(one_way(staged, 6000), 2.5 + (3 + 0.6) + 0.6 + (3 + 0.6), exact);
}

TEST(Gpu, ReachesAFarAdapterThroughTheRootComplexIfAllowed) {
  const Words far{"node.gpus=1",
                  "node.nics=2",
                  "node.sockets=2",
                  "node.rank_adapters=1",
                  "gpu.staging_latency=3us",
                  "node.pcie.root.read_bandwidth=1GB/s",
                  "gpu.staging_chunk=1B"};
  EXPECT_NEAR(one_way(far + Words{"node.gpudirect_distance=node"}, 125'000), 2 + 2 * 3 + 10, exact);
  EXPECT_NEAR(one_way(far + Words{"node.gpudirect_distance=sys"}, 125'000), 2 + 125, exact);
}

TEST(Gpu, UsesNvlinkThroughoutADomain) {
  const Words rack{"node.gpus=1", "node.nvlink.topology=switch", "node.nvlink.bandwidth=125GB/s",
                   "node.nvlink.domain=2"};
  EXPECT_NEAR(one_way(rack, 125'000), 1, exact);
  EXPECT_NEAR(one_way(rack, 125'000, {4, 1}), 2 + 10, exact);
}

TEST(Gpu, RelaysThroughANeighbour) {
  const Words line{"node.gpus=4",
                   "node.nvlink.topology=pairs",
                   "node.nvlink.pairs=0-1x2,1-2x2,2-3x2",
                   "node.nvlink.bandwidth=100GB/s",
                   "node.nvlink.latency=1us",
                   "gpu.staging_latency=50us"};
  // Both pairs cross the middle links, which have half of the 100 GB/s.
  EXPECT_NEAR(one_way(line, 100'000, {1, 4}), 2 + 4, exact);
  EXPECT_NEAR(one_way(line + Words{"node.nvlink.relay=false"}, 100'000, {1, 4}), 2 * 50, exact);
}

TEST(Host, SharesItsMemoryAmongReductions) {
  const Words node{"host.reduce_bandwidth=1GB/s", "node.memory_bandwidth=6GB/s",
                   "host.cache_size=0B"};
  const auto time = [](const Words& keys, int ranks) {
    return Rig("ideal", keys, {1, ranks})
               .run(
                   [](Comm comm, Call call) -> Task {
                     co_await comm.reduce(call.input, call.input, into(call.output), Op::sum);
                   },
                   10'000)
               .seconds *
           1e6;
  };
  EXPECT_NEAR(time(node, 2), 10, exact);
  EXPECT_NEAR(time(node, 8), 8 * 3 * 10 / 6.0, exact);
  EXPECT_NEAR(time(node + Words{"host.cache_size=20000B"}, 8), 10, exact);
}

TEST(Gpu, ReducesWhileItReceives) {
  const auto time = [](const char* memory) {
    return Rig("ideal", {"node.gpus=1", memory}, {2, 1})
        .microseconds(Operation::reduce, "binomial", 125'000);
  };
  EXPECT_NEAR(time("gpu.memory_bandwidth=75GB/s"), 2 + 10, exact);
  EXPECT_NEAR(time("gpu.memory_bandwidth=15GB/s"), 2 + 25, exact);
}

TEST(Gpu, SharesItsMemoryAmongReceives) {
  EXPECT_NEAR(
      per_message({"node.gpus=1", "nic.in_order=true", "gpu.memory_bandwidth=2GB/s"}, 125'000),
      2.0 / 64 + 125, exact);
}

TEST(Host, CopiesMessagesToItselfOneByOne) {
  EXPECT_NEAR(per_message({"host.copy_bandwidth=1GB/s"}, 125'000, {1, 1}), 125, exact);
}

TEST(Timing, FollowsEachConvention) {
  const Rig rig("ideal", {"nic.eager_limit=1KiB"}, {2, 1});
  std::vector<sim::Point> points(3, rig.point(builtin(Operation::bcast, "binomial"), 0));
  points[1].timing = Timing::mean;
  points[2].timing = Timing::queued;
  const auto predictions = predict_all(points);
  // The root leaves at once, and runs ahead when calls are queued.
  EXPECT_NEAR(predictions[0].seconds * 1e6, 2, exact);
  EXPECT_NEAR(predictions[1].seconds * 1e6, 1, exact);
  EXPECT_NEAR(predictions[2].seconds * 1e6, 2.0 / 20, exact);
  EXPECT_EQ(predictions[2].messages, 1U);
}

TEST(Timing, KeepsPicosecondsAfterHours) {
  const double hours = one_way({"fabric.link.bandwidth=1MB/s"}, 10'000'000'000);
  EXPECT_NEAR(hours, 1e10 + 2, 1e-4);
  EXPECT_THAT(refusal([] { one_way({"fabric.link.bandwidth=1B/s"}, 1 << 30); }), says({"11 days"}));
}

// However the reduction and the broadcast interleave, an inner rank's block makes one pass for
// each.
TEST(ThreadBlocks, MakeTwoPassesOverEachChunkOfATree) {
  constexpr Bytes size = 16 << 20;
  for (const std::string speed : {"99%", "10%"}) {
    const Rig rig(
        "dgx-h100",
        {"gpu.channel.bandwidth=1GB/s", "gpu.sync_latency=0ns", "faults.slowed=node1=" + speed},
        {7, 2});
    const sim::Point point =
        rig.point(builtin(Operation::allreduce, "double_binary_tree:channels=2,chunk=16K"), size);
    EXPECT_NEAR(predict(point).seconds / (2 * (size / 2.0) / 1e9), 1, 0.02) << speed;
  }
}

}  // namespace
}  // namespace collsim::test
