// Each key, changed where it should matter, moves a result the way that its meaning implies.
#include <set>

#include "models/machine/compute_params.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

struct Scenario {
  // Tried one at a time. Each starts with what it must do: + for a longer time, - for a shorter, <
  // for less connection memory, and ! for an algorithm that can no longer run.
  std::string changes;
  std::string keys{};
  std::string algorithm = "pingpong/direct";
  Bytes size = 1 << 20;
  int nodes = 2;  // 0 for the system's
  int ranks_per_node = 1;
  std::string system = "edr-cpu";
  bool is_cold = false;
  Bytes block = 0;
  LibraryTraits library_traits{};
  Timing timing = Timing::slowest;
};

std::vector<Scenario> of_the_fabric() {
  const std::string tree = "fabric.hosts_per_leaf=4 fabric.uplinks_per_leaf=2 ";
  const std::string pods = tree + "fabric.levels=3 ";
  const auto under_load = [](const std::string& changes, const std::string& keys, int nodes = 24) {
    return Scenario{changes, keys, "alltoall/pairwise", 1 << 22, nodes};
  };
  return {
      {.changes = "+nodes=4", .algorithm = "barrier/dissemination", .nodes = 0},
      {"+fabric.link.bandwidth=FDR +fabric.link.latency=1us +fabric.switch_latency=1us"},
      under_load("-fabric.topology=star -fabric.hosts_per_leaf=2 +fabric.uplinks_per_leaf=1 "
                 "+fabric.routing=ecmp "
                 "+faults.failed=spine0 +faults.slowed=spine0=50% +background.load=50%",
                 tree),
      {"+fabric.levels=3", tree + "fabric.leaves_per_pod=2", "barrier/dissemination", 0, 24},
      under_load("-fabric.rail_optimized=true", tree + "node.nics=2 nic.stripes=2"),
      under_load("-fabric.leaves_per_pod=6 -fabric.uplinks_per_spine=2",
                 pods + "fabric.leaves_per_pod=2 fabric.uplinks_per_spine=1"),
      // With fewer switches, the one that fails takes more cables with it.
      under_load("+fabric.spines=2",
                 "fabric.hosts_per_leaf=4 fabric.uplinks_per_leaf=4 faults.failed=spine0"),
      under_load("+fabric.cores=2", pods + "faults.failed=core0"),
      under_load("-fabric.switches_per_group=12 -fabric.global_links=4",
                 "fabric.topology=dragonfly fabric.hosts_per_leaf=2 "
                 "fabric.switches_per_group=4 fabric.global_links=1"),
      under_load("+fabric.dimensions=24 +fabric.hosts_per_switch=6", "fabric.topology=torus"),
      under_load("+fabric.adaptive_efficiency=50%", tree + "fabric.routing=adaptive"),
      under_load("+fabric.import=" + fixture("graph.yaml"), "", 8),
      // Opposite the root, a route may not go down and then up, so it goes round the ring.
      under_load(
          "+fabric.roots=ring.4",
          "fabric.routing=updown fabric.roots=ring.1 fabric.import=" + fixture("ring.slurm.conf"),
          3),
      {"+fabric.technology=roce"},
      under_load("+fabric.radix=8 +fabric.taper=5", "", 36),
      under_load("+fabric.congestion=lossless", tree + "fabric.routing=ecmp"),
      under_load("+fabric.groups=5",
                 "fabric.topology=dragonfly fabric.hosts_per_leaf=3 fabric.switches_per_group=4 "
                 "fabric.global_links=1"),
      under_load("-nic.roce.queue_pairs=16", tree + "fabric.technology=roce"),
      under_load("+faults.recovery=2ms", tree + "faults.failed=spine0@20us"),
      under_load("-background.nodes=8", tree + "background.load=50%"),
      {"+faults.slow_ranks=1=50% +faults.late_ranks=0=1us +noise.duration=990us +noise.jitter=1us"},
      {"+noise.period=11us", "noise.duration=10us"}};
}

