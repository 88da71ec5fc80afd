#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  if (comm.rank() != call.root) {
    co_await comm.send(call.input, call.root);
    co_return;
  }
  const Blocks slots = call.output.split(std::max(comm.size() - 1, 1));
  std::vector<Request> receives;
  receives.reserve(static_cast<std::size_t>(slots.size()));
  for (int slot = 0; slot < comm.size() - 1; ++slot) {
    receives.push_back(comm.recv(slots[slot], slot < call.root ? slot : slot + 1));
  }
  for (Request& receive : receives) co_await receive;
}

// alpha + (P-1) * n * beta
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.fan(bytes);
}

}  // namespace

const Algorithm& incast_direct() {
  static const Algorithm entry{.operation = Operation::incast,
                               .name = "direct",
                               .summary = "every other rank sends to the root at once",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
