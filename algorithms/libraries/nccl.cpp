// Which of NCCL's algorithms and protocols may run, and with what channels and chunks.
#include <algorithm>
#include <bit>

#include "algorithms/core/operations.hpp"
#include "algorithms/libraries/nccl_tuning.hpp"
#include "algorithms/libraries/profiles.hpp"

namespace collsim::profiles {
namespace {

struct NcclCall {
  const Library::Nccl& nccl;
  const Job& job;
  const detail::MachineSummary& machine;
  NcclGraph graph{nccl, job, machine};

  [[nodiscard]] bool has(Offload engine) const {
    return job.offloads.test(static_cast<std::size_t>(engine));
  }
  [[nodiscard]] bool has_collnet() const {
    return nccl.collnet && has(Offload::sharp) && graph.nodes > 1;
  }

  // Why NCCL would not run the algorithm, or "".
  [[nodiscard]] std::string_view obstacle(NcclAlgorithm algorithm) const {
    using enum NcclAlgorithm;
    const bool has_nvls = has(Offload::nvls) &&
                          nccl.generation >= Library::Nccl::Generation::hopper &&
                          job.min_ranks_per_node() > 2;
    constexpr std::string_view no_nvls =
        "it needs NVLS, Hopper or later, and more than 2 GPUs on each node";
    constexpr std::string_view no_collnet =
        "between nodes it needs SHARP and library.nccl.collnet=true";
    switch (algorithm) {
      case collnet_direct:
        if (!graph.has_nvlink || machine.mesh_rings > 0) return "it needs NVSwitch";
        [[fallthrough]];
      case collnet_chain:
        return has_collnet() ? "" : "it needs several nodes, SHARP and library.nccl.collnet=true";
      case nvls:
        if (!has_nvls) return no_nvls;
        if (graph.nodes > 1 && job.operation != Operation::allreduce)
          return "it needs one NVLink domain";
        return graph.nodes == 1 || has_collnet() ? "" : no_collnet;
      case nvls_tree:
        if (!has_nvls) return no_nvls;
        return graph.nodes > 1 ? "" : "it needs several NVLink domains";
      case pat:
        return graph.gpus == 1 && nccl.version != Library::Nccl::Version::v2_18
                   ? ""
                   : "it needs version 2.23, and one GPU on each node";
      default:
        return "";
    }
  }

  [[nodiscard]] bool allows(NcclAlgorithm algorithm, Protocol protocol) const {
    if (protocol != Protocol::simple && algorithm > NcclAlgorithm::ring) return false;
    if (nccl.protocol) return protocol == *nccl.protocol;
    return protocol != Protocol::ll128 || ((graph.has_nvlink || graph.gpus == 1) &&
                                           (graph.nodes == 1 || machine.adapters_are_near));
  }

  [[nodiscard]] std::uint64_t at_most(std::uint64_t found) const {
    return std::clamp<std::uint64_t>(
        found, 1, static_cast<std::uint64_t>(nccl.channels > 0 ? nccl.channels : max_channels));
  }

