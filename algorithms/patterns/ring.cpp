#include "algorithms/patterns/ring.hpp"

namespace collsim {

Task reduce_round_ring(Comm comm, Ring ring, Pieces blocks, Buffer result, Op op, int lead) {
  // One half is sent while the other is filled.
  const Scratch scratch = comm.scratch(result, 2 * blocks.largest());
  const Blocks halves = scratch.split(2);

  Buffer outgoing = blocks[ring.at(lead - 1)];
  for (const int step : ring_steps(comm, blocks.blocks)) {
    const Buffer own = blocks[ring.at(lead - step - 2)];
    const Buffer partial =
        step + 2 == comm.size() ? result : halves[(step + 1) % 2].first(own.count());
    co_await comm.sendrecv_reduce(outgoing, ring.at(+1), ring.at(-1), own, into(partial), op);
    outgoing = partial;
  }
  if (comm.size() == 1) co_await comm.copy(outgoing, into(result));
}

Task gather_round_ring(Comm comm, Ring ring, Blocks blocks, int lead) {
  for (const int step : ring_steps(comm, blocks)) {
    co_await comm.sendrecv(blocks[ring.at(lead - step)], ring.at(+1),
                           blocks[ring.at(lead - step - 1)], ring.at(-1));
  }
}

}  // namespace collsim
