#include <map>
#include <random>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/runtime.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using detail::Action;

// A back end with no clock, which only adds up the bytes that must cross each link.
class LinkLoads final : detail::Wire, detail::Executor {
 public:
  explicit LinkLoads(const sim::Point& point)
      : machine_(*point.machine),
        layout_{point.job.nodes, point.job.ranks_per_node, point.cyclic,
                machine_.cluster().rails()},
        runtime_(layout_, *this, *this) {
    for (int rank = 0; rank < layout_.ranks(); ++rank) {
      const Call call = call_for(point.job, rank, point.variant.settings);
      runtime_.spawn(WorldRank{rank}, point.variant(runtime_.world(WorldRank{rank}), call));
    }
    runtime_.run();
  }

  // No schedule can be quicker.
  [[nodiscard]] double busiest_link_seconds() const {
    double seconds = 0;
    for (const auto& [link, bytes] : bytes_)
      seconds = std::max(seconds, to_seconds(machine_.bandwidth(link).time_for(bytes)));
    return seconds;
  }

 private:
  void send(Action& action) override {
    const bool on_gpu = action.source.memory() == Memory::gpu;
    const auto end = [&](WorldRank rank) {
      return Endpoint{machine_.nodes()[static_cast<std::size_t>(layout_.node_of(rank))],
                      static_cast<std::uint16_t>(layout_.slot_of(rank)), on_gpu};
    };
    Route route;
    // Cores pass small messages within a node through their caches.
    if (on_gpu || end(action.rank).node != end(action.peer).node)
      machine_.route(end(action.rank), end(action.peer), route);
    for (const Hop& hop : route.hops) bytes_[hop.link] += action.source.bytes();
    runtime_.complete(action);
  }
  void receive(Action& action) override { runtime_.complete(action); }
  void put(Action& action) override { send(action); }
  void get(Action& action) override { runtime_.complete(action); }
  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { runtime_.complete(action); }
  void reduce(Action& action) override { runtime_.complete(action); }

  const Machine& machine_;
  Layout layout_;
  std::map<LinkId, Bytes> bytes_;
  detail::Runtime runtime_;
};

class RandomCase : public testing::TestWithParam<unsigned> {
 protected:
  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }
  template <class Items>
  auto one_of(const Items& items) {
    return items[random_() % items.size()];
  }

  // A random tree of switches with extra cables, of mixed rates, and hosts anywhere.
  std::string random_dump(int hosts) {
    const int switches = between(2, 6);
    std::map<std::string, std::string> lines;
    std::map<std::string, int> ports;
    const auto add_cable = [&](const std::string& a, const std::string& b) {
      const std::string rate = one_of(Words{"4xEDR", "4xEDR", "4xFDR", "4xHDR", "1xEDR"});
      const int port_a = ++ports[a];
      const int port_b = ++ports[b];
      lines[a] += fmt::format("[{}] \"{}\"[{}] # {}\n", port_a, b, port_b, rate);
      lines[b] += fmt::format("[{}] \"{}\"[{}] # {}\n", port_b, a, port_a, rate);
    };
    const auto any_switch = [&](int count) { return fmt::format("s{}", between(0, count - 1)); };
    for (int index = 1; index < switches; ++index)
      add_cable(fmt::format("s{}", index), any_switch(index));
    for (int extra = between(0, 8); extra > 0; --extra) {
      const std::string first = any_switch(switches);
      add_cable(first, any_switch(switches));
    }
    for (int host = 0; host < hosts; ++host)
      add_cable(fmt::format("h{}", host), any_switch(switches));
    std::string text;
    for (const auto& [id, cables] : lines)
      text += fmt::format("{} 64 \"{}\"\n{}", id[0] == 's' ? "Switch" : "Ca", id, cables);
    return text;
  }

  Words random_fabric(int nodes) {
    if (between(0, 2) == 0) return {"fabric.import=" + dir_.write("dump.txt", random_dump(nodes))};
    return {"fabric.topology=" + one_of(Words{"star", "fat_tree", "fat_tree", "fat_tree",
                                              "dragonfly", "dragonfly_plus", "torus", "hypercube"}),
            "fabric.routing=" + one_of(Words{"auto", "ecmp"}),
            "fabric.uplinks_per_spine=16",
            fmt::format("fabric.levels={}", between(2, 3)),
            fmt::format("fabric.hosts_per_leaf={}", between(2, 8)),
            fmt::format("fabric.uplinks_per_leaf={}", between(1, 4)),
            fmt::format("fabric.link.latency={}ns", between(0, 2000)),
            fmt::format("fabric.link.bandwidth={}Gb/s", between(10, 400))};
  }

  std::mt19937 random_{GetParam()};
  TempDir dir_;
};

