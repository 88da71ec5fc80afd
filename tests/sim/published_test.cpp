// The presets against measurements that others have published. docs/validation.md has the sources.
#include "models/base/hash.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

using Curve = std::array<double, 11>;

double median_error(const Rig& rig, Operation operation, const Curve& measured) {
  constexpr std::array<Bytes, 11> sizes{8,      64,     256,    1024,    4096,   8192,
                                        16'384, 32'768, 65'536, 1 << 20, 4 << 20};
  Curve errors{};
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    const double time = rig.microseconds(operation, "direct", sizes.at(at));
    errors.at(at) = std::abs(
        (operation == Operation::pingpong ? time : static_cast<double>(sizes.at(at)) / time) /
            measured.at(at) -
        1);
  }
  std::ranges::sort(errors);
  return errors[sizes.size() / 2];
}

// In us and MB/s.
TEST(Published, LatencyAndBandwidthCurves) {
  const Rig edr("edr-cpu", {}, {2, 1});
  EXPECT_LT(median_error(edr, Operation::pingpong,
                         {1.02, 1.15, 1.69, 2.04, 3.17, 4.43, 6.09, 8.01, 11.25, 91.9, 351.2}),
            0.1);
  EXPECT_LT(median_error(edr, Operation::bandwidth,
                         {60, 464, 1345, 3644, 9661, 10929, 11481, 11685, 11925, 12172, 12165}),
            0.1);
  const Rig hdr100("hdr-cpu", {"fabric.link.bandwidth=HDR100"}, {2, 1});
  EXPECT_LT(median_error(hdr100, Operation::pingpong,
                         {0.97, 1.08, 1.35, 1.60, 3.03, 4.26, 5.89, 8.21, 11.29, 91.7, 346.8}),
            0.1);
  EXPECT_LT(median_error(hdr100, Operation::bandwidth,
                         {52, 390, 1417, 4615, 8932, 10434, 11197, 11047, 12058, 12317, 12317}),
            0.1);
}

// Rank 0 keeps `Window` reads in flight, from one rank or from each in turn.
template <int Reads, std::size_t Window, bool Moves>
Task read_remotely(Comm comm, Call call) {
  if (comm.rank() != 0) {
    co_await comm.expose(call.input, 0);
    co_return;
  }
  std::vector<Remote> sources(static_cast<std::size_t>(comm.size() - 1));
  for (int peer = 1; Remote & source : sources) co_await comm.attach(source, peer++);
  std::vector<Request> window(Window);
  for (std::size_t read = 0; read < Reads + Window; ++read) {
    co_await window[read % Window];
    if (std::cmp_less(read, Reads))
      window[read % Window] =
          comm.get(sources[Moves ? read % sources.size() : 0], into(call.output));
  }
}

// By Little's law, from the time that 800 more reads take.
template <std::size_t Window, bool Moves>
double read_latency() {
  const Rig rig("edr-cpu", {"nic.transport=dc", "nic.dc.initiators=1"}, {9, 1});
  return (rig.run(read_remotely<1600, Window, Moves>, 32).seconds -
          rig.run(read_remotely<800, Window, Moves>, 32).seconds) *
         1e6 / 800 * Window;
}

TEST(Published, DcReadsFromTheSameTargetAndFromNewOnes) {
  for (const auto& [predicted, measured] :
       {std::pair(read_latency<1, false>(), 1.9), std::pair(read_latency<1, true>(), 2.9),
        std::pair(read_latency<16, false>(), 4.0), std::pair(read_latency<16, true>(), 26.0)}) {
    EXPECT_NEAR(predicted, measured, 0.25 * measured);
    RecordProperty(fmt::format("measured {}", measured), std::to_string(predicted));
  }
}

constexpr std::uint64_t scattered_messages = 40'000;

