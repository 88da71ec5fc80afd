#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  const Ring ring(comm);
  co_await comm.sendrecv(call.input, ring.at(+1), call.output, ring.at(-1));
}

// alpha + n * beta
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.shift(1, bytes);
}

}  // namespace

const Algorithm& sendrecv_direct() {
  static const Algorithm entry{
      .operation = Operation::sendrecv,
      .name = "direct",
      .summary = "every rank sends to the next and receives from the previous",
      .cost = cost,
      .run = run};
  return entry;
}

}  // namespace collsim