std::vector<Scenario> of_the_node() {
  const auto on = [](const std::string& system, const std::string& changes, const std::string& keys,
                     int nodes, int ranks, Bytes size = 1 << 24) {
    return Scenario{changes, keys, "sendrecv/direct", size, nodes, ranks, system};
  };
  const std::string file = "node.import=" + fixture("two-socket.xml");
  const std::string staged = "node.gpudirect=false";
  return {
      {"+node.gpus=1 +node.pcie.bandwidth=8GB/s +node.pcie.efficiency=50% +node.pcie.latency=1us "
       "+node.memory_bandwidth=5GB/s +" +
       file},
      {"+node.down_ports=skip", file, "pingpong/direct", 1 << 20, 2, 4},
      {"-node.nics=2", "", "bisection/direct", 1 << 24, 2, 2},
      on("edr-cpu",
         "-node.sockets=1 +node.socket_link.bandwidth=1GB/s +node.socket_link.latency=1us "
         "+host.copy_bandwidth=5GB/s "
         "+host.shared_memory.overhead=1us +host.shared_memory.bandwidth=1GB/s "
         "+host.shared_memory.latency=1us +host.shared_memory.eager_limit=1GiB",
         "", 1, 2),
      {"+host.reduce_bandwidth=1GB/s +host.uncached_bandwidth=1GB/s -host.cache_size=unlimited", "",
       "allreduce/ring", 1 << 24, 1, 16},
      on("dgx-h100",
         "+" + staged +
             " +node.rank_adapters=7 +node.pcie.switches=0 -gpu.launch_latency=1us "
             "+gpu.message_overhead=1us -gpu.sync_latency=1us "
             "-gpu.proxy_latency=1us +gpu.memory_bandwidth=10GB/s -node.nvlink.domain=2 "
             "+gpu.connection_bandwidth=1GB/s +node.gpudirect_bandwidth=1GB/s",
         "", 2, 1),
      {"+gpu.eager_limit=0B", "faults.late_ranks=1=1ms", "bcast/binomial", 1 << 20, 2, 1,
       "dgx-h100"},
      {"+gpu.channel.bandwidth=1GB/s +gpu.channel.ll_latency=1us "
       "+gpu.channel.ll_remote_bandwidth=1GB/s",
       "", "bcast/channel_ring:protocol=ll", 1 << 20, 2, 1, "dgx-h100"},
      {"+gpu.channel.ll_bandwidth=1GB/s", "", "bcast/channel_ring:protocol=ll", 1 << 20, 1, 2,
       "dgx-h100"},
      {.changes = "-gpu.queued_launch_latency=1us", .system = "dgx-h100", .timing = Timing::queued},
      {.changes = "-node.gpudirect_latency=1us",
       .system = "dgx-h100",
       .library_traits = {.is_mpi = true}},
      {.changes = "-gpu.memcpy.latency=1us +gpu.memcpy.pageable_bandwidth=1GB/s",
       .algorithm = "allreduce/ring",
       .system = "dgx-h100",
       .library_traits = {.is_mpi = true, .through_host = true}},
      {"-node.spread_ranks=true", "node.nics=4", "bisection/direct", 1 << 24, 2, 2, "dgx-a100"},
      {"+gpu.channel.ll128_latency=5us -gpu.channel.setup=1us -gpu.flush_latency=1us", "",
       "bcast/channel_ring:protocol=ll128", 1 << 20, 2, 1, "dgx-h100"},
      {"+node.nvlink.pxn=false",
       "fabric.hosts_per_leaf=2 fabric.uplinks_per_leaf=1 fabric.switch_latency=50us",
       "alltoall/channel_sendrecv", 1 << 20, 2, 8, "dgx-h100"},
      {"-node.nvlink.to_socket.pxn=true",
       "node.nvlink.domain=1 fabric.hosts_per_leaf=2 fabric.uplinks_per_leaf=1 "
       "fabric.switch_latency=50us",
       "alltoall/channel_sendrecv", 1 << 20, 2, 4, "gb200-nvl72"},
      {"+nic.gpu_stripes=1 +nic.efa.min_stripe=1MiB -gpu.plugin.eager_limit=unlimited "
       "+gpu.plugin.rendezvous_latency=9us +gpu.plugin.message_overhead=9us "
       "+gpu.plugin.inline_limit=1MiB",
       "gpu.plugin.eager_limit=8KiB", "bcast/channel_ring", 1 << 20, 2, 1, "aws-p5"},
      {"+gpu.channel.copy_latency=5us", "", "allreduce/channel_nvls", 1 << 20, 1, 8, "dgx-h100"},
      {.changes = "+gpu.per_thread=8",
       .algorithm = "allreduce/channel_ring:protocol=ll",
       .size = 32,
       .nodes = 1,
       .ranks_per_node = 8,
       .system = "dgx-h100",
       .timing = Timing::queued},
      // Reads through a root complex are slower than staging.
      on("dgx-h100", "+node.gpudirect_distance=sys", "node.rank_adapters=7", 2, 1),
      on("dgx-h100", "+node.pcie.root.read_bandwidth=1GB/s +node.pcie.root.write_bandwidth=1GB/s",
         "node.rank_adapters=7 node.gpudirect_distance=sys", 2, 1),
      on("dgx-h100",
         "+gpu.staging_latency=5us -gpu.staging_chunk=64KiB -node.nvlink.to_socket.enabled=true",
         staged, 2, 1),
      on("dgx-h100",
         "+gpu.gdrcopy.limit=0B -gpu.gdrcopy.read_latency=0 -gpu.gdrcopy.read_bandwidth=1GB/s "
         "-gpu.gdrcopy.write_latency=0 "
         "+gpu.gdrcopy.write_bandwidth=1GB/s",
         staged, 2, 1, 256),
      on("dgx-h100",
         "+node.nvlink.topology=mesh -node.nvlink.bandwidth=1TB/s +node.nvlink.efficiency=50% "
         "+node.nvlink.latency=1us -gpu.tail=0B",
         "", 1, 8),
      on("dgx-h100", "+node.peer_distance=sys", "node.nvlink.topology=none", 1, 8),
      on("dgx-1v", "+node.nvlink.pairs=0-1 +node.nvlink.relay=false", "", 1, 8),
      on("gb200-nvl72", "+node.nvlink.to_socket.bandwidth=10GB/s", "node.nvlink.domain=1", 2, 1),
      // Ranks that no longer fit on the card take an adapter each.
      {"-node.ranks_per_gpu=1", "node.nics=2", "pingpong/direct", 1 << 20, 2, 2, "xeon-phi"}};
}

