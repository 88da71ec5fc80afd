// Which of NCCL's algorithms and protocols may run, and which of them it chooses.
#include <algorithm>

#include "algorithms/libraries/nccl_launch.hpp"
#include "algorithms/patterns/nvls_channels.hpp"

namespace collsim::profiles {
namespace {

bool reduces_fp8(const Job& job) {
  return traits_of(job.operation).reduces && is_floating(job.datatype) &&
         size_of(job.datatype) == 1;
}

bool lacks_reduction(NcclAlgorithm algorithm, const Job& job) {
  return (algorithm == NcclAlgorithm::nvls || algorithm == NcclAlgorithm::nvls_tree) &&
         (!nvls_can_reduce(job) || reduces_fp8(job));
}

struct NcclCall {
  const NcclSettings& nccl;
  const Job& job;
  const detail::MachineSummary& machine;
  NcclGraph graph{nccl, job, machine};
  NcclLaunch launch{nccl, graph, job};

  [[nodiscard]] bool has_collnet() const {
    return nccl.collnet && job.offloads.test(static_cast<std::size_t>(Offload::sharp)) &&
           graph.nodes > 1;
  }

  // Why NCCL would not run the algorithm, or "".
  [[nodiscard]] std::string_view obstacle(NcclAlgorithm algorithm) const {
    using enum NcclAlgorithm;
    constexpr std::string_view no_nvls =
        "it needs NVLS, Hopper or later, and more than 2 GPUs in each NVLink domain";
    constexpr std::string_view no_collnet =
        "between nodes it needs SHARP and library.nccl.collnet=true";
    if (!nccl.algorithms.allows(job.operation, algorithm)) return "NCCL_ALGO forbids it";
    if (lacks_reduction(algorithm, job)) return "it cannot reduce this datatype with this operator";
    switch (algorithm) {
      case collnet_direct:
        if (!graph.has_nvlink || machine.mesh_rings > 0) return "it needs NVSwitch";
        [[fallthrough]];
      case collnet_chain:
        return has_collnet() ? "" : "it needs several nodes, SHARP, and NCCL_COLLNET_ENABLE=1";
      case nvls:
        if (!graph.has_nvls) return no_nvls;
        if (job.operation != Operation::allreduce &&
            (graph.nodes > 1 || graph.gpus > max_nvls_heads))
          return "it needs one NVLink domain, of up to 32 GPUs";
        return graph.nodes == 1 || has_collnet() ? "" : no_collnet;
      case nvls_tree:
        if (!graph.has_nvls) return no_nvls;
        return graph.nodes > 1 ? "" : "it needs several NVLink domains";
      case pat:
        return graph.gpus == 1 && nccl.minor_version >= 23
                   ? ""
                   : "it needs version 2.23, and one GPU on each node";
      default:
        return "";
    }
  }

  [[nodiscard]] bool allows(NcclAlgorithm algorithm, Protocol protocol) const {
    if (protocol != Protocol::simple && algorithm > NcclAlgorithm::ring) return false;
    if (!nccl.protocols.allows(job.operation, protocol)) return false;
    if (nccl.protocol) return protocol == *nccl.protocol;
    // An adapter behind a Grace CPU counts as near only from 2.27 on.
    const bool is_near =
        machine.adapters_are_near && (!machine.has_nvlink_to_socket || nccl.minor_version >= 27);
    return protocol != Protocol::ll128 || nccl.protocols.asks_for(job.operation, protocol) ||
           ((graph.has_nvlink || graph.gpus == 1) && (graph.nodes == 1 || is_near));
  }

  [[nodiscard]] bool has_symmetric_kernel() const {
    const bool is_float_sum =
        job.op == Op::sum && is_floating(job.datatype) && job.datatype != Datatype::f64;
    return nccl.buffers == NcclSettings::Buffers::symmetric && nccl.minor_version >= 27 &&
           graph.nodes == 1 && graph.has_nvlink && !traits_of(job.operation).rooted &&
           (job.operation == Operation::allgather || is_float_sum);
  }

