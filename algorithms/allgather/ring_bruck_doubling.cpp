#include <cmath>

#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_moves.hpp"
#include "algorithms/patterns/spread.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

Task allgather_ring(Comm comm, Call call) {
  const Blocks blocks = call.output_blocks(comm.size());
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  co_await gather_round_ring(comm, Ring(comm), blocks);
}

Cost allgather_ring_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return (model.ranks() - 1) * model.shift(1, bytes / model.ranks());
}

// The two blocks of a step may have different numbers of segments.
Task allgather_segmented_ring(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.output_blocks(comm.size());
  const std::uint64_t segment = call.settings->size("segment");
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  for (const int step : ring_steps(comm, blocks)) {
    const Blocks outgoing = blocks[ring.at(-step)].segments(segment);
    const Blocks incoming = blocks[ring.at(-step - 1)].segments(segment);
    for (int index = 0; index < std::max(outgoing.size(), incoming.size()); ++index) {
      Request receiving =
          index < incoming.size() ? comm.recv(incoming[index], ring.at(-1)) : Request();
      if (index < outgoing.size()) co_await comm.send(outgoing[index], ring.at(+1));
      co_await receiving;
    }
  }
}

Cost allgather_segmented_ring_cost(const CostModel& model, double bytes, const Settings& settings) {
  const double block = bytes / model.ranks();
  const double segments =
      std::max(1.0, std::ceil(block / static_cast<double>(settings.size("segment"))));
  return (model.ranks() - 1) * segments * model.shift(1, block / segments);
}

Task allgather_doubling(Comm comm, Call call) {
  const Blocks blocks = call.output_blocks(comm.size());
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  co_await gather_by_doubling(comm, FromRoot(comm, 0), blocks);
}

Cost allgather_doubling_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return doubling_cost(model, bytes);
}

// A rank that has k blocks receives k more from rank r + k.
Task allgather_bruck(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.output_blocks(comm.size());
  const Rotated rotated(comm, blocks, comm.rank());
  co_await comm.copy(call.input, into(rotated.slots(0, 1)));
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  for (int have = 1; have < comm.size(); have *= 2) {
    const int more = std::min(have, comm.size() - have);
    co_await comm.sendrecv(rotated.slots(0, more), ring.at(-have), rotated.slots(have, have + more),
                           ring.at(+have));
  }
  co_await rotated.store(comm);
}

Cost allgather_bruck_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  Cost total = model.copy(bytes);
  for (int have = 1; have < model.ranks(); have *= 2)
    total += model.shift(have, std::min(have, model.ranks() - have) * bytes / model.ranks());
  return total;
}

// Pairs of ranks swap their blocks. Then each rank alternates between its two neighbours, and
// forwards the pair of blocks that it received last.
Task allgather_neighbours(Comm comm, Call call) {
  const Blocks blocks = call.output_blocks(comm.size());
  const Ring ring(comm, comm.rank() % 2 == 0 ? +1 : -1);
  const auto pair_at = [&](int offset) {
    const int first = ring.at(2 * offset) / 2 * 2;
    return blocks.range(first, first + 2);
  };
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  co_await comm.sendrecv(blocks[comm.rank()], ring.at(+1), blocks[ring.at(+1)], ring.at(+1));
  Buffer outgoing = pair_at(0);
  for (int step = 1; step < comm.size() / 2; ++step) {
    const int side = step % 2 == 0 ? +1 : -1;
    const Buffer incoming = pair_at(side * ((step + 1) / 2));
    co_await comm.sendrecv(outgoing, ring.at(side), incoming, ring.at(side));
    outgoing = incoming;
  }
}

Cost allgather_neighbours_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const int half = model.ranks() / 2;
  const double block = bytes / model.ranks();
  // At every other step, the ranks at both ends of a node send out of it.
  const int outward = half / 2;
  return model.exchange(1, block, model.ranks()) +
         outward * model.shift(std::min(2, half), 2 * block) +
         (half - 1 - outward) * model.exchange(1, 2 * block, model.ranks());
}

