// The engine's caches, queues and counts.
#include <map>
#include <random>

#include "sim/engine/event_queue.hpp"
#include "sim/engine/max_min_solver.hpp"
#include "sim/run/untimed_runs.hpp"

#include "sim/transport/route_cache.hpp"
#include "sim/transport/run_trace.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

TEST(CountMessages, ComesNearTheMessagesOfTheRun) {
  const Rig rig("dgx-h100", {}, {40, 8});
  for (const char* name : {"ring", "nvls_tree", "nvls:between=ring"}) {
    const sim::Point point = rig.point(builtin(Operation::allreduce, name), 4 << 20);
    EXPECT_NEAR(sim::count_messages(point) / static_cast<double>(predict(point).messages), 1, 0.3)
        << name;
  }
}

TEST(RunTrace, CountsBytesOnTheCablesThatCarryThem) {
  const Rig rig("ideal",
                {"fabric.topology=fat_tree", "fabric.hosts_per_leaf=1", "fabric.uplinks_per_leaf=2",
                 "faults.failed=spine1@52us"},
                {2, 1});
  std::vector<double> bytes =
      sim::run_traced(rig.point(builtin(Operation::bcast, "binomial"), 1'250'000)).link_bytes;
  std::erase(bytes, 0);
  // The data flows from 4 us, at 12.5 GB/s, so 600,000 bytes cross the spine before it fails.
  EXPECT_THAT(bytes, testing::UnorderedElementsAre(600'000, 600'000, 650'000, 650'000, 1'250'000,
                                                   1'250'000));
}

struct IdleFlow final : sim::Flow {
  void fire() override {}
};

void expect_as_if_found_anew(sim::RouteCache& route_cache, const Machine& machine,
                             const sim::SendDescriptor& descriptor, std::size_t epoch) {
  IdleFlow flow;
  flow.from = descriptor.source.endpoint;
  flow.to = descriptor.target.endpoint;
  Route route;
  machine.route(flow.from, flow.to, route, flow.route_spec, epoch);
  MessageCosts costs;
  EXPECT_EQ(route_cache.find(flow, descriptor, costs), route);
  EXPECT_TRUE(std::ranges::equal(flow.links, route.hops, {}, &sim::LinkUse::link, &Hop::link));
  const MessageCosts anew = machine.costs().message_costs(descriptor.transfer, route);
  EXPECT_EQ(costs.wire_bytes, anew.wire_bytes);
  EXPECT_EQ(costs.idle_time(route), anew.idle_time(route));
}

TEST(RouteCache, FollowEachChangeOfPeerSizeOrRouting) {
  const Rig rig("hdr-cpu", {"faults.failed=spine0@1ms"}, {40, 1});
  const sim::Point point = rig.point(builtin(Operation::allreduce, "ring"), 1 << 20);
  const sim::RankMap rank_map(point);
  sim::EventQueue queue;
  sim::MaxMinSolver solver(rig.machine, sim::MaxMinSolver::Batching::never);
  sim::Flows flows(rig.machine, queue, solver, {});
  sim::RouteCache route_cache(rank_map, flows);
  const auto party = [](int node) {
    return sim::MessageEnd{WorldRank{node}, {.node = NodeId{node}}};
  };
  // Only the route to node 20 crosses the spine that fails.
  for (const std::size_t epoch : {0U, 1U}) {
    ASSERT_EQ(flows.epoch(), epoch);
    for (const int peer : {20, 1, 21, 20}) {
      for (const Bytes bytes : {8U, 8U, 8U, 1U << 20U, 1U << 20U, 8U})
        expect_as_if_found_anew(route_cache, rig.machine, {party(0), party(peer), {.bytes = bytes}},
                                epoch);
    }
    while (queue.next_time() != sim::EventQueue::never) {
      queue.advance_to(queue.next_time());
      queue.take_due()->fire();
    }
  }
}

TEST(EventQueue, FiresAsASortedListWould) {
  struct Idle final : sim::Event {
    void fire() override {}
  };
  std::mt19937_64 random(1);  // NOLINT(cert-*, bugprone-random-*): it must repeat
  std::vector<Idle> events(200);
  sim::EventQueue queue;
  std::multimap<Time, sim::Event*> sorted;
  const auto forget = [&](sim::Event& event) {
    std::erase_if(sorted, [&](const auto& entry) { return entry.second == &event; });
  };
  for (int step = 0; step < 20'000; ++step) {
    sim::Event& event = events[random() % events.size()];
    const Time delay{static_cast<std::int64_t>((random() % 4) << (random() % 30))};
    if (const auto choice = random() % 8; choice < 4) {
      forget(event);
      queue.schedule(event, queue.now() + delay);
      sorted.emplace(queue.now() + delay, &event);
    } else if (choice == 4) {
      forget(event);
      sim::EventQueue::cancel(event);
    } else if (sorted.empty()) {
      ASSERT_EQ(queue.next_time(), sim::EventQueue::never);
    } else {
      const auto [time, first] = *sorted.begin();
      ASSERT_EQ(queue.next_time(), time);
      queue.advance_to(std::min(time, queue.now() + delay));
      ASSERT_EQ(queue.take_due(), queue.now() == time ? first : nullptr);
      if (queue.now() == time) sorted.erase(sorted.begin());
    }
  }
}

}  // namespace
}  // namespace collsim::test