std::vector<Scenario> of_the_adapters() {
  const auto cold = [](const std::string& changes, const std::string& keys, Bytes block = 0) {
    return Scenario{.changes = changes, .keys = keys, .is_cold = true, .block = block};
  };
  const auto among_many = [](const std::string& changes, const std::string& keys) {
    return Scenario{changes, keys, "alltoall/pairwise", 4096, 8, 2};
  };
  return {
      {"+nic.transport=ud +nic.latency=1us +nic.message_rate=1M/s +nic.mtu=1KiB +nic.header=100B "
       "-nic.inline_limit=1MiB +nic.fetch_latency=1us "
       "-nic.rendezvous=instant -nic.store_and_forward=false "
       "+nic.read_bandwidth=1GB/s <nic.queue_pair.memory=1KiB "
       "<nic.address_memory=1B +nic.registration.lookup=1us +nic.registration.cache=0B "
       "+host.send_overhead=1us +host.recv_overhead=1us -host.rendezvous_overhead=0"},
      // Messages that share a link end together, and then queue for the receiver's core.
      {"+nic.in_order=false", "", "bandwidth/direct"},
      {"-nic.eager_limit=16KiB", "", "pingpong/direct", 16 << 10},
      {"-nic.stripes=2", "node.nics=2"},
      {"-nic.fragment=64KiB", "nic.eager_limit=1MiB host.recv_overhead=1us"},
      among_many("+nic.context_cache.entries=8", ""),
      among_many("+nic.context_cache.miss_time=1us +nic.context_cache.miss_latency=2us",
                 "nic.context_cache.entries=8"),
      {"+nic.xrc.header=100B", "nic.transport=xrc"},
      {"+nic.ud.header=4000B +nic.ud.packet_overhead=1us +nic.ud.window=4 +nic.ud.ack_interval=1",
       "nic.transport=ud"},
      among_many(
          "+nic.dc.header=1000B +nic.dc.latency=1us -nic.dc.initiators=32 +nic.dc.reconnect=5us",
          "nic.transport=dc nic.dc.initiators=2"),
      among_many("<nic.hybrid.cap=2", "nic.transport=hybrid"),
      among_many("+nic.auto.rc_limit=8", "nic.transport=auto"),
      cold("+nic.hybrid.threshold=1", "nic.transport=hybrid"),
      cold("-nic.queue_pair.setup=1us +nic.registration.mode=odp -nic.registration.latency=1us "
           "+nic.registration.bandwidth=1GB/s",
           ""),
      cold("-nic.odp.fault=1us +nic.odp.bandwidth=1GB/s -nic.odp.retry=1us",
           "nic.registration.mode=odp"),
      cold("-nic.strided=umr +host.pack.bandwidth=1GB/s +host.pack.block_time=1us", "", 128),
      cold("-nic.umr.setup=1us +nic.umr.block_time=1us", "nic.strided=umr", 128)};
}

