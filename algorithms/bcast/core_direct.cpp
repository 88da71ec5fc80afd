#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) { return plain<bcast_binomial>()(comm.on_adapter(), call); }

}  // namespace

const Algorithm& bcast_core_direct() {
  static const Algorithm entry{.operation = Operation::bcast,
                               .name = "core_direct",
                               .summary = "adapters pass it down a binomial tree, with no host",
                               .needs = Offload::core_direct,
                               .run = run};
  return entry;
}

}  // namespace collsim
