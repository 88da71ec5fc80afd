#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_plans.hpp"
#include "algorithms/patterns/hypercube.hpp"

namespace collsim {
namespace {

// Only the far order leaves each corner with its own blocks. The other orders need this last step.
Task send_blocks_to_owners(Comm comm, Hypercube cube, Blocks blocks, Buffer output) {
  const int place = cube.place();
  const int owner = cube.rank_at(place);
  Request to_outsider;
  if (cube.first_rank(place) != owner) to_outsider = comm.send(blocks[owner - 1], owner - 1);
  if (owner == comm.rank()) {
    co_await comm.copy(blocks[owner], into(output));
  } else {
    co_await comm.sendrecv(blocks[owner], owner, output,
                           cube.rank_at(cube.corner_with(cube.corner())));
  }
  co_await to_outsider;
}

template <Hypercube::Order Order>
Task reduce_scatter_halving(Comm comm, Call call) {
  const Hypercube cube(comm, Order);
  if (cube.is_outside()) {
    co_await comm.send(call.input, cube.partner());
    co_await comm.recv(call.output, cube.rank_at(cube.corner_with(cube.corner())));
    co_return;
  }
  const Scratch work = comm.scratch(call.input, call.input.count());
  Buffer partial = call.input;
  if (cube.is_paired()) {
    co_await comm.recv_reduce(cube.partner(), partial, into(work), call.op);
    partial = work;
  }
  const auto corners = [&](const Buffer& data, int first, int width) {
    return data.split(comm.size()).range(cube.first_rank(first), cube.first_rank(first + width));
  };
  for (int step = 0, width = cube.size() / 2; step < cube.steps(); ++step, width /= 2) {
    const int kept = cube.place() / width * width;
    co_await comm.sendrecv_reduce(corners(partial, kept ^ width, width), cube.peer(step),
                                  cube.peer(step), corners(partial, kept, width),
                                  into(corners(work, kept, width)), call.op);
    partial = work;
  }
  co_await send_blocks_to_owners(comm, cube, partial.split(comm.size()), call.output);
}

template <Hypercube::Order Order>
Cost reduce_scatter_halving_cost(const CostModel& model, double bytes,
                                 const Settings& /*settings*/) {
  const int corners = Hypercube::size_for(model.ranks());
  const int extra = model.ranks() - corners;
  const double block = bytes / model.ranks();
  Cost total = halving_cost(model, Order, bytes, true);
  if (extra > 0)
    total += model.exchange(1, bytes, extra) + model.reduce_on_receipt(bytes) +
             model.exchange(1, block, extra);
  if (Order != Hypercube::Order::far && corners > 2)
    total += model.exchange(corners / 2, block, corners - 1);
  return total;
}

// Each step swaps all blocks except those of the ranks already reduced into the sender.
Task reduce_scatter_doubling(Comm comm, Call call) {
  std::vector<BlockExchange> exchanges;
  for (int width = 1; width < comm.size(); width *= 2) {
    const int peer = comm.rank() ^ width;
    BlockExchange& exchange = exchanges.emplace_back(BlockExchange{{}, peer, {}, peer});
    for (int block = 0; block < comm.size(); ++block) {
      if (block / width != comm.rank() / width) exchange.outgoing.push_back(block);
      if (block / width != peer / width) exchange.incoming.push_back(block);
    }
  }
  return reduce_scatter_by_exchanges(comm, call, std::move(exchanges));
}

Cost reduce_scatter_doubling_cost(const CostModel& model, double bytes,
                                  const Settings& /*settings*/) {
  Cost total;
  for (int width = 1; width < model.ranks(); width *= 2) {
    const double moved = bytes - width * bytes / model.ranks();
    total += model.exchange(width, moved, model.ranks()) + model.copy(moved) + model.reduce(moved);
  }
  return total;
}

}  // namespace

void add_reduce_scatter_halving(Registry& registry) {
  using enum Hypercube::Order;
  registry.add({.operation = Operation::reduce_scatter,
                .name = "recursive_halving",
                .summary = "swaps half of what is left, the farthest rank first",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::mpich,
                .cost = reduce_scatter_halving_cost<far>,
                .run = reduce_scatter_halving<far>});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "butterfly",
                .summary = "halves with the nearest rank first, then sends each block home",
                .formula = "(lg(P)+1)*a + n*b",
                .source = "Träff, EuroPVM/MPI 2005",
                .cost = reduce_scatter_halving_cost<near>,
                .run = reduce_scatter_halving<near>});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "bine",
                .summary = "halves with Swing's partners, then sends each block home",
                .formula = "(lg(P)+1)*a + n*b",
                .source = sources::bine,
                .cost = reduce_scatter_halving_cost<swing>,
                .run = reduce_scatter_halving<swing>});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "recursive_doubling",
                .summary = "swaps nearly the whole vector log2 P times",
                .formula = "lg(P)*(a + n*b) - (P-1)/P*n*b",
                .source = sources::mpich,
                .refusal = unless_power_of_two,
                .cost = reduce_scatter_doubling_cost,
                .run = reduce_scatter_doubling});
}

}  // namespace collsim
