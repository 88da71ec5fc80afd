// The pause in which a receiving GPU's memory is flushed.
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

double time_of_job(const std::string& arguments) {
  return results("sim " + arguments).at(0).at("time_us");
}

// Four chunks of 10 us follow each other on one connection, and each idles it for 5 us.
TEST(Flush, IdlesItsConnectionButNoSharedLink) {
  const std::string ring =
      "allgather --system ideal --set node.gpus=1 --set nic.in_order=true --set "
      "gpu.eager_limit=1GiB "
      "--set gpu.flush_latency=5us --datatype u8 --algorithm "
      "channel_ring:channels=1,chunk=125000,slices=1 ";
  const std::string bcast = replaced(replaced(ring, "allgather", "bcast"), ",slices=1", "");
  EXPECT_NEAR(time_of_job(bcast + "--nodes 2 --size 500000"), 2 + 5 + 4 * (10 + 5), 1e-4);
  // Each leaf's uplink carries two of the ring's hops. Their data needs 20 us a step, and with the
  // pauses on it too it would need 30.
  const Outcome crossing =
      run("sim " + ring +
              "--size 500000 --placement hosts --set fabric.topology=fat_tree --set "
              "fabric.hosts_per_leaf=2 --set fabric.uplinks_per_leaf=1 --format json",
          "echo node0 node2 node1 node3 > hosts");
  EXPECT_NEAR(results_of(crossing).at(0).at("time_us"), 3 * (4 + 5 + 20), 1e-4);
}

TEST(Flush, DoesNotLetASlowerCableSpeedNcclUp) {
  const std::string job =
      "reduce_scatter --system dgx-a100 --nodes 2 --library nccl --size 4M --set "
      "fabric.topology=torus";
  EXPECT_GE(time_of_job(job + " --set faults.slowed=node1=25%"), time_of_job(job));
}

TEST(Flush, DoesNotMakeATaperDearer) {
  const auto cost_of_taper = [](const std::string& more) {
    const std::string job =
        "allgather --system dgx-a100 --nodes 8 --library nccl --size 16M --placement random --set "
        "fabric.hosts_per_leaf=4" +
        more;
    return time_of_job(job + " --set fabric.uplinks_per_leaf=1") / time_of_job(job);
  };
  EXPECT_LE(cost_of_taper(""), cost_of_taper(" --set gpu.flush_latency=0ns"));
}

}  // namespace
}  // namespace collsim::test
