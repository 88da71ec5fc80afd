#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/hypercube.hpp"

namespace collsim {
namespace {

// The two halves of what the caller still holds when it reaches the dimension `distance`.
Blocks halves_at(Buffer data, const Hypercube& cube, int distance) {
  for (int earlier = 1; earlier < distance; earlier *= 2) data = data.split(2)[cube.side(earlier)];
  return data.split(2);
}

// The largest messages go to the nearest ranks. Rabenseifner, ICCS 2004.
Task halve_then_double(Comm comm, Call call) {
  const Hypercube cube(comm);

  for (int distance = 1; distance < cube.size(); distance *= 2) {
    const Blocks partial = halves_at(distance == 1 ? call.input : call.output, cube, distance);
    const int kept = cube.side(distance);
    const int peer = cube.neighbour(distance);
    const Buffer result = halves_at(call.output, cube, distance)[kept];
    co_await comm.sendrecv_reduce(partial[1 - kept], peer, peer, partial[kept], into(result),
                                  call.op);
  }
  for (int distance = cube.size() / 2; distance >= 1; distance /= 2) {
    const Blocks halves = halves_at(call.output, cube, distance);
    const int kept = cube.side(distance);
    const int peer = cube.neighbour(distance);
    co_await comm.sendrecv(halves[kept], peer, halves[1 - kept], peer);
  }
}

Task run(Comm comm, Call call) { return allreduce_on_hypercube(comm, call, halve_then_double); }

// 2 log2 P * alpha + (P-1)/P * n * (2 beta + gamma)
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const int corners = Hypercube::size_for(model.ranks());
  Cost total = hypercube_folding_cost(model, bytes);
  for (int distance = 1; distance < corners; distance *= 2) {
    const double half = bytes / (2 * distance);
    total += 2 * hypercube_step_cost(model, distance, half) + model.reduce_on_receipt(half);
  }
  return total;
}

}  // namespace

const Algorithm& allreduce_rabenseifner() {
  static const Algorithm entry{
      .operation = Operation::allreduce,
      .name = "rabenseifner",
      .summary = "recursive halving then doubling; few steps and few bytes",
      .cost = cost,
      .run = run};
  return entry;
}

}  // namespace collsim
