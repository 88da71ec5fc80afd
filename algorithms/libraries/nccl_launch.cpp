#include "algorithms/libraries/nccl_launch.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/patterns/channels.hpp"
#include "algorithms/patterns/send_recv_schedule.hpp"

namespace collsim::profiles {
namespace {

constexpr std::uint64_t kibibyte = 1024;

std::uint64_t rounded_up(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit;
}

std::string_view protocol_name(Protocol protocol) {
  return protocol_names().at(static_cast<std::size_t>(protocol));
}

}  // namespace

// Data is dealt out in cells that each make 16 KiB of traffic, so the last channels may get none.
int NcclLaunch::channels_with_work(int channels, Protocol protocol) const {
  const auto blocks =
      static_cast<std::uint64_t>(traits_of(job_.operation).blocked ? graph_.ranks : 1);
  const std::uint64_t traffic_per_byte = blocks * (job_.operation == Operation::allreduce ? 2 : 1) *
                                         (protocol == Protocol::ll ? 4 : 1);
  const std::uint64_t cell = 16 * rounded_up(kibibyte, traffic_per_byte);
  const std::uint64_t cells = std::max<std::uint64_t>(rounded_up(job_.bytes() / blocks, cell), 1);
  const std::uint64_t usable =
      std::clamp<std::uint64_t>(job_.bytes() / blocks * traffic_per_byte / (16 * kibibyte), 1,
                                static_cast<std::uint64_t>(channels));
  return static_cast<int>(rounded_up(cells, rounded_up(cells, usable)));
}

NcclLaunch::Plan NcclLaunch::ring_or_tree_plan(NcclAlgorithm algorithm, Protocol protocol) const {
  // Channels are dropped until each has this much to do.
  std::uint64_t worth = protocol == Protocol::simple ? 32 * kibibyte : 5 * kibibyte;
  if (protocol == Protocol::ll)
    worth = 4 * kibibyte *
            static_cast<std::uint64_t>(algorithm == NcclAlgorithm::ring ? graph_.ranks : 1);
  const auto channels = static_cast<int>(std::clamp<std::uint64_t>(
      job_.bytes() / worth, 1, static_cast<std::uint64_t>(graph_.channels)));
  const std::array<std::uint64_t, 3> payload_of_slot{nccl_.buffer_size / fifo_slots, 32 * kibibyte,
                                                     576'000};
  // A reduction needs the FIFO for its partial sums, unless the output can hold them.
  const bool needs_fifo =
      job_.operation == Operation::allreduce ? job_.in_place : traits_of(job_.operation).reduces;
  return {channels_with_work(channels, protocol),
          payload_of_slot.at(static_cast<std::size_t>(protocol)),
          is_registered() && protocol == Protocol::simple && !needs_fifo};
}

NcclLaunch::Plan NcclLaunch::nvls_plan(NcclAlgorithm algorithm) const {
  const bool is_tree = algorithm == NcclAlgorithm::nvls_tree;
  Plan plan{channels_with_work(graph_.nvls_channels, Protocol::simple), 128 * kibibyte,
            is_registered()};
  if (is_tree && graph_.nodes >= 4) plan.chunk = 64 * kibibyte;
  if (is_tree && nccl_.nvls_tree_chunk != 0) plan.chunk = nccl_.nvls_tree_chunk;
  if (!is_tree && graph_.nodes > 1 &&
      nccl_estimate(nccl_, graph_, job_, algorithm, Protocol::simple).bandwidth < 150)
    plan.chunk = 32 * kibibyte;
  const auto shrink = [&](std::uint64_t loops, std::uint64_t chunk) {
    if (share_of(plan.channels) < loops * static_cast<std::uint64_t>(graph_.heads) * plan.chunk)
      plan.chunk = std::min(plan.chunk, chunk);
  };
  if (is_tree) {
    shrink(32, 256 * kibibyte);
    shrink(16, 128 * kibibyte);
  }
  shrink(is_tree ? 4 : 64, 64 * kibibyte);
  shrink(is_tree ? 1 : 8, 32 * kibibyte);
  if (!is_tree) shrink(2, 16 * kibibyte);
  if (!plan.is_registered) return plan;

  // With no copies to make, fewer blocks keep as much data in flight.
  const bool is_blackwell = nccl_.generation == NcclSettings::Generation::blackwell;
  int blocks_of_all_heads = job_.operation == Operation::reduce_scatter ? 40 : 32;
  if (is_blackwell) blocks_of_all_heads = job_.operation == Operation::allreduce ? 64 : 48;
  if (graph_.nodes > 1) blocks_of_all_heads = is_blackwell ? 56 : 48;
  const int fewer = std::min(
      plan.channels, nccl_.ctas.apply((blocks_of_all_heads + graph_.heads - 1) / graph_.heads));
  plan.chunk *= static_cast<std::uint64_t>(std::exchange(plan.channels, fewer) / fewer);
  return plan;
}

std::uint64_t NcclLaunch::ll128_tree_chunk(const Plan& plan) const {
  const auto levels = static_cast<double>(std::bit_width(static_cast<unsigned>(graph_.nodes)));
  const double depth = (levels + 0.1 * graph_.gpus) / graph_.gpus;
  std::uint64_t chunk = plan.chunk;
  const auto has_fewer_than = [&](double times) {
    return static_cast<double>(share_of(plan.channels)) <
           times * depth * static_cast<double>(chunk);
  };
  while (chunk > 128 * kibibyte && has_fewer_than(64)) chunk /= 2;
  while (chunk > 32 * kibibyte && has_fewer_than(16)) chunk /= 2;
  return chunk;
}

std::string NcclLaunch::variant(NcclAlgorithm algorithm, Protocol protocol,
                                const Plan& plan) const {
  const auto on_channels = [&](std::string_view name, std::uint64_t chunk,
                               bool names_rings = false) {
    return fmt::format(
        "{}:channels={},chunk={},protocol={},registered={:d}{}", name, plan.channels, chunk,
        protocol_name(protocol), plan.is_registered,
        names_rings && graph_.nodes > 1 ? fmt::format(",rings={}", graph_.rings) : "");
  };
  switch (algorithm) {
    case NcclAlgorithm::tree:
      return on_channels("double_binary_tree",
                         protocol == Protocol::ll128 ? ll128_tree_chunk(plan) : plan.chunk,
                         plan.channels > 1 && graph_.rings != (plan.channels + 1) / 2);
    case NcclAlgorithm::ring: {
      const bool repeats_rings =
          plan.channels > graph_.rings && graph_.rings % graph_.adapters != 0;
      if (traits_of(job_.operation).rooted)
        return on_channels("channel_ring", plan.chunk, repeats_rings);
      if (protocol == Protocol::simple)
        return on_channels("channel_ring", 4 * plan.chunk, repeats_rings);
      return on_channels("channel_ring", plan.chunk, repeats_rings) + ",slices=1";
    }
    case NcclAlgorithm::collnet_direct:
      return on_channels("collnet_direct", plan.chunk);
    case NcclAlgorithm::collnet_chain:
      return on_channels("collnet_chain", plan.chunk);
    case NcclAlgorithm::nvls:
      return on_channels("channel_nvls", plan.chunk);
    case NcclAlgorithm::nvls_tree:
      return on_channels("nvls_tree", plan.chunk);
    default: {
      const std::uint64_t fewest_chunks = job_.operation == Operation::allgather ? 32 : 16;
      std::uint64_t chunk = plan.chunk;
      while (chunk > 64 * kibibyte && share_of(plan.channels) < fewest_chunks * chunk) chunk /= 2;
      // A step fills every slot of every channel.
      return fmt::format("pat:chunk={}",
                         std::min(chunk * fifo_slots * static_cast<std::uint64_t>(plan.channels),
                                  kibibyte << 20U));
    }
  }
}

Decision NcclLaunch::collective(NcclAlgorithm algorithm, Protocol protocol) const {
  const bool is_nvls = algorithm == NcclAlgorithm::nvls || algorithm == NcclAlgorithm::nvls_tree;
  const Plan plan = is_nvls ? nvls_plan(algorithm) : ring_or_tree_plan(algorithm, protocol);
  return {variant(algorithm, protocol, plan),
          {nccl_algorithm_names().at(static_cast<std::size_t>(algorithm)), protocol_name(protocol),
           plan.channels}};
}

Decision NcclLaunch::symmetric() const {
  const auto [protocol, multicasts, blocks] = nccl_symmetric_kernel(nccl_, graph_, job_);
  return {multicasts && protocol != Protocol::ll
              ? "nvls"
              : fmt::format("symmetric:blocks={},protocol={}", blocks, protocol_name(protocol)),
          {"symmetric", protocol_name(protocol), blocks}};
}

Decision NcclLaunch::send_recv() const {
  const bool is_local = graph_.nodes == 1;
  const auto channels = static_cast<int>(std::bit_ceil(static_cast<unsigned>(graph_.channels)));
  const bool uses_ll =
      is_local && share_of(traits_of(job_.operation).blocked ? graph_.ranks : 1) <=
                      send_recv_ll_bytes * static_cast<std::uint64_t>(graph_.channels_per_peer);
  const std::uint64_t local_chunk = (graph_.has_nvlink ? 512 : 128) * kibibyte;
  const std::uint64_t chunk =
      std::min(is_local ? local_chunk : nccl_.network_chunk, nccl_.buffer_size / fifo_slots);
  return {fmt::format("channel_sendrecv:channels={},per_peer={},chunk={},registered={:d}", channels,
                      graph_.channels_per_peer, chunk, is_registered()),
          {"sendrecv", protocol_name(uses_ll ? Protocol::ll : Protocol::simple), channels}};
}

}  // namespace collsim::profiles
