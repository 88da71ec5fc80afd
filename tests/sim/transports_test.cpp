// Each mechanism alone, added to the textbook machine, against its formula. There a message takes
// 2 us, and 1 us more for each 12,500 bytes.
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

constexpr double to_a_rounding = 1e-5;

sim::Prediction on_ideal(const Words& keys, Operation operation, Bytes size,
                         const Machine::Shape& shape = {2, 1}, bool is_cold = false,
                         Bytes block = 0) {
  const Rig rig("ideal", keys, shape);
  sim::Point point = rig.point(Variant::of(*builtins().algorithms(operation).front()), size);
  point.is_cold = is_cold;
  point.stride_block = block;
  return predict(point);
}

double one_message(const Words& keys, Bytes size, bool is_cold = false, Bytes block = 0) {
  return on_ideal(keys, Operation::bcast, size, {2, 1}, is_cold, block).seconds * 1e6;
}

TEST(Transports, CostNothingOnTheTextbookMachine) {
  for (const std::string_view name : transport_names()) {
    if (name == "rdm") continue;  // its technologies bring latencies of their own
    EXPECT_NEAR(on_ideal({fmt::format("nic.transport={}", name)}, Operation::alltoall,
                         100UL * 12'500, {100, 1}, true)
                        .seconds *
                    1e6,
                99 * 3, to_a_rounding)
        << name;
  }
}

TEST(Transports, CountTheirQueuePairs) {
  // Five nodes of four, so a rank has 16 peers on others.
  const Words keys{
      "nic.queue_pair.memory=1000B", "nic.address_memory=1B", "nic.ud.window=2", "nic.mtu=100B",
      "nic.dc.initiators=8",         "nic.hybrid.cap=6"};
  for (const auto& [name, queue_pairs, unacknowledged] :
       std::vector<std::tuple<std::string, Bytes, Bytes>>{{"rc", 16, 0},
                                                          {"xrc", 4, 0},
                                                          {"ud", 1, 200},
                                                          {"dc", 8 + 1, 0},
                                                          {"hybrid", 6 + 1, 200}}) {
    const sim::NicUsage usage =
        on_ideal(keys + Words{"nic.transport=" + name}, Operation::alltoall, 20, {5, 4}).usage;
    EXPECT_EQ(usage.queue_pairs, queue_pairs) << name;
    EXPECT_EQ(usage.connection_bytes, 1000 * queue_pairs + 16 + unacknowledged) << name;
  }
}

TEST(Transports, AutoTakesDcPastItsLimit) {
  const Rig rig("ideal", {"nic.auto.rc_limit=10"}, {});
  EXPECT_EQ(transport_for(rig.cluster.system(), collsim::Transport::automatic, 10),
            collsim::Transport::rc);
  EXPECT_EQ(transport_for(rig.cluster.system(), collsim::Transport::automatic, 11),
            collsim::Transport::dc);
}

TEST(Transports, ConnectOnFirstUse) {
  const Words setup{"nic.queue_pair.setup=100us"};
  EXPECT_NEAR(one_message(setup, 0), 2, to_a_rounding);
  EXPECT_NEAR(one_message(setup, 0, true), 100 + 2, to_a_rounding);
  EXPECT_NEAR(on_ideal(setup, Operation::bandwidth, 0, {2, 1}, true).seconds * 1e6 * 64, 100 + 2,
              to_a_rounding);
  EXPECT_NEAR(on_ideal(setup, Operation::incast, 0, {5, 1}, true).seconds * 1e6, 4 * 100 + 2,
              to_a_rounding);
  EXPECT_NEAR(one_message(setup + Words{"nic.transport=ud"}, 0, true), 2, to_a_rounding);
}

TEST(Adapters, StoreAndForwardTheFirstPacket) {
  const Words keys{"nic.store_and_forward=true", "node.pcie.bandwidth=25GB/s", "nic.mtu=2500B"};
  EXPECT_NEAR(one_message(keys, 12'500), 2 + 1 + 2 * 0.1, to_a_rounding);
}

TEST(Adapters, StripeARendezvousOverRails) {
  const sim::Prediction striped =
      on_ideal({"node.nics=4", "nic.stripes=2"}, Operation::bcast, 125'000);
  EXPECT_NEAR(striped.seconds * 1e6, 2 + 5, to_a_rounding);
  EXPECT_EQ(striped.usage.queue_pairs, 2U);
}

TEST(Adapters, QueueWhatArrivesAtOnce) {
  EXPECT_NEAR(
      on_ideal({"nic.message_rate=1M/s", "nic.eager_limit=1B"}, Operation::incast, 0, {11, 1})
              .seconds *
          1e6,
      10 + 2, to_a_rounding);
}

TEST(ContextCache, MissesOnlyWhenColdOrOutgrown) {
  const Words cache{"nic.context_cache.entries=8", "nic.context_cache.miss_latency=1us"};
  EXPECT_NEAR(one_message(cache, 0, true), 2 + 2 * 1, to_a_rounding);
  EXPECT_EQ(on_ideal(cache, Operation::alltoall, 9, {9, 1}).usage.cache_misses, 0U);
  EXPECT_GT(on_ideal(cache, Operation::alltoall, 10, {10, 1}).usage.cache_misses, 0U);
  EXPECT_EQ(on_ideal(cache + Words{"nic.transport=ud"}, Operation::alltoall, 10, {10, 1})
                .usage.cache_misses,
            0U);
}

TEST(Ud, CutsAMessageIntoPacketsThatCoresHandle) {
  const Words ud{"nic.transport=ud", "nic.mtu=1250B", "nic.eager_limit=1MiB"};
  EXPECT_NEAR(one_message(ud + Words{"nic.ud.header=125B"}, 12'500), 2 + 1.1, to_a_rounding);
  // Ten packets through three stages, of which the two cores are the slowest.
  EXPECT_NEAR(one_message(ud + Words{"nic.ud.packet_overhead=1us"}, 12'500), 1 + 2 + 10 + 1,
              to_a_rounding);
  // A window of two goes in each round trip.
  EXPECT_NEAR(one_message(ud + Words{"nic.ud.window=2"}, 12'500), 2 + 5 * 4, to_a_rounding);
}

Task to_each_in_turn(Comm comm, Call call) {
  if (comm.rank() != 0) {
    co_await comm.recv(call.output, 0);
    co_return;
  }
  std::vector<Request> sends;
  for (int peer = 1; peer < comm.size(); ++peer) sends.push_back(comm.send(call.input, peer));
  for (Request& send : sends) co_await send;
}

TEST(Dc, DrainsAnInitiatorBeforeItChangesTarget) {
  const auto time = [](int initiators) {
    const Words dc{"nic.transport=dc", "nic.eager_limit=1B", "nic.dc.reconnect=1us",
                   fmt::format("nic.dc.initiators={}", initiators)};
    return Rig("ideal", dc, {5, 1}).run(to_each_in_turn, 0).seconds * 1e6;
  };
  EXPECT_NEAR(time(4), 2, to_a_rounding);
  // Each of four messages waits a round trip, and then reconnects.
  EXPECT_NEAR(time(1), 4 * (4 + 1) + 2, to_a_rounding);
  EXPECT_NEAR(time(2), 2 * (4 + 1) + 2, to_a_rounding);
}

// Rank 0 sends one message to rank 1, and then three to rank 2.
Task mostly_to_the_second(Comm comm, Call call) {
  for (const int peer : {1, 2, 2, 2}) {
    if (comm.rank() == 0) co_await comm.send(call.input, peer);
    if (comm.rank() == peer) co_await comm.recv(call.output, 0);
  }
}

TEST(Hybrid, PromotesTheBusiestPeersUnderItsCap) {
  const Words hybrid{"nic.transport=hybrid", "nic.ud.header=4000B", "fabric.link.bandwidth=4GB/s"};
  const auto on_ud = [&](const Words& more, bool is_cold) {
    return Rig("ideal", hybrid + more, {3, 1}).run(mostly_to_the_second, 0, is_cold).seconds * 1e6 -
           4 * 2;
  };
  EXPECT_NEAR(on_ud({}, false), 0, to_a_rounding);
  EXPECT_NEAR(on_ud({"nic.hybrid.cap=1"}, false), 1, to_a_rounding);
  EXPECT_NEAR(on_ud({}, true), 4, to_a_rounding);
  EXPECT_NEAR(on_ud({"nic.hybrid.threshold=2"}, true), 3, to_a_rounding);
}

TEST(Registration, IsPaidOnceIfTheCacheHoldsTheBuffer) {
  const Words pinning{"nic.registration.latency=10us", "nic.registration.bandwidth=40.96GB/s",
                      "fabric.link.bandwidth=40.96GB/s"};
  const double plain = 2 + 1;
  EXPECT_NEAR(one_message(pinning, 40'960), plain, to_a_rounding);
  EXPECT_NEAR(one_message(pinning, 40'960, true), plain + 2 * 11, to_a_rounding);
  EXPECT_NEAR(one_message(pinning + Words{"nic.registration.cache=40KiB"}, 40'960), plain,
              to_a_rounding);
  EXPECT_NEAR(one_message(pinning + Words{"nic.registration.cache=39KiB"}, 40'960), plain + 2 * 11,
              to_a_rounding);
  EXPECT_NEAR(one_message(pinning + Words{"nic.eager_limit=40KiB"}, 40'960, true), plain,
              to_a_rounding);
  const Words paging =
      pinning + Words{"nic.registration.mode=odp", "nic.odp.fault=200us", "nic.odp.retry=50us"};
  EXPECT_NEAR(one_message(paging, 40'960), plain, to_a_rounding);
  EXPECT_NEAR(one_message(paging, 40'960, true), plain + 2 * 200 + 50, to_a_rounding);
}

TEST(StridedData, IsPackedOrGatheredByTheAdapter) {
  const Words costs{"host.pack.bandwidth=12.5GB/s", "host.pack.block_time=1ns",
                    "nic.umr.block_time=20ns", "nic.umr.setup=3us"};
  EXPECT_NEAR(one_message(costs, 125'000, false, 125), 2 + 10 + 2 * (10 + 1), to_a_rounding);
  const Words umr = costs + Words{"nic.strided=umr"};
  EXPECT_NEAR(one_message(umr, 125'000, false, 125), 2 + 20, to_a_rounding);
  EXPECT_NEAR(one_message(umr, 125'000, false, 1250), 2 + 10, to_a_rounding);
  EXPECT_NEAR(one_message(umr, 125'000, true, 1250), 2 + 10 + 2 * 3, to_a_rounding);
}

}  // namespace
}  // namespace collsim::test
