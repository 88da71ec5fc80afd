#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_plans.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

// Each round folds the upper half of the slots onto the lower half of another rank's.
Task reduce_scatter_circulant(Comm comm, Call call) {
  const Ring ring(comm);
  const Rotated rotated(comm, call.input.split(comm.size()), comm.rank());
  co_await rotated.load(comm);
  const std::vector<CirculantRound> rounds = circulant_rounds(comm.size());
  for (const CirculantRound& round : rounds) {
    const Buffer sums = rotated.slots(0, round.slots - round.skip);
    co_await comm.sendrecv_reduce(rotated.slots(round.skip, round.slots), ring.at(+round.skip),
                                  ring.at(-round.skip), sums, into(sums), call.op);
  }
  co_await comm.copy(rotated.slots(0, 1), into(call.output));
}

Task reduce_scatter_pat(Comm comm, Call call) {
  return reduce_scatter_by_exchanges(comm, call, pat_exchanges(comm, call.input, *call.settings));
}

Task reduce_scatter_swing(Comm comm, Call call) {
  return reduce_scatter_by_exchanges(comm, call, swing_exchanges(comm));
}

}  // namespace

void add_reduce_scatter_circulant_pat_swing(Registry& registry) {
  registry.add({.operation = Operation::reduce_scatter,
                .name = "circulant",
                .summary = "the fewest steps and the fewest bytes, for any P",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::circulant,
                .cost = with_reductions<circulant_cost>,
                .run = reduce_scatter_circulant});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "pat",
                .summary = "a binomial tree for each block, the near dimensions first",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::pat,
                .parameters = {pat_parameter()},
                .cost = with_reductions<pat_cost>,
                .run = reduce_scatter_pat});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "swing",
                .summary = "partners swing from side to side, and stay near",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::swing,
                .refusal = unless_power_of_two,
                .cost = with_reductions<swing_cost>,
                .run = reduce_scatter_swing});
}

}  // namespace collsim
