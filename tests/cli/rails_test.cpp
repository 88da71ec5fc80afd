// `emu` and `measure` on two hosts with several adapters.
#include "models/base/text.hpp"
#include "models/node/formats/this_machine.hpp"
#include "tests/support/isolated.hpp"

namespace collsim::test {
namespace {

// The hosts n0 and n1 are joined by rail0 and rail1. Their interfaces `apart` are cabled together
// too, but lie in different subnets. `sent HOST INTERFACE` prints the bytes sent so far.
Outcome on_two_hosts(const std::string& script) {
  return Isolated::isolated(R"sh(
    mount -t tmpfs none /run && ip netns add n0 && ip netns add n1
    for name in rail0 rail1 apart; do ip link add $name netns n0 type veth peer name $name netns n1; done
    for n in 0 1; do
      ip -n n$n address add 10.0.0.$((n + 1))/24 dev rail0
      ip -n n$n address add 10.0.1.$((n + 1))/24 dev rail1
      ip -n n$n address add 10.$((n + 1)).0.1/24 dev apart
      for name in lo rail0 rail1 apart; do ip -n n$n link set $name up; done
    done
    until [ $({ ip -n n0 link; ip -n n1 link; } | grep -c 'state UP') = 6 ]; do sleep 0.1; done
    sent() { ip netns exec $1 cat /sys/class/net/$2/statistics/tx_bytes; }
    )sh" + script);
}

// The whole MiB that the first host sends on each rail, in two calls of 8 MiB.
std::string load_on_rails(const std::string& flags, const std::string& operation = "pingpong") {
  const Outcome outcome = on_two_hosts(fmt::format(
      "collsim emu {} --netns n --interface rail0,rail1 --size 8M --warmup 0 --repeats 1 {} "
      ">&2 && echo $(($(sent n0 rail0) >> 20)) $(($(sent n0 rail1) >> 20))",
      operation, flags));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return std::string(trim(outcome.out));
}

TEST_F(Isolated, EmuLoadsTheRailsThatSimWould) {
  EXPECT_EQ(load_on_rails("--ranks 2 --algorithm direct"), "16 0");
  EXPECT_EQ(load_on_rails("--ranks 2 --algorithm striped"), "8 8");
  EXPECT_EQ(load_on_rails("--ranks 2 --algorithm direct --set nic.stripes=2"), "8 8");
  EXPECT_EQ(load_on_rails("--ranks 4 --ranks-per-node 2 --algorithm direct"), "16 16");
  // The root sends 2 MiB to each rank of the other host, whichever rail is nearest to that rank.
  EXPECT_EQ(load_on_rails("--ranks 4 --ranks-per-node 2 --algorithm linear", "scatter"), "8 0");
}

const std::string on_both_rails =
    " --netns n --ranks 4 --ranks-per-node 2 --interface rail0,rail1 --size 4,140004 --warmup 0 "
    "--repeats 1";

TEST_F(Isolated, EmuRunsEveryAlgorithmOnRailsAndSharedMemory) {
  const Outcome outcome = on_two_hosts("collsim emu all --algorithm all" + on_both_rails);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      outcome.out,
      says({"2 nodes, 4 ranks",
            "# Adapters: rail0 (local rank 0), rail1 (local rank 1); shm within a node\n"}));
  EXPECT_THAT(outcome.err, says({"cannot cross from one rail to another"}));
}

TEST_F(Isolated, CompareWarnsOfOtherRailsAndStripes) {
  const Outcome outcome = on_two_hosts(
      "collsim emu pingpong --netns n --ranks 2 --interface rail0,rail1 --set nic.stripes=3 --size "
      "1M --repeats 1 --format csv >/run/log.csv && "
      "collsim compare --system hdr-cpu /run/log.csv");
  EXPECT_THAT(outcome.err,
              says({"nic.stripes is 3, but the job has only 2 rails",
                    "with 2 rails, but hdr-cpu has 1", "with 2 stripes, but hdr-cpu has 1"}));
}

TEST_F(Isolated, EmuRefusesAdaptersOnSeparateSubnets) {
  for (const char* flags :
       {"--interface rail0,apart", "--interface apart --provider 'tcp;ofi_rxm'"}) {
    const Outcome outcome =
        on_two_hosts(fmt::format("collsim emu allreduce --netns n --ranks 2 {}", flags));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, says({"apart (10.1.0.1) of rank 0 on node 0", "does not reach",
                                   "apart (10.2.0.1) of rank 1 on node 1"}));
    EXPECT_THAT(outcome.err, testing::Not(says({"rail0"})));
  }
  EXPECT_THAT(on_two_hosts("collsim emu barrier --netns n --ranks 2 --interface lo").err,
              says({"lo (127.0.0.1) of rank", "does not reach"}));
}

TEST_F(Isolated, MeasureWritesAFolderThatValidateFitsElsewhere) {
  const TempDir folder;
  const std::string measure =
      "collsim measure -o here --netns n --ranks 4 --ranks-per-node 2 --interface rail0,rail1 "
      "--set fabric.hosts_per_leaf=7";
  const std::string enter = "cd " + folder.path().string() + "\n";
  const Outcome measured = on_two_hosts(enter + measure);
  ASSERT_EQ(measured.status, 0) << measured.err;
  const std::string rows = read_file(folder.path() / "here/measurements.csv");
  EXPECT_THAT(rows,
              says({"pingpong,,direct,2,2,host,queued,8,", "pingpong,,direct,1,2,host,queued,8,",
                    "pingpong,,striped,2,2,", "allreduce,,rabenseifner,2,4,"}));

  const Outcome again = on_two_hosts(enter + measure);
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, says({"already holds measurements"}));
  EXPECT_EQ(read_file(folder.path() / "here/measurements.csv"), rows);

  const Outcome validated = shell(enter + "mv here there && collsim validate there --budget 20000");
  ASSERT_EQ(validated.status, 0) << validated.err;
  EXPECT_THAT(read_file(folder.path() / "there/base.yaml"),
              says({"node.nics: 2", "hosts_per_leaf: 7"}));
  EXPECT_THAT(read_file(folder.path() / "there/fitted.yaml"),
              says({"extends: ./base.yaml", "# fitted:"}));
  EXPECT_THAT(read_file(folder.path() / "there/report.html"),
              says({"predicted_us", "rabenseifner"}));
  EXPECT_THAT(validated.out, testing::Not(says({"Verdict"})));
  EXPECT_THAT(shell(enter + "collsim validate here").err, says({"has no measurements.csv"}));
}

TEST(Measure, KeepsOnlyTheJobsAdaptersInTheNode) {
  const std::string xml =
      with_only_adapters(read_file(fixture("two-socket.xml")), {"0000:04:00.0", "mlx5_2", ""});
  EXPECT_THAT(xml, says({"mlx5_0", "mlx5_2", "nvml0", "nvml1"}));
  EXPECT_THAT(xml, testing::Not(says({"mlx5_1"})));
}

}  // namespace
}  // namespace collsim::test