Task read_at_random(Comm comm, Call call) {
  const auto peers = static_cast<std::uint64_t>(comm.size() - 1);
  if (comm.rank() != 0) {
    co_await comm.expose(call.input, 0);
    co_return;
  }
  std::vector<Remote> targets(peers);
  for (int peer = 1; Remote & target : targets) co_await comm.attach(target, peer++);
  std::vector<Request> reads;
  reads.reserve(scattered_messages);
  for (std::uint64_t count = 0; count < scattered_messages; ++count)
    reads.push_back(comm.get(targets[hash_mix(1, count) % peers], into(call.output)));
  for (Request& read : reads) co_await read;
}

// That adapter's rate with no misses is given. One core stands in for FaSST's many, so it is free.
TEST(Published, MessageRateFallsAsContextsOutgrowTheCache) {
  const auto run = [](int contexts) {
    const Words adapter{"nic.message_rate=94.6M/s", "host.send_overhead=0", "host.recv_overhead=0",
                        "nic.registration.lookup=0"};
    return Rig("edr-cpu", adapter, {contexts + 1, 1}).run(read_at_random, 32);
  };
  const sim::Prediction few = run(140);
  const sim::Prediction many = run(2240);
  EXPECT_EQ(few.usage.cache_misses, 0U);
  EXPECT_NEAR(scattered_messages / few.seconds, 94.6e6, 9.46e6);
  EXPECT_NEAR(static_cast<double>(many.usage.cache_misses) / (scattered_messages + 2240), 0.54,
              0.054);
  EXPECT_NEAR(scattered_messages / many.seconds, 20.1e6, 2.01e6);
  RecordProperty("rates", fmt::format("{} {} {}", scattered_messages / few.seconds,
                                      scattered_messages / many.seconds, many.usage.cache_misses));
}

TEST(Published, EffectiveBisectionOfStaticRoutes) {
  const Words tree{"fabric.topology=fat_tree", "fabric.hosts_per_leaf=18",
                   "fabric.uplinks_per_leaf=18", "fabric.link.latency=0"};
  const auto share = [&](const std::string& routing, Operation operation, std::uint64_t seed) {
    const Rig rig("ideal", tree + Words{"fabric.routing=" + routing}, {648, 1, true, seed});
    return predict(rig.point(builtin(operation, "direct"), 12'500)).mean_receive_rate / 1e6;
  };
  // The figures take a flow's rate to be 1 / the load on its busiest link.
  for (const auto& [operation, expected] :
       {std::pair(Operation::bandwidth, 0.81), std::pair(Operation::bisection, 0.66)}) {
    double mean = 0;
    for (const std::uint64_t seed : {1U, 2U, 3U, 4U}) mean += share("dmodk", operation, seed) / 4;
    EXPECT_NEAR(mean, expected, 0.03);
    RecordProperty(std::to_string(expected), std::to_string(mean));
  }
  EXPECT_NEAR(share("adaptive", Operation::bisection, 1), 1, 1e-6);
}

// The study's host algorithms are not known here. These are the two of ours that match their times.
TEST(Published, SharpOn128Hosts) {
  const Rig rig("edr-cpu", {}, {128, 1});
  for (const auto& [size, algorithm, on_hosts, in_switches] :
       {std::tuple(8U, "recursive_multiplying", 6.01, 2.83),
        std::tuple(4096U, "reduce_bcast", 46.93, 14.48)}) {
    const double sharp = rig.microseconds(Operation::allreduce, "sharp", size);
    const double gain = on_hosts / in_switches;
    EXPECT_NEAR(sharp, in_switches, 0.25 * in_switches);
    EXPECT_NEAR(rig.microseconds(Operation::allreduce, algorithm, size) / sharp, gain, 0.25 * gain);
  }
}

TEST(Published, NvlsBusBandwidthGrowsWithTheGpus) {
  constexpr Bytes size = Bytes{8} << 30;
  for (const auto& [gpus, measured] :
       std::map<int, double>{{5, 414}, {6, 436}, {7, 460}, {8, 473}}) {
    const double time = Rig("dgx-h100", {}, {1, gpus})
                            .microseconds(Operation::allreduce, "channel_nvls:channels=16", size);
    EXPECT_NEAR(size / time / 1e3 * 2 * (gpus - 1) / gpus, measured, 0.03 * measured);
  }
}

}  // namespace
}  // namespace collsim::test