  // Channels are dropped until each has enough to do.
  [[nodiscard]] std::uint64_t channels(NcclAlgorithm algorithm, Protocol protocol) const {
    std::uint64_t worth = protocol == Protocol::simple ? 32'768 : 5120;
    if (protocol == Protocol::ll)
      worth = 4096 * static_cast<std::uint64_t>(algorithm == NcclAlgorithm::ring ? graph.ranks : 1);
    const std::uint64_t traffic = job.bytes() * (job.operation == Operation::allreduce ? 2 : 1) *
                                  (protocol == Protocol::ll ? 4 : 1);
    return at_most(std::min(
        {2 * static_cast<std::uint64_t>(graph.rings), job.bytes() / worth, traffic / 16'384}));
  }

  [[nodiscard]] std::uint64_t tree_chunk(Protocol protocol, std::uint64_t chunk) const {
    if (protocol != Protocol::ll128) return chunk;
    const double depth = (static_cast<double>(std::bit_width(static_cast<unsigned>(graph.nodes))) +
                          0.1 * graph.gpus) /
                         graph.gpus;
    const std::uint64_t share = job.bytes() / channels(NcclAlgorithm::tree, protocol);
    const auto has_fewer_than = [&](double times) {
      return static_cast<double>(share) < times * depth * static_cast<double>(chunk);
    };
    while (chunk > 131'072 && has_fewer_than(64)) chunk /= 2;
    while (chunk > 32'768 && has_fewer_than(16)) chunk /= 2;
    return chunk;
  }

  [[nodiscard]] std::string nvls_tree() const {
    const std::uint64_t count =
        at_most(nccl.generation == Library::Nccl::Generation::blackwell ? 32 : 16);
    std::uint64_t chunk = graph.nodes >= 4 ? 65'536 : 131'072;
    while (chunk > 32'768 &&
           job.bytes() < count * static_cast<std::uint64_t>(job.min_ranks_per_node()) * chunk)
      chunk /= 2;
    return fmt::format("nvls_tree:channels={},chunk={}", count, chunk);
  }

  [[nodiscard]] std::string variant(NcclAlgorithm algorithm, Protocol protocol) const {
    constexpr std::array<std::uint64_t, 3> payload_of_slot{512 << 10, 32 << 10, 576'000};
    const std::uint64_t slot = payload_of_slot.at(static_cast<std::size_t>(protocol));
    const auto on_channels = [&](std::string_view name, std::uint64_t chunk) {
      return fmt::format("{}:channels={},chunk={},protocol={}", name, channels(algorithm, protocol),
                         chunk, protocol_names().at(static_cast<std::size_t>(protocol)));
    };
    switch (algorithm) {
      case NcclAlgorithm::tree:
        return on_channels("double_binary_tree", tree_chunk(protocol, slot));
      case NcclAlgorithm::ring:
        if (traits_of(job.operation).rooted) return on_channels("channel_ring", slot);
        return protocol == Protocol::simple ? on_channels("channel_ring", 4 * slot)
                                            : on_channels("channel_ring", slot) + ",slices=1";
      case NcclAlgorithm::collnet_direct:
        return on_channels("collnet_direct", slot);
      case NcclAlgorithm::collnet_chain:
        return on_channels("collnet_chain", slot);
      case NcclAlgorithm::nvls:
        if (graph.nodes == 1) return "nvls";
        // Each of 16 channels takes a chunk of 128 KiB for each GPU at a time.
        return fmt::format(
            "hierarchical:between=sharp,segments={},reduce_scatter=nvls,allgather=nvls",
            std::clamp<std::uint64_t>(
                job.bytes() / (static_cast<std::uint64_t>(job.min_ranks_per_node()) << 21U), 1,
                1024));
      case NcclAlgorithm::nvls_tree:
        return nvls_tree();
      default:
        return fmt::format("pat:chunk={}", slot * channels(algorithm, protocol));
    }
  }
};

const Names& all_nccl_names() {
  static const Names names{"tree",     "ring", "collnetdirect", "collnetchain", "nvls",
                           "nvlstree", "pat"};
  return names;
}

}  // namespace

Names nccl_names(Operation operation) {
  using enum Operation;
  if (operation == allreduce) return {all_nccl_names().begin(), all_nccl_names().end() - 1};
  if (operation == allgather || operation == reduce_scatter) return {"ring", "nvls", "pat"};
  if (operation == bcast || operation == reduce) return {"ring"};
  return traits_of(operation).blocked && operation != allgatherv ? Names{"sendrecv"} : Names();
}

std::string nccl_choice(const Library::Nccl& nccl, const Job& job,
                        const detail::MachineSummary& machine, int forced) {
  Names names = nccl_names(job.operation);
  if (names.front() == "sendrecv") return traits_of(job.operation).rooted ? "direct" : "triangular";
  if (forced != 0) names = {names.at(static_cast<std::size_t>(forced - 1))};

  nccl.keys.commit();
  const NcclCall call{nccl, job, machine};
  std::string best;
  double least = detail::MachineSummary::unlimited;
  for (const std::string_view name : names) {
    const auto algorithm = static_cast<NcclAlgorithm>(std::ranges::find(all_nccl_names(), name) -
                                                      all_nccl_names().begin());
    const std::string_view obstacle = call.obstacle(algorithm);
    if (!obstacle.empty() && forced != 0)
      throw InputError(
          "nccl would not run {} on {}: {}.\n  --algorithm all shows those that it would.", name,
          describe(job), obstacle);
    // The tuning model here has no terms for NVLS on other operations.
    if (!obstacle.empty() ||
        (forced == 0 && algorithm == NcclAlgorithm::nvls && job.operation != Operation::allreduce))
      continue;
    for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
      if (!call.allows(algorithm, protocol)) continue;
      const double time =
          nccl_estimate(nccl, call.graph, job, algorithm, protocol).microseconds(job.bytes());
      if (!best.empty() && time >= least) continue;
      least = time;
      best = call.variant(algorithm, protocol);
    }
  }
  if (best.empty()) throw InputError("nccl runs {} only with the protocol simple.", names.front());
  return best;
}

}  // namespace collsim::profiles

bool collsim::allows_ll128(const Job& job, const detail::MachineSummary& machine) {
  const Library::Nccl usual;
  return profiles::NcclCall{usual, job, machine}.allows(profiles::NcclAlgorithm::ring,
                                                        Protocol::ll128);
}