TEST_P(RandomCase, SolversAgreeAndRespectTheLinks) {
  const std::string system = one_of(Words{"ideal", "ideal", "edr-cpu", "dgx-a100"});
  const Machine::Shape shape{between(2, 14), between(1, 3), true, GetParam()};
  const Rig rig(system,
                random_fabric(shape.nodes) +
                    Words{"nic.transport=" + one_of(Words{"rc", "rc", "xrc", "ud", "dc", "hybrid"}),
                          "node.memory_bandwidth=50GB/s"},
                shape);
  std::vector<sim::Point> points;
  for (const Operation operation : {Operation::allreduce, Operation::alltoall,
                                    static_cast<Operation>(random_() % operation_names().size())}) {
    std::vector<const Algorithm*> plain = builtins().algorithms(operation);
    // LinkLoads passes no handles, and follows no rails.
    std::erase_if(plain, [&](const Algorithm* algorithm) {
      const Variant variant = Variant::of(*algorithm);
      return algorithm->needs || !variant.refusal(rig.point(variant, 1 << 20).job).empty() ||
             std::ranges::count(Words{"put", "get", "striped", "multi_rail"}, algorithm->name) > 0;
    });
    const Variant variant = one_of(variants_of(*one_of(plain)));
    const int scale = between(4, 14);
    sim::Point point = rig.point(variant, static_cast<Bytes>(between(1, 1024)) << scale);
    point.cyclic = between(0, 1) == 1;
    point.job.root = between(0, point.job.ranks() - 1);
    points.push_back(point);
    point.solver = sim::Solver::simgrid;
    points.push_back(point);
  }

  const auto predictions = predict_all(points);
  for (std::size_t index = 0; index < points.size(); ++index) {
    const sim::Point& point = points[index];
    SCOPED_TRACE(fmt::format("{} on {}, {}", point.variant.title(), system, describe(point.job)));
    const double seconds = predictions[index].seconds;
    EXPECT_NEAR(seconds, predictions[index ^ 1U].seconds, 0.01 * seconds);
    EXPECT_GE(seconds * traits_of(point.job.operation).transfers,
              LinkLoads(point).busiest_link_seconds() * (1 - 1e-6));
  }
}

TEST_P(RandomCase, SolversAgreeOnSpreadRoutesFailuresAndBackgroundTraffic) {
  const Machine::Shape shape{between(5, 14), between(1, 2), true, GetParam()};
  Words keys = one_of(std::vector<Words>{
      {"fabric.routing=adaptive"},
      {"fabric.routing=adaptive", fmt::format("faults.failed=spine0@{}us", between(0, 40))},
      {"fabric.routing=ecmp", fmt::format("faults.failed=spine1@{}us", between(1, 40))},
      {"fabric.routing=adaptive", fmt::format("faults.slowed=spine0=25%@{}us", between(0, 40))},
      {"fabric.topology=dragonfly", "fabric.routing=adaptive"},
      {"fabric.topology=dragonfly", "fabric.routing=valiant"},
      {"node.nics=3", "nic.stripes=3"}});
  keys = keys + Words{fmt::format("fabric.hosts_per_leaf={}", between(2, 4)),
                      fmt::format("fabric.uplinks_per_leaf={}", between(2, 5)),
                      fmt::format("background.load={}%", one_of(std::array{0, 30, 70}))};
  SCOPED_TRACE(testing::PrintToString(keys));
  const Rig rig("edr-cpu", keys, shape);
  sim::Point point =
      rig.point(one_of(std::array{builtin(Operation::allreduce, "ring"),
                                  builtin(Operation::allreduce, "recursive_doubling"),
                                  builtin(Operation::alltoall, "linear")}),
                static_cast<Bytes>(between(256, 2048)) << 10);
  const double own = predict(point).seconds;
  point.solver = sim::Solver::simgrid;
  EXPECT_NEAR(predict(point).seconds, own, 0.01 * own);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCase, testing::Range(1U, 101U));

