#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/pairing.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  const Pairing pair(comm.rank(), comm.size());
  if (pair.leads && pair.follows) {
    for (int leg = 0; leg < 2; ++leg) {
      co_await comm.sendrecv(call.input, pair.peer, call.output, pair.peer);
    }
  } else if (pair.leads) {
    co_await comm.send(call.input, pair.peer);
    co_await comm.recv(call.output, pair.peer);
  } else if (pair.follows) {
    co_await comm.recv(call.output, pair.peer);
    co_await comm.send(call.input, pair.peer);
  }
}

// 2 * (alpha + n * beta)
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return 2 * model.exchange(model.ranks() / 2, bytes, Pairing::pairs(model.ranks()));
}

}  // namespace

const Algorithm& pingpong_direct() {
  static const Algorithm entry{
      .operation = Operation::pingpong,
      .name = "direct",
      .summary = "one message there and one back, between ranks r and r + P/2",
      .cost = cost,
      .run = run};
  return entry;
}

}  // namespace collsim
