#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// An allreduce of nothing.
Task run(Comm comm, Call call) { return plain<allreduce_sharp>()(comm, call); }

}  // namespace

const Algorithm& barrier_sharp() {
  static const Algorithm entry{.operation = Operation::barrier,
                               .name = "sharp",
                               .summary = "InfiniBand switches count the nodes in",
                               .needs = Offload::sharp,
                               .run = run};
  return entry;
}

}  // namespace collsim