TEST(SimGridSolver, RefusesALinkOfTooManyParts) {
  const Outcome outcome = run(
      "sim alltoall --algorithm pairwise --system hdr-cpu --nodes 6 --size 1M --sharing simgrid "
      "--set fabric.hosts_per_leaf=3 --set fabric.uplinks_per_leaf=3 --set fabric.routing=adaptive "
      "--set faults.slowed=spine0=37.1234%,spine1=0.0137%");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"over 4096 equal parts"}));
}

class BothSolvers : public testing::TestWithParam<sim::Solver> {};

// Rank 0 sends two units to rank 2. Rank 1 sends one unit to rank 2, and one twice to rank 3.
Task uneven_flows(Comm comm, Call call) {
  const Buffer unit = call.output.split(2)[0];
  const std::vector<std::tuple<int, int, Buffer>> flows{
      {0, 2, call.output}, {1, 2, unit}, {1, 3, unit}, {1, 3, unit}};
  std::vector<Request> requests;
  for (const auto& [from, to, data] : flows) {
    if (comm.rank() == from) requests.push_back(comm.send(data, to));
    if (comm.rank() == to) requests.push_back(comm.recv(data, from));
  }
  for (Request& request : requests) co_await request;
}

TEST_P(BothSolvers, GiveWhatOneFlowCannotUseToAnother) {
  const Algorithm algorithm{.operation = Operation::sendrecv, .name = "mine", .run = uneven_flows};
  const Rig rig("ideal", {}, {4, 1});
  sim::Point point = rig.point({&algorithm, {}}, 25'000);
  point.solver = GetParam();
  // Rank 1's three flows get a third each, and take 3 us. Rank 0's gets the two thirds that are
  // left of rank 2's cable, and so ends with them. An equal split would make it late.
  EXPECT_NEAR(predict(point).seconds * 1e6, 2 + 3, 1e-5);
}

TEST_P(BothSolvers, FollowALinkThatSimGridSlowsDown) {
  const Rig rig("ideal", {"faults.slowed=node1=50%@6us"}, {2, 1});
  sim::Point point = rig.point(builtin(Operation::bcast, "binomial"), 125'000);
  point.solver = GetParam();
  EXPECT_NEAR(predict(point).seconds * 1e6, 2 + 4 + 2 * 6, 1e-5);
}

TEST_P(BothSolvers, CountALinkThatIsCrossedTwiceAndKeepToALimit) {
  const auto time = [](const Words& keys, const Machine::Shape& shape) {
    const Rig rig("ideal", keys, shape);
    sim::Point point = rig.point(builtin(Operation::bcast, "binomial"), 10'000);
    point.solver = GetParam();
    return predict(point).seconds * 1e6;
  };
  EXPECT_NEAR(time({"node.memory_bandwidth=1GB/s"}, {1, 2}), 20, 1e-5);
  EXPECT_NEAR(time({"nic.read_bandwidth=1GB/s"}, {2, 1}), 2 + 10, 1e-5);
}

// Each message of a shift leaves its leaf, whose three nodes share two uplinks of 12.5 GB/s.
TEST_P(BothSolvers, SpreadAMessageOverAllUplinks) {
  const Rig rig("ideal",
                {"fabric.topology=fat_tree", "fabric.hosts_per_leaf=3", "fabric.uplinks_per_leaf=2",
                 "fabric.routing=adaptive", "fabric.link.latency=0s"},
                {6, 1});
  sim::Point point = rig.point(builtin(Operation::bisection, "direct"), 125'000);
  point.solver = GetParam();
  EXPECT_NEAR(predict(point).seconds * 1e6, 10 * 1.5, 1e-4);
}

// The background asks for 40% of the cable, which is less than its fair half.
TEST_P(BothSolvers, LeaveBackgroundTrafficItsLoad) {
  const Rig rig("ideal", {"background.load=40%"}, {2, 1});
  sim::Point point = rig.point(builtin(Operation::bcast, "binomial"), 125'000);
  point.solver = GetParam();
  EXPECT_NEAR(predict(point).seconds * 1e6, 2 + 10 / 0.6, 1e-4);
}

TEST_P(BothSolvers, FinishRunsOfManyHours) {
  const Rig rig("ideal", {"fabric.link.bandwidth=7MB/s"}, {5, 1});
  sim::Point point = rig.point(builtin(Operation::allreduce, "ring"), 500'000'000'000);
  point.solver = GetParam();
  EXPECT_NEAR(predict(point).seconds, 8 * (2e-6 + 1e11 / 7e6), 1e-8);
}

Task both_receive(Comm comm, Call call) { co_await comm.recv(call.output, 1 - comm.rank()); }
Task both_send(Comm comm, Call call) { co_await comm.send(call.input, 1 - comm.rank()); }
Task crashes(Comm /*comm*/, Call /*call*/) { _exit(3); }

TEST_P(BothSolvers, GiveNoTimeForARunThatDidNotEnd) {
  const Rig rig("edr-cpu", {}, {2, 1});
  const auto failure = [&](Task (*run)(Comm, Call)) {
    const Algorithm algorithm{.operation = Operation::sendrecv, .name = "mine", .run = run};
    sim::Point point = rig.point({&algorithm, {}}, 8);
    point.solver = GetParam();
    return refusal<RunError>([&] { predict(point); });
  };
  EXPECT_THAT(failure(both_receive), says({"sendrecv/mine deadlocks",
                                           "rank 0 waits at sim/sharing_test.cpp", "from rank 1"}));
  EXPECT_THAT(failure(both_send), says({"unreceived"}));
  EXPECT_THAT(failure(crashes), says({"status 3"}));
}

INSTANTIATE_TEST_SUITE_P(Solvers, BothSolvers,
                         testing::Values(sim::Solver::fast, sim::Solver::simgrid));

TEST(Batching, StaysNearTheExactSharesUnderContention) {
  const Rig rig("hdr-cpu", {"fabric.hosts_per_leaf=4", "fabric.uplinks_per_leaf=2"}, {8, 4});
  for (const char* algorithm : {"linear", "scattered:window=8"}) {
    sim::Point point = rig.point(builtin(Operation::alltoall, algorithm), 4 << 20);
    const sim::Prediction exact_shares = predict(point);
    point.solver = sim::Solver::batched;
    const sim::Prediction batched = predict(point);
    EXPECT_NEAR(batched.seconds / exact_shares.seconds, 1, 0.03) << algorithm;
    EXPECT_LT(batched.work, exact_shares.work / 3) << algorithm;
  }
}

TEST(Engine, MakesNoDifferenceToTheResult) {
  const Rig rig("dgx-a100", {"faults.slowed=node1=25%@30us"}, {2, 8});
  for (const char* algorithm : {"rabenseifner", "double_binary_tree"}) {
    const sim::Point point = rig.point(builtin(Operation::allreduce, algorithm), 1 << 20);
    EXPECT_EQ(sim::predict_in_process(point).seconds, predict(point).seconds);
  }
}

}  // namespace
}  // namespace collsim::test
