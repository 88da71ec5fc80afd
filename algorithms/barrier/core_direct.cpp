#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/by_node.hpp"

namespace collsim {
namespace {

Task on_adapters(Comm comm, Call call) {
  return plain<barrier_dissemination>()(comm.on_adapter(), call);
}

// The adapters run the rounds of a dissemination barrier. Graham and others, IPDPS 2010; with two
// levels, Rabinovitz and others, EuroMPI 2010.
Task run(Comm comm, Call call) {
  if (call.settings->number("levels") == 1) return on_adapters(comm, call);
  return allreduce_by_leaders(comm, call, on_adapters);
}

}  // namespace

const Algorithm& barrier_core_direct() {
  static const Algorithm entry{
      .operation = Operation::barrier,
      .name = "core_direct",
      .summary = "adapters run the rounds, with no host",
      .parameters =
          {{.name = "levels",
            .help = "with 2, a node's ranks meet in shared memory and only one uses the adapter",
            .values = {"2", "1"},
            .most = 2}},
      .needs = Offload::core_direct,
      .run = run};
  return entry;
}

}  // namespace collsim