std::vector<Scenario> of_the_offloads() {
  return {{"!fabric.sharp.enabled=false +fabric.sharp.latency=1us -fabric.sharp.payload=1KiB "
           "-fabric.sharp.outstanding=8 -fabric.sharp.streams=1",
           "", "allreduce/sharp"},
          {"+fabric.sharp.groups=1", "", "allreduce/sharp:senders=all", 4096, 2, 2},
          {"+fabric.sharp.stream_from=1GiB +fabric.sharp.efficiency=50%", "fabric.sharp.streams=1",
           "allreduce/sharp"},
          {"!fabric.multicast.enabled=false +fabric.multicast.header=1000B", "", "bcast/multicast"},
          {"!nic.core_direct.enabled=false +nic.core_direct.step=1us", "", "barrier/core_direct"},
          {"!node.nvlink.nvls.enabled=false +node.nvlink.nvls.efficiency=50% "
           "-node.nvlink.nvls.chunk=0B",
           "", "allreduce/nvls", 1 << 24, 1, 8, "dgx-h100"}};
}

std::vector<Scenario> of_mpi() {
  const LibraryTraits blocking{.is_mpi = true, .sends_block = true};
  return {{.changes = "+library.mpi.barrier_skew=100us +library.mpi.copy_overhead=1us "
                      "-library.mpi.fresh_from=unlimited +library.mpi.fresh_bandwidth=1GB/s",
           .keys = "library.mpi.fresh_from=1KiB",
           .algorithm = "allgather/bruck",
           .nodes = 4,
           .library_traits = blocking},
          {.changes = "-library.openmpi.exchange_in_turn=false",
           .algorithm = "allgather/ring",
           .library_traits = blocking},
          {.changes = "+library.openmpi.blocking_rendezvous=0B",
           .size = 16 << 10,
           .library_traits = blocking}};
}

