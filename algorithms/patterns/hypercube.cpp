#include "algorithms/patterns/hypercube.hpp"

namespace collsim {
namespace {

Task stay_outside(Comm comm, Call call) {
  co_await comm.send(call.input, comm.rank() + 1);
  co_await comm.recv(call.output, comm.rank() + 1);
}

Task represent_another(Comm comm, Call call, Task (*allreduce)(Comm, Call)) {
  co_await comm.recv_reduce(comm.rank() - 1, call.input, into(call.output), call.op);
  call.input = call.output;
  co_await allreduce(comm, call);
  co_await comm.send(call.output, comm.rank() - 1);
}

Task copy_alone(Comm comm, Call call) { co_await comm.copy(call.input, into(call.output)); }

}  // namespace

Task allreduce_on_hypercube(Comm comm, Call call, Task (*allreduce)(Comm, Call)) {
  const Hypercube cube(comm);
  if (cube.size() == 1) return copy_alone(comm, call);
  if (cube.is_outside()) return stay_outside(comm, call);
  if (cube.represents_another()) return represent_another(comm, call, allreduce);
  return allreduce(comm, call);
}

Cost hypercube_folding_cost(const CostModel& model, double bytes) {
  const int extra = model.ranks() - Hypercube::size_for(model.ranks());
  if (extra == 0) return {};
  return 2 * model.exchange(1, bytes, extra) + model.reduce_on_receipt(bytes);
}

Cost hypercube_step_cost(const CostModel& model, int distance, double bytes) {
  const int corners = Hypercube::size_for(model.ranks());
  // Corners that stand for two ranks lie twice as far apart.
  const int apart = corners == model.ranks() ? distance : std::min(2 * distance, model.ranks() / 2);
  return model.exchange(apart, bytes, corners);
}

}  // namespace collsim
