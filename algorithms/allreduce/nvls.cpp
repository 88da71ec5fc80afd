#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// Each GPU has the NVSwitches sum its share, and then multicast it. Beyond one NVLink domain, the
// shares are allreduced between nodes in the meantime.
Task run(Comm comm, Call call) {
  if (comm.offers(Offload::nvls)) {
    co_await comm.offload_allreduce(Offload::nvls, call.input, into(call.output), call.op);
    co_return;
  }
  const Comm node = comm.within_node();
  const Buffer share = call.output.split(node.size())[node.rank()];
  co_await node.offload_reduce_scatter(Offload::nvls, call.input, into(share), call.op);
  co_await plain<allreduce_rabenseifner>()(comm.across_nodes(), call.with_buffers(share, share));
  co_await node.offload_allgather(Offload::nvls, share, into(call.output));
}

std::string refusal(const Job& job, const Settings& /*settings*/) {
  return job.memory == Memory::gpu ? "" : "it takes GPU buffers only";
}

}  // namespace

const Algorithm& allreduce_nvls() {
  static const Algorithm entry{.operation = Operation::allreduce,
                               .name = "nvls",
                               .summary = "NVSwitches reduce and multicast",
                               .needs = Offload::nvls,
                               .refusal = refusal,
                               .run = run};
  return entry;
}

}  // namespace collsim
