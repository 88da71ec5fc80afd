#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/rooted_blocks.hpp"
#include "algorithms/patterns/tree.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// As in MPI libraries, a v operation sends no empty block.
template <bool SkipsEmpty, bool AtOnce>
Task scatter_flat(Comm comm, Call call) {
  if (comm.rank() != call.root) {
    if (!SkipsEmpty || !call.output.empty()) co_await comm.recv(call.output, call.root);
    co_return;
  }
  const Blocks blocks = call.input_blocks(comm.size());
  Window sends(AtOnce ? static_cast<std::size_t>(comm.size()) : 1);
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == call.root || (SkipsEmpty && blocks[rank].empty())) continue;
    co_await sends.room();
    sends.post(comm.send(blocks[rank], rank));
  }
  co_await comm.copy(blocks[call.root], into(call.output));
  co_await sends.drain();
}

Task scatter_binomial(Comm comm, Call call) {
  const FromRoot places(comm, call.root);
  const TreeNeighbors tree = TreeShape{}.at(places.position(), comm.size());
  const SubtreeBlocks held(comm, places, call.input, call.output);
  if (tree.is_root() && call.root != 0) co_await rotate(comm, call.input, held.all(), call.root);
  if (!tree.is_root()) co_await comm.recv(held.all(), places.rank_at(tree.parent));
  for (const int child : tree.children)
    co_await comm.send(held.under(child), places.rank_at(child));
  co_await comm.copy(held.own(), into(call.output));
}

}  // namespace

void add_scatter_scatter(Registry& registry) {
  registry.add({.operation = Operation::scatter,
                .name = "binomial",
                .summary = "down a binomial tree; for small messages",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::mpich,
                .refusal = unless_blocks_are_equal,
                .cost = binomial_blocks_cost,
                .run = scatter_binomial});
  for (const Operation operation : {Operation::scatter, Operation::scatterv}) {
    const bool skips_empty = operation == Operation::scatterv;
    registry.add({.operation = operation,
                  .name = "direct",
                  .summary = "the root sends all blocks at once",
                  .formula = "a + (P-1)/P*n*b",
                  .source = sources::mpich,
                  .cost = at_once_cost,
                  .run = skips_empty ? scatter_flat<true, true> : scatter_flat<false, true>});
    registry.add({.operation = operation,
                  .name = "linear",
                  .summary = "the root sends each block in turn",
                  .formula = "(P-1)*(a + n/P*b)",
                  .source = sources::open_mpi,
                  .cost = in_turn_cost,
                  .run = skips_empty ? scatter_flat<true, false> : scatter_flat<false, false>});
  }
}

}  // namespace collsim