  // The algorithm and protocol with the least time in the tuning model.
  [[nodiscard]] std::optional<Decision> best_of(
      const std::vector<NcclAlgorithm>& algorithms) const {
    std::optional<Decision> best;
    double least = detail::MachineSummary::unlimited;
    for (const NcclAlgorithm algorithm : algorithms) {
      for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
        if (!allows(algorithm, protocol)) continue;
        const double time =
            nccl_estimate(nccl, graph, job, algorithm, protocol).microseconds(job.bytes());
        if (best && time >= least) continue;
        least = time;
        best = launch.collective(algorithm, protocol);
      }
    }
    return best;
  }
};

NcclAlgorithm nccl_algorithm_named(std::string_view name) {
  const Names& names = nccl_algorithm_names();
  return static_cast<NcclAlgorithm>(std::ranges::find(names, name) - names.begin());
}

Decision forced_choice(const NcclCall& call, std::string_view name) {
  const NcclAlgorithm algorithm = nccl_algorithm_named(name);
  if (const std::string_view obstacle = call.obstacle(algorithm); !obstacle.empty())
    throw InputError(
        "nccl would not run {} on {}: {}.\n  --algorithm all shows those that it would.", name,
        describe(call.job), obstacle);
  if (const std::optional<Decision> best = call.best_of({algorithm})) return *best;
  if (algorithm > NcclAlgorithm::ring)
    throw InputError("nccl runs {} only with the protocol simple.", name);
  throw InputError("NCCL_PROTO leaves nccl no protocol for {}.", name);
}

}  // namespace

Names nccl_names(Operation operation) {
  using enum Operation;
  if (operation == allreduce)
    return {nccl_algorithm_names().begin(), nccl_algorithm_names().end() - 1};
  if (operation == allgather || operation == reduce_scatter) return {"ring", "nvls", "pat"};
  if (operation == bcast || operation == reduce) return {"ring"};
  const bool is_send_recv =
      operation == sendrecv || (traits_of(operation).blocked && operation != allgatherv);
  return is_send_recv ? Names{"sendrecv"} : Names();
}

void enable_for(std::string_view algorithm, NcclSettings& nccl) {
  const NcclAlgorithm named = nccl_algorithm_named(algorithm);
  nccl.collnet |= named == NcclAlgorithm::collnet_direct || named == NcclAlgorithm::collnet_chain;
}

Decision nccl_choice(const NcclSettings& nccl, const Job& job,
                     const detail::MachineSummary& machine, int forced) {
  nccl.keys.commit();
  const NcclCall call{nccl, job, machine};
  const Names names = nccl_names(job.operation);
  if (names.front() == "sendrecv") return call.launch.send_recv();
  if (reduces_fp8(job) && nccl.generation < NcclSettings::Generation::hopper)
    throw InputError("nccl reduces {} only on Hopper or later GPUs.", name_of(job.datatype));
  if (forced != 0) return forced_choice(call, names.at(static_cast<std::size_t>(forced - 1)));
  if (call.has_symmetric_kernel()) return call.launch.symmetric();

  std::vector<NcclAlgorithm> allowed;
  std::string obstacles;
  for (const std::string_view name : names) {
    const NcclAlgorithm algorithm = nccl_algorithm_named(name);
    const std::string_view obstacle = call.obstacle(algorithm);
    if (obstacle.empty()) allowed.push_back(algorithm);
    if (nccl.algorithms.allows(job.operation, algorithm))
      obstacles += fmt::format("\n  {}: {}.", name,
                               obstacle.empty() ? "no protocol is left for it" : obstacle);
  }
  std::optional<Decision> best = call.best_of(allowed);
  if (!best && nccl.minor_version < 24) best = call.best_of({NcclAlgorithm::ring});
  if (best) return *best;
  throw InputError("NCCL_ALGO and NCCL_PROTO leave nccl no way to run {} on {}.{}",
                   name_of(job.operation), describe(job), obstacles);
}

}  // namespace collsim::profiles

bool collsim::allows_ll128(const Job& job, const detail::MachineSummary& machine) {
  const NcclSettings usual;
  return profiles::NcclCall{usual, job, machine}.allows(NcclAlgorithm::ring, Protocol::ll128);
}
