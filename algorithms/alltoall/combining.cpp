#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_moves.hpp"
#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/rooted_blocks.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// Slot j holds the block for rank r + j, and moves on by one digit of j in each round.
Task alltoall_bruck(Comm comm, Call call) {
  const Ring ring(comm);
  const int radix = call.settings->integer("radix");
  const Scratch scratch = comm.scratch(call.input, call.input.count());
  const Blocks slots = scratch.split(comm.size());
  co_await rotate(comm, call.input, scratch, comm.rank());

  for (int weight = 1; weight < comm.size(); weight *= radix) {
    Batch round;
    for (int digit = 1; digit < radix && digit * weight < comm.size(); ++digit) {
      BlockList moving;
      for (int slot = 0; slot < comm.size(); ++slot) {
        if (slot / weight % radix == digit) moving.push_back(slot);
      }
      round.post(comm.fork(
          trade_blocks, slots,
          BlockTrade{moving, ring.at(+digit * weight), moving, ring.at(-digit * weight)}, nullptr));
    }
    co_await round.drain();
  }
  const Blocks incoming = call.output.split(comm.size());
  for (int slot = 0; slot < comm.size(); ++slot)
    co_await comm.copy(slots[slot], into(incoming[ring.at(-slot)]));
}

Cost alltoall_bruck_cost(const CostModel& model, double bytes, const Settings& settings) {
  const int radix = settings.integer("radix");
  Cost total = model.copy(2 * bytes);
  for (int weight = 1; weight < model.ranks(); weight *= radix) {
    const int peers = std::min(radix - 1, (model.ranks() - 1) / weight);
    const double each = bytes / (peers + 1);
    total += model.burst(weight, peers, each, model.ranks()) + model.copy(2 * peers * each);
  }
  return total;
}

// Blocks travel in bundles along one side of the grid, and then along the other.
Task alltoall_hierarchical(Comm comm, Call call) {
  const NodeGrid grid(comm);
  const Comm slow = grid.in_blocks ? grid.rail : grid.node;
  const Comm fast = grid.in_blocks ? grid.node : grid.rail;
  const Variant& along_slow = call.settings->algorithm(grid.in_blocks ? "between" : "within");
  const Variant& along_fast = call.settings->algorithm(grid.in_blocks ? "within" : "between");
  const Scratch scratch = comm.scratch(call.input, call.input.count());

  co_await along_slow(slow, call.with_buffers(call.input, scratch));
  co_await transpose(comm, scratch, call.output, slow.size(), fast.size());
  co_await along_fast(fast, call.with_buffers(call.output, scratch));
  co_await transpose(comm, scratch, call.output, fast.size(), slow.size());
}

Cost alltoall_hierarchical_cost(const CostModel& model, double bytes, const Settings& settings) {
  return settings.algorithm("between").cost(model.across_nodes(), bytes) +
         settings.algorithm("within").cost(model.within_node(), bytes) + model.copy(2 * bytes);
}

}  // namespace

void add_alltoall_combining(Registry& registry) {
  registry.add({.operation = Operation::alltoall,
                .name = "bruck",
                .summary = "combines blocks in log P rounds; for small messages",
                .formula = "logk(radix, P)*(a + (radix-1)/radix*n*b)",
                .source = sources::bruck,
                .parameters = {radix_parameter({"2", "4"})},
                .cost = alltoall_bruck_cost,
                .run = alltoall_bruck});
  registry.add({.operation = Operation::alltoall,
                .name = "hierarchical",
                .summary = "bundles go along each rail, and are shared out within the node",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {algorithm_parameter("between", "the alltoall between nodes",
                                                   Operation::alltoall, {"pairwise"}),
                               algorithm_parameter("within", "the one within a node",
                                                   Operation::alltoall, {"pairwise"})},
                .refusal = layers_refusal,
                .cost = alltoall_hierarchical_cost,
                .run = alltoall_hierarchical});
}

}  // namespace collsim
