// Algorithms that follow the fabric.
#include <set>

#include "algorithms/patterns/swing.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

const Words torus_of_256{"fabric.topology=torus", "fabric.dimensions=16x16", "node.nics=4"};

TEST(Torus, DrivesEveryPortThroughAnAdapterOfItsOwn) {
  // Each of the 60 steps takes 3 us, and the bytes of 2 (P - 1) / P vectors pass in all.
  constexpr double latency = 60 * 3;
  constexpr Bytes size = 256 << 20;
  constexpr double bytes = 2 * 255.0 / 256 * size / 12'500;
  for (const bool is_shuffled : {false, true}) {
    const Rig rig("ideal", torus_of_256, {256, 1, is_shuffled});
    EXPECT_NEAR(rig.microseconds(Operation::allreduce, "torus", size), latency + bytes, 0.1);
    EXPECT_NEAR(rig.microseconds(Operation::allreduce, "torus:ports=all", size),
                latency + bytes / 4, 0.1);
  }
}

// A step costs 2 us, and 1 us for each hop. Along each dimension Swing goes 1, 1, 3 and 5 hops.
TEST(Swing, TakesTheDimensionsOfATorusInTurn) {
  const Rig rig("ideal", torus_of_256, {256, 1});
  EXPECT_NEAR(rig.microseconds(Operation::allreduce, "swing_latency", 4), 16 + 2 * (1 + 1 + 3 + 5),
              0.1);
  EXPECT_NEAR(rig.microseconds(Operation::allreduce, "recursive_doubling", 4),
              16 + 2 * (1 + 2 + 4 + 8), 0.1);
}

TEST(Swing, LeavesEachPortByAnotherCable) {
  const std::array grid{4, 4};
  std::set<int> neighbours;
  for (int port = 0; port < 4; ++port)
    neighbours.insert(Swing(16, grid, {port / 2, port % 2 == 1}).peer(0, 0));
  EXPECT_THAT(neighbours, testing::ElementsAre(1, 3, 4, 12));
}

TEST(Torus, IsKnownToAuto) {
  EXPECT_THAT(chosen_by("allreduce --system ideal --set fabric.topology=torus --set "
                        "fabric.dimensions=32x32 --set node.nics=4 --set fabric.link.latency=100ns "
                        "--set fabric.switch_latency=300ns --nodes 1024 --size 1K,256M"),
              testing::ElementsAre(says({"swing_latency"}), "torus:ports=all"));
}

// Sends only if the fabric is as the test below has built it.
Task send_if_on_torus(Comm comm, Call call) {
  const bool agrees = comm.torus_dimensions() == std::vector{3, 2} &&
                      comm.torus_coordinates(8) == std::vector{1, 1} &&
                      comm.dragonfly_group(8) == 0;
  if (agrees) co_await comm.sendrecv(call.input, comm.rank() ^ 1, call.output, comm.rank() ^ 1);
}

Task send_within_group(Comm comm, Call call) {
  const int peer = comm.rank() ^ 1;
  if (comm.torus_dimensions().empty() &&
      comm.dragonfly_group(peer) == comm.dragonfly_group(comm.rank()))
    co_await comm.sendrecv(call.input, peer, call.output, peer);
}

TEST(Comm, GivesTorusCoordinatesAndDragonflyGroups) {
  const Rig torus("ideal", {"fabric.topology=torus", "fabric.dimensions=3x2"}, {6, 2});
  EXPECT_EQ(torus.run(send_if_on_torus, 8).messages, 12U);
  // The groups have three nodes each, so ranks 2 and 3 are apart.
  const Rig dragonfly(
      "ideal",
      {"fabric.topology=dragonfly", "fabric.hosts_per_leaf=1", "fabric.switches_per_group=3"},
      {6, 1});
  EXPECT_EQ(dragonfly.run(send_within_group, 8).messages, 4U);
}

}  // namespace
}  // namespace collsim::test