// The time and the memory; nothing if the algorithm cannot run.
std::optional<std::pair<double, Bytes>> result_of(const Scenario& scenario,
                                                  std::string_view change) {
  const std::string text = fmt::format("{} {}", scenario.keys, change);
  const Names words = words_of(text);
  const Words keys(words.begin(), words.end());
  const int nodes = scenario.nodes != 0
                        ? scenario.nodes
                        : Cluster(load_system(scenario.system, keys)).default_nodes();
  const Rig rig(scenario.system, keys, {nodes, scenario.ranks_per_node});
  const Names names = split(scenario.algorithm, '/');
  const auto operation =
      static_cast<Operation>(parse_name(names[0], operation_names(), "an operation"));
  sim::Point point = rig.point(builtin(operation, std::string(names[1])), scenario.size);
  if (point.variant.algorithm->needs == Offload::nvls) {
    point.job.datatype = Datatype::f16;
    point.job.count /= 2;
  }
  if (!point.variant.refusal(point.job).empty()) return std::nullopt;
  point.is_cold = scenario.is_cold;
  point.stride_block = scenario.block;
  point.library_traits = scenario.library_traits;
  point.timing = scenario.timing;
  const sim::Prediction prediction = predict(point);
  return std::pair(prediction.seconds, prediction.usage.connection_bytes);
}

// As in Scenario::changes, or = or ? where it did not move that way.
char direction_of(std::pair<double, Bytes> before, std::optional<std::pair<double, Bytes>> after,
                  bool of_memory) {
  if (!after) return '!';
  if (of_memory) return after->second < before.second ? '<' : '?';
  if (after->first == before.first) return '=';
  return after->first > before.first ? '+' : '-';
}

TEST(Parameters, EachMovesAResultTheRightWay) {
  std::set<std::string, std::less<>> tried;
  for (const auto& group :
       {of_the_fabric(), of_the_node(), of_the_adapters(), of_the_offloads(), of_mpi()}) {
    for (const Scenario& scenario : group) {
      const auto before = result_of(scenario, "").value_or(std::pair(0.0, Bytes{0}));
      ASSERT_GT(before.first, 0) << scenario.changes;
      for (const std::string_view change : words_of(scenario.changes)) {
        EXPECT_EQ(direction_of(before, result_of(scenario, change.substr(1)), change[0] == '<'),
                  change[0])
            << change;
        tried.emplace(split(change.substr(1), '=').front());
      }
    }
  }
  // The keys by which a library chooses, those of computation and ranges are tried through the
  // commands that read them.
  for (const AnyParam& param : all_params())
    EXPECT_TRUE(tried.contains(key_of(param)) || is_within(key_of(param), "library") ||
                is_within(key_of(param), "range") ||
                std::ranges::count(param::of_computation, param) > 0)
        << key_of(param) << " has no scenario";
}

TEST(Parameters, EachFigureSaysWhereItComesFrom) {
  const auto expect_origin = []<class T>(const Param<T>* param) {
    const bool is_figure = std::is_same_v<T, Time> || std::is_same_v<T, Bandwidth> ||
                           std::is_same_v<T, Bytes> || std::is_same_v<T, Fraction> ||
                           std::is_same_v<T, Frequency>;
    // One that is 0 is a disturbance, switched off.
    if (!is_figure || param->default_value.starts_with("0u") ||
        param->default_value.starts_with("0n") || param->default_value == "0%")
      return;
    EXPECT_THAT(std::string(param->origin),
                testing::ContainsRegex("^(Measured|Datasheet|Estimate)"))
        << param->key;
    for (const Preset& preset : presets()) {
      const System system = load_system(std::string(preset.name));
      if (const System::Entry* entry = system.find(param->key);
          entry != nullptr && preset.name != "ideal") {
        EXPECT_NE(entry->origin, "") << entry->source;
      }
    }
  };
  for (const AnyParam& param : all_params()) std::visit(expect_origin, param);
}

}  // namespace
}  // namespace collsim::test
