#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/pairing.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  const Pairing pair(comm.rank(), comm.size());
  const Blocks slots = call.output.split(bandwidth_window);

  std::vector<Request> window;
  for (int slot = 0; slot < bandwidth_window; ++slot) {
    if (pair.follows) window.push_back(comm.recv(slots[slot], pair.peer));
    if (pair.leads) window.push_back(comm.send(call.input, pair.peer));
  }
  for (Request& request : window) co_await request;
}

// alpha + 64 n * beta
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  Cost total =
      model.exchange(model.ranks() / 2, bandwidth_window * bytes, Pairing::pairs(model.ranks()));
  total.messages *= bandwidth_window;
  return total;
}

}  // namespace

const Algorithm& bandwidth_direct() {
  static const Algorithm entry{.operation = Operation::bandwidth,
                               .name = "direct",
                               .summary = "64 messages in flight from rank r to r + P/2",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
