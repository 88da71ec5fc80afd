#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/hypercube.hpp"

namespace collsim {
namespace {

// Gathers the reduced parts to the root's corner, across the dimensions in reverse.
Task gather_halves(Comm comm, Hypercube cube, Buffer work, int root) {
  const Hypercube roots(root, comm.size(), Hypercube::Order::near, Hypercube::Participant::even);
  // A root outside the hypercube takes over the first corner.
  const bool takes_over = roots.is_outside();
  const int first = cube.rank_at(0);
  if (takes_over && (comm.rank() == root || comm.rank() == first)) {
    cube = Hypercube(first, comm.size(), Hypercube::Order::near, Hypercube::Participant::even);
    const Buffer part = kept_at(work, cube, cube.steps() - 1);
    if (comm.rank() == first) {
      co_await comm.send(part, root);
      co_return;
    }
    co_await comm.recv(part, first);
  }
  for (int step = cube.steps() - 1; step >= 0 && !cube.is_outside(); --step) {
    const int peer = takes_over && cube.peer(step) == first ? root : cube.peer(step);
    if (cube.side(step) != (takes_over ? 0 : roots.side(step))) {
      co_await comm.send(kept_at(work, cube, step), peer);
      break;
    }
    co_await comm.recv(given_at(work, cube, step), peer);
  }
}

Task reduce_rabenseifner(Comm comm, Call call) {
  const Hypercube cube(comm, Hypercube::Order::near, Hypercube::Participant::even);
  const Scratch scratch =
      comm.scratch(call.input, comm.rank() == call.root ? 0 : call.input.count());
  const Buffer work = comm.rank() == call.root ? call.output : Buffer(scratch);

  if (cube.size() == 1) co_await comm.copy(call.input, into(work));
  if (cube.is_paired() && call.settings->choice("fold") == "halves") {
    co_await fold_by_halves(comm, call.input, work, call.op);
  } else if (cube.is_outside()) {
    co_await comm.send(call.input, cube.partner());
  } else if (cube.is_paired()) {
    co_await comm.recv_reduce(cube.partner(), call.input, into(work), call.op);
  }
  const Buffer partial = cube.is_paired() ? work : call.input;
  if (!cube.is_outside()) co_await halve(comm, cube, partial, work, call.op);
  co_await gather_halves(comm, cube, work, call.root);
}

Cost reduce_rabenseifner_cost(const CostModel& model, double bytes, const Settings& settings) {
  const int corners = Hypercube::size_for(model.ranks());
  Cost total =
      fold_cost(model, bytes, settings) + halving_cost(model, Hypercube::Order::near, bytes, true);
  for (int distance = 1; distance < corners; distance *= 2)
    total += model.exchange(distance, bytes / (2 * distance), distance);
  return total;
}

}  // namespace

void add_reduce_rabenseifner(Registry& registry) {
  registry.add({.operation = Operation::reduce,
                .name = "rabenseifner",
                .summary = "recursive halving, then a gather; for large messages",
                .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                .source = sources::rabenseifner,
                .parameters = {fold_parameter()},
                .cost = reduce_rabenseifner_cost,
                .run = reduce_rabenseifner});
}

}  // namespace collsim
