#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_plans.hpp"
#include "algorithms/patterns/hypercube.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

// The circulant reduce-scatter, backwards.
Task allgather_circulant(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.output_blocks(comm.size());
  const Rotated rotated(comm, blocks, comm.rank());
  co_await comm.copy(call.input, into(rotated.slots(0, 1)));
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  const std::vector<CirculantRound> rounds = circulant_rounds(comm.size());
  for (auto round = rounds.rbegin(); round != rounds.rend(); ++round) {
    co_await comm.sendrecv(rotated.slots(0, round->slots - round->skip), ring.at(-round->skip),
                           rotated.slots(round->skip, round->slots), ring.at(+round->skip));
  }
  co_await rotated.store(comm);
}

Task allgather_pat(Comm comm, Call call) {
  return allgather_by_exchanges(comm, call, pat_exchanges(comm, call.output, *call.settings));
}

Task allgather_swing(Comm comm, Call call) {
  return allgather_by_exchanges(comm, call, swing_exchanges(comm));
}

// An initial permutation of the blocks makes every Swing message contiguous.
Task allgather_bine(Comm comm, Call call) {
  const Hypercube cube(comm, Hypercube::Order::swing);
  const Blocks blocks = call.output_blocks(comm.size());
  const int place = cube.place();
  if (place == comm.rank()) {
    co_await comm.copy(call.input, into(blocks[place]));
  } else {
    co_await comm.sendrecv(call.input, cube.corner_with(comm.rank()), blocks[place], place);
  }
  for (int step = cube.steps() - 1, width = 1; step >= 0; --step, width *= 2) {
    const int own = place / width * width;
    co_await comm.sendrecv(blocks.range(own, own + width), cube.peer(step),
                           blocks.range(own ^ width, (own ^ width) + width), cube.peer(step));
  }
}

}  // namespace

void add_allgather_pat_swing_bine(Registry& registry) {
  registry.add({.operation = Operation::allgather,
                .name = "circulant",
                .summary = "Bruck's, with skips that halve from P",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::circulant,
                .cost = circulant_cost,
                .run = allgather_circulant});
  registry.add({.operation = Operation::allgather,
                .name = "pat",
                .summary = "a binomial tree for each block, the far dimensions first",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::pat,
                .parameters = {pat_parameter()},
                .cost = pat_cost,
                .run = allgather_pat});
  registry.add({.operation = Operation::allgather,
                .name = "swing",
                .summary = "partners swing from side to side, and stay near",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::swing,
                .refusal = unless_power_of_two,
                .cost = swing_cost,
                .run = allgather_swing});
  registry.add({.operation = Operation::allgather,
                .name = "bine",
                .summary = "Swing's partners, with no packing",
                .formula = "(lg(P)+1)*a + n*b",
                .source = sources::bine,
                .refusal = unless_power_of_two,
                .cost = bine_cost,
                .run = allgather_bine});
}

}  // namespace collsim
