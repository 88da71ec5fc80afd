#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/rooted_blocks.hpp"
#include "algorithms/patterns/tree.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// As in MPI libraries, a v operation sends no empty block.
template <bool SkipsEmpty, bool AtOnce>
Task gather_flat(Comm comm, Call call) {
  if (comm.rank() != call.root) {
    if (!SkipsEmpty || !call.input.empty()) co_await comm.send(call.input, call.root);
    co_return;
  }
  const Blocks blocks = call.output_blocks(comm.size());
  Window receives(AtOnce ? static_cast<std::size_t>(comm.size()) : 1);
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == call.root || (SkipsEmpty && blocks[rank].empty())) continue;
    co_await receives.room();
    receives.post(comm.recv(blocks[rank], rank));
  }
  co_await comm.copy(call.input, into(blocks[call.root]));
  co_await receives.drain();
}

// A rank sends only when the root asks. The root asks the next rank once the first segment arrives.
Task gather_linear_sync(Comm comm, Call call) {
  const std::uint64_t head = call.input.segments(call.settings->size("first")).largest();
  const auto tail_of = [head](const Buffer& block) {
    return block.slice(head, block.count() - head);
  };
  const Buffer nothing = call.input.first(0);
  if (comm.rank() != call.root) {
    co_await comm.recv(nothing, call.root);
    co_await comm.send(call.input.first(head), call.root);
    co_await comm.send(tail_of(call.input), call.root);
    co_return;
  }
  const Blocks blocks = call.output.split(comm.size());
  Batch tails;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == call.root) continue;
    Request first = comm.sendrecv(nothing, rank, blocks[rank].first(head), rank);
    tails.post(comm.recv(tail_of(blocks[rank]), rank));
    co_await first;
  }
  co_await comm.copy(call.input, into(blocks[call.root]));
  co_await tails.drain();
}

Cost gather_linear_sync_cost(const CostModel& model, double bytes, const Settings& settings) {
  if (model.ranks() == 1) return {};
  return in_turn_cost(model, bytes, settings) +
         (model.ranks() - 1) *
             Cost{model.exchange(model.ranks() / 2, 0, 1).seconds, model.messages(2)};
}

Task gather_binomial(Comm comm, Call call) {
  const FromRoot places(comm, call.root);
  const TreeNeighbors tree = TreeShape{}.at(places.position(), comm.size());
  const SubtreeBlocks held(comm, places, call.output, call.input);
  co_await comm.copy(call.input, into(held.own()));
  for (auto child = tree.children.rbegin(); child != tree.children.rend(); ++child)
    co_await comm.recv(held.under(*child), places.rank_at(*child));
  if (!tree.is_root()) co_await comm.send(held.all(), places.rank_at(tree.parent));
  if (tree.is_root() && call.root != 0)
    co_await rotate(comm, held.all(), call.output, comm.size() - call.root);
}

}  // namespace

void add_gather_gather(Registry& registry) {
  registry.add({.operation = Operation::gather,
                .name = "binomial",
                .summary = "up a binomial tree; for small messages",
                .formula = "lg(P)*a + (P-1)/P*n*b",
                .source = sources::mpich,
                .refusal = unless_blocks_are_equal,
                .cost = binomial_blocks_cost,
                .run = gather_binomial});
  for (const Operation operation : {Operation::gather, Operation::gatherv}) {
    const bool skips_empty = operation == Operation::gatherv;
    registry.add({.operation = operation,
                  .name = "direct",
                  .summary = "all send to the root at once",
                  .formula = "a + (P-1)/P*n*b",
                  .source = sources::mpich,
                  .cost = at_once_cost,
                  .run = skips_empty ? gather_flat<true, true> : gather_flat<false, true>});
    registry.add({.operation = operation,
                  .name = "linear",
                  .summary = "the root takes each block in turn",
                  .formula = "(P-1)*(a + n/P*b)",
                  .source = sources::open_mpi,
                  .cost = in_turn_cost,
                  .run = skips_empty ? gather_flat<true, false> : gather_flat<false, false>});
  }
  registry.add({.operation = Operation::gather,
                .name = "linear_sync",
                .summary = "the root asks for each block in turn",
                .formula = "about max(2*(P-1)*a + (P-1)*min(first, n/P)*b + a, (P-1)/P*n*b)",
                .source = sources::open_mpi,
                .parameters = {{.name = "first",
                                .help = "the part that the root waits for; 0 for the whole block",
                                .type = Parameter::Type::size,
                                .values = {"1K"},
                                .least = 0}},
                .refusal = unless_blocks_are_equal,
                .cost = gather_linear_sync_cost,
                .run = gather_linear_sync});
}

}  // namespace collsim
