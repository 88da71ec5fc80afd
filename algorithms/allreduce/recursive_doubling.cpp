#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/hypercube.hpp"

namespace collsim {
namespace {

// Step k swaps partial results with rank r xor 2^k.
// Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005.
Task double_recursively(Comm comm, Call call) {
  const Hypercube cube(comm);
  const Scratch inbox = comm.scratch(call.input, call.input.count());

  for (int distance = 1; distance < cube.size(); distance *= 2) {
    const Buffer& partial = distance == 1 ? call.input : call.output;
    const int peer = cube.neighbour(distance);
    co_await comm.sendrecv(partial, peer, inbox, peer);
    co_await comm.reduce(inbox, partial, into(call.output), call.op);
  }
}

Task run(Comm comm, Call call) { return allreduce_on_hypercube(comm, call, double_recursively); }

// log2 P * (alpha + n * (beta + gamma))
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const int corners = Hypercube::size_for(model.ranks());
  Cost total = hypercube_folding_cost(model, bytes);
  for (int distance = 1; distance < corners; distance *= 2) {
    total += hypercube_step_cost(model, distance, bytes) + model.reduce(bytes);
  }
  return total;
}

}  // namespace

const Algorithm& allreduce_recursive_doubling() {
  static const Algorithm entry{.operation = Operation::allreduce,
                               .name = "recursive_doubling",
                               .summary = "swaps the whole vector log2 P times; for small messages",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