Task allgather_direct(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.output_blocks(comm.size());
  Batch transfers;
  for (int step = 1; step < comm.size(); ++step)
    transfers.post(
        comm.sendrecv(call.input, ring.at(+step), blocks[ring.at(-step)], ring.at(-step)));
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  co_await transfers.drain();
}

Task allgather_via_root(Comm comm, Call call) {
  call.root = 0;
  co_await call.settings->algorithm("gather")(comm, call);
  co_await call.settings->algorithm("bcast")(comm, call.with_buffers(call.output, call.output));
}

}  // namespace

void add_allgather_ring_bruck_doubling(Registry& registry) {
  for (const Operation operation : {Operation::allgather, Operation::allgatherv}) {
    registry.add({.operation = operation,
                  .name = "recursive_doubling",
                  .summary = "swaps all that it has with rank r xor 2^k; for small messages",
                  .formula = "lg(P)*a + (P-1)/P*n*b",
                  .source = sources::mpich,
                  .cost = allgather_doubling_cost,
                  .run = allgather_doubling});
    registry.add({.operation = operation,
                  .name = "ring",
                  .summary = "passes blocks round a ring; for large messages",
                  .formula = "(P-1)*(a + n/P*b)",
                  .source = sources::mpich,
                  .cost = allgather_ring_cost,
                  .run = allgather_ring});
    registry.add({.operation = operation,
                  .name = "bruck",
                  .summary = "doubles what it has at each step, for any P",
                  .formula = "lg(P)*a + (P-1)/P*n*b",
                  .source = sources::bruck,
                  .cost = allgather_bruck_cost,
                  .run = allgather_bruck});
    registry.add({.operation = operation,
                  .name = "neighbor_exchange",
                  .summary = "swaps two blocks with each neighbour by turns",
                  .formula = "P/2*a + (P-1)/P*n*b",
                  .source = "Chen, Zhang, Zhang and Yuan, HPC Asia 2005",
                  .refusal = unless_even,
                  .cost = allgather_neighbours_cost,
                  .run = allgather_neighbours});
    registry.add({.operation = operation,
                  .name = "two_proc",
                  .summary = "one swap",
                  .formula = "a + n/2*b",
                  .source = sources::open_mpi,
                  .refusal = unless_two_ranks,
                  .cost = allgather_ring_cost,
                  .run = allgather_ring});
    registry.add({.operation = operation,
                  .name = "direct",
                  .summary = "sends its block to all others at once",
                  .formula = "a + (P-1)/P*n*b",
                  .source = sources::libnbc,
                  .cost = all_pairs_cost,
                  .run = allgather_direct,
                  .all_at_once = true});
    const bool varies = operation == Operation::allgatherv;
    registry.add(
        {.operation = operation,
         .name = "gather_bcast",
         .summary = "gathers to rank 0, which broadcasts",
         .formula = "as gather + bcast",
         .source = sources::open_mpi,
         .parameters = {algorithm_parameter("gather", "the first step",
                                            varies ? Operation::gatherv : Operation::gather,
                                            {varies ? "linear" : "binomial"}),
                        algorithm_parameter("bcast", "the second", Operation::bcast, {"binomial"})},
         .refusal = sequence_refusal,
         .cost = sequence_cost,
         .run = allgather_via_root});
  }
  registry.add({.operation = Operation::allgatherv,
                .name = "segmented_ring",
                .summary = "a ring that passes one segment of each block at a time",
                .formula = "(P-1)*(ceil(n/P/segment)*a + n/P*b)",
                .source = sources::mpich,
                .parameters = {{.name = "segment",
                                .help = "the part of a block in one message",
                                .type = Parameter::Type::size,
                                .values = {"32K"}}},
                .cost = allgather_segmented_ring_cost,
                .run = allgather_segmented_ring});
}

}  // namespace collsim
