#include "algorithms/patterns/ring.hpp"
#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// Each step forwards the block that the previous step reduced, so block r ends on rank r.
// Patarasuk and Yuan, JPDC 69(2), 2009.
Task run(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.input.split(comm.size());
  // One half is sent while the other is filled.
  const Scratch scratch = comm.scratch(call.input, 2 * blocks.largest());
  const Blocks halves = scratch.split(2);

  Buffer outgoing = blocks[ring.at(-1)];
  for (int step = 1; step < comm.size(); ++step) {
    const Buffer own = blocks[ring.at(-step - 1)];
    const Buffer partial =
        step + 1 == comm.size() ? call.output : halves[step % 2].first(own.count());
    co_await comm.sendrecv_reduce(outgoing, ring.at(+1), ring.at(-1), own, into(partial), call.op);
    outgoing = partial;
  }
  if (comm.size() == 1) co_await comm.copy(call.input, into(call.output));
}

// (P-1) * (alpha + n/P * (beta + gamma))
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const double block = bytes / model.ranks();
  return (model.ranks() - 1) * (model.shift(1, block) + model.reduce_on_receipt(block));
}

}  // namespace

const Algorithm& reduce_scatter_ring() {
  static const Algorithm entry{.operation = Operation::reduce_scatter,
                               .name = "ring",
                               .summary = "passes partial results round a ring; fewest bytes",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
