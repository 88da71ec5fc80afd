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
          exchange_blocks, slots,
          BlockExchange{moving, ring.at(+digit * weight), moving, ring.at(-digit * weight)},
          nullptr));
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
Task alltoall_on_even_nodes(Comm comm, Call call) {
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

// The slot of `node` that relays a rank's bundle: the rank's own slot, if the node has it.
int relay_slot(const NodeGrid& grid, int rank, int node) {
  const int slot = grid.slot_of(rank);
  return slot < grid.size_of(node) ? slot : (slot + grid.node_of(rank)) % grid.size_of(node);
}

// The inbox gets a bundle from each of the `senders`, with a block for each rank of this node.
Task exchange_bundles(Comm comm, const NodeGrid* grid, Blocks outgoing, const BlockList* senders,
                      Blocks inbox) {
  const int own_node = grid->node_of(comm.rank());
  const Scratch outbox =
      comm.scratch(outgoing.whole(), outgoing.range(0, grid->max_slots()).count());
  for (int step = 0; step < grid->nodes(); ++step) {
    const int to = (own_node + step) % grid->nodes();
    const int from = (own_node + grid->nodes() - step) % grid->nodes();
    Batch arrivals;
    for (int index = 0; const int sender : *senders) {
      if (grid->node_of(sender) == from) arrivals.post(comm.recv(inbox[index], sender));
      ++index;
    }
    BlockList receivers;
    for (int slot = 0; slot < grid->size_of(to); ++slot)
      receivers.push_back(grid->rank_at(to, slot));
    const Buffer bundle = outbox.first(count_in(outgoing, receivers));
    const Task packing = pack(comm, outgoing, std::move(receivers), bundle);
    co_await packing;
    co_await comm.send(bundle, grid->rank_at(to, relay_slot(*grid, comm.rank(), to)));
    co_await arrivals.drain();
  }
}

// Bundles differ in size, so both steps are pairwise exchanges of uneven messages.
Task alltoall_on_uneven_nodes(Comm comm, Call call) {
  const NodeGrid grid(comm);
  const int slots = grid.node.size();
  std::vector<BlockList> senders(static_cast<std::size_t>(slots));  // by the slot that relays them
  for (int rank = 0; rank < comm.size(); ++rank)
    senders[static_cast<std::size_t>(relay_slot(grid, rank, grid.node_of(comm.rank())))].push_back(
        rank);
  const BlockList& own_senders = senders[static_cast<std::size_t>(grid.node.rank())];
  const auto bundles = static_cast<int>(own_senders.size());
  const Blocks incoming = call.output.split(comm.size());
  const std::uint64_t count = incoming.range(0, slots).count() * own_senders.size();
  const Scratch by_sender = comm.scratch(call.input, count);
  const Scratch by_slot = comm.scratch(call.input, count);
  co_await exchange_bundles(comm, &grid, call.input.split(comm.size()), &own_senders,
                            by_sender.split(bundles));
  co_await transpose(comm, by_sender, by_slot, bundles, slots);

  const Ring ring(grid.node);
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  for (int step = 0; step < slots; ++step) {
    const BlockList& relayed = senders[static_cast<std::size_t>(ring.at(-step))];
    Buffer bundle = by_slot.split(slots)[ring.at(+step)];
    if (step > 0) {
      const Buffer arriving = inbox.first(count_in(incoming, relayed));
      co_await grid.node.sendrecv(bundle, ring.at(+step), arriving, ring.at(-step));
      bundle = arriving;
    }
    const Task unpacking = unpack(comm, bundle, incoming, relayed);
    co_await unpacking;
  }
}

Task alltoall_hierarchical(Comm comm, Call call) {
  return NodeGrid(comm).is_uneven() ? alltoall_on_uneven_nodes(comm, call)
                                    : alltoall_on_even_nodes(comm, call);
}

std::string alltoall_hierarchical_refusal(const Job& job, const Settings& settings) {
  if (job.node_map && std::ranges::any_of(settings.values(), [](const Settings::Value& step) {
        return step.variant->algorithm->name != "pairwise";
      }))
    return "on uneven nodes, both of its steps must be pairwise";
  return layers_refusal(job, settings);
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
                .parameters = {between_parameter(Operation::alltoall, {"pairwise"}),
                               algorithm_parameter("within", "the one within a node",
                                                   Operation::alltoall, {"pairwise"})},
                .refusal = alltoall_hierarchical_refusal,
                .cost = alltoall_hierarchical_cost,
                .run = alltoall_hierarchical});
}

}  // namespace collsim
