// What an MPI library adds to its messages, on the textbook machine. There a message takes 2 us,
// and one more for each 12,500 bytes.
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

double time_under_mpi(const std::string& request, const Words& keys) {
  std::string command = "sim " + request + " --system ideal --library openmpi --datatype u8";
  for (const std::string& key : keys) command += " --set " + key;
  return results(command).at(0).at("time_us");
}

constexpr double to_the_picosecond = 1e-5;

TEST(Mpi, KeepsBlockingSendsEagerForLonger) {
  const Words keys{"nic.eager_limit=1KiB", "nic.rendezvous=read"};
  EXPECT_NEAR(time_under_mpi("pingpong --nodes 2 --size 125000", keys), 2 + 10, to_the_picosecond);
  EXPECT_NEAR(time_under_mpi("pingpong --nodes 2 --size 500000", keys), 3 * 2 + 40,
              to_the_picosecond);
}

TEST(Mpi, SwapsLongMessagesInTurn) {
  const std::string swap = "allgather --nodes 2 --size 1000000";
  const Words keys{"nic.in_order=true", "nic.rendezvous=read"};
  // The request, the read and the data set out, and a notice follows.
  EXPECT_NEAR(time_under_mpi(swap, keys), 4 * 2 + 2 * 40, to_the_picosecond);
  EXPECT_NEAR(time_under_mpi(swap, keys + Words{"library.openmpi.exchange_in_turn=false"}),
              4 * 2 + 40, to_the_picosecond);
}

TEST(Mpi, CopiesItsInputAndFaultsInLargeScratch) {
  const std::string call = "reduce_scatter --nodes 2 --size 250000 --algorithm ring";
  const Words keys{"host.copy_bandwidth=25GB/s", "library.mpi.fresh_bandwidth=1GB/s"};
  EXPECT_NEAR(time_under_mpi(call, keys), 10 + 2 + 10, to_the_picosecond);
  EXPECT_NEAR(time_under_mpi(call, keys + Words{"library.mpi.fresh_from=250000B"}), 22 + 250,
              to_the_picosecond);
  EXPECT_NEAR(time_under_mpi(call, keys + Words{"library.mpi.fresh_from=125000B"}), 22 + 250 + 125,
              to_the_picosecond);
}

TEST(Mpi, ReducesGpuBuffersOnTheHost) {
  const Words keys{"node.gpus=1", "gpu.launch_latency=1s", "gpu.memcpy.latency=3us",
                   "gpu.memcpy.pageable_bandwidth=25GB/s"};
  EXPECT_NEAR(
      time_under_mpi("allreduce --nodes 2 --size 25000 --algorithm recursive_doubling", keys),
      2 * (3 + 1) + 2 + 2, to_the_picosecond);
  EXPECT_NEAR(time_under_mpi("bcast --nodes 2 --size 25000 --algorithm basic_linear", keys), 2 + 2,
              to_the_picosecond);
}

// A core reads 8 KB out of the GPU in 8 us. Anything longer waits for the copy engine.
TEST(Mpi, CopiesOnlyShortGpuMessagesByGdrCopy) {
  const Words keys{"node.gpus=2",
                   "host.shared_memory.eager_limit=64KiB",
                   "nic.rendezvous=read",
                   "gpu.memcpy.latency=12us",
                   "gpu.gdrcopy.limit=8000B",
                   "gpu.gdrcopy.read_latency=0",
                   "gpu.gdrcopy.read_bandwidth=1GB/s",
                   "gpu.gdrcopy.write_latency=0",
                   "gpu.gdrcopy.write_bandwidth=unlimited",
                   "gpu.staging_latency=0"};
  const auto one_way = [&](const std::string& size, const Words& more = {}) {
    return time_under_mpi("pingpong --nodes 1 --size " + size, keys + more);
  };
  EXPECT_NEAR(one_way("8000"), 8, to_the_picosecond);
  EXPECT_NEAR(one_way("8001"), 12, to_the_picosecond);
  EXPECT_NEAR(one_way("8000", {"gpu.gdrcopy.limit=0B"}), 12, to_the_picosecond);
  EXPECT_NEAR(one_way("255K", {"gpu.gdrcopy.limit=1MiB"}), 12, to_the_picosecond);
}

TEST(Mpi, HasNoCliffBetweenTheGpusOfANode) {
  const json rows =
      results("sim sendrecv --system dgx-h100 --nodes 1 --library openmpi --size 255K,256K");
  EXPECT_NEAR(rows.at(0).at("time_us"), rows.at(1).at("time_us"), 0.01);
}

// The first rank to start waits for the last, and 64 of them span nearly the whole window.
TEST(Mpi, TimesEachRankFromItsOwnStart) {
  const double time = time_under_mpi("barrier --nodes 64 --algorithm recursive_doubling",
                                     {"library.mpi.barrier_skew=100us"});
  EXPECT_GT(time, 0.85 * 6 * 100);
  EXPECT_LT(time, 6 * 100 + 6 * 2);
}

}  // namespace
}  // namespace collsim::test
