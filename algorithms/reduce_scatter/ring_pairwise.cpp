#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

Task reduce_scatter_ring(Comm comm, Call call) {
  return reduce_round_ring(comm, Ring(comm), {call.input.split(comm.size())}, call.output, call.op);
}

Cost reduce_scatter_ring_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const double block = bytes / model.ranks();
  return (model.ranks() - 1) * (model.shift(1, block) + model.reduce_on_receipt(block));
}

// Step k sends rank r + k its block.
Task reduce_scatter_pairwise(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.input.split(comm.size());
  Buffer partial = blocks[comm.rank()];
  for (int step = 1; step < comm.size(); ++step) {
    co_await comm.sendrecv_reduce(blocks[ring.at(+step)], ring.at(+step), ring.at(-step), partial,
                                  into(call.output), call.op);
    partial = call.output;
  }
  co_await comm.copy(partial, into(call.output));
}

Cost reduce_scatter_pairwise_cost(const CostModel& model, double bytes, const Settings& settings) {
  return pairwise_cost(model, bytes, settings) +
         model.reduce_on_receipt(bytes - bytes / model.ranks());
}

Task reduce_scatter_direct(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.input.split(comm.size());
  const Scratch inboxes =
      comm.scratch(call.output, call.output.count() * static_cast<std::uint64_t>(comm.size()));
  const Blocks inbox = inboxes.split(comm.size());
  Batch transfers;
  for (int step = 1; step < comm.size(); ++step)
    transfers.post(
        comm.sendrecv(blocks[ring.at(+step)], ring.at(+step), inbox[step], ring.at(-step)));
  co_await comm.copy(blocks[comm.rank()], into(call.output));
  co_await transfers.drain();
  for (int step = 1; step < comm.size(); ++step)
    co_await comm.reduce(inbox[step], call.output, into(call.output), call.op);
}

Cost reduce_scatter_direct_cost(const CostModel& model, double bytes, const Settings& settings) {
  return all_pairs_cost(model, bytes, settings) + model.reduce(bytes);
}

Task reduce_scatter_via_root(Comm comm, Call call) {
  const Scratch sum = comm.scratch(call.input, comm.rank() == 0 ? call.input.count() : 0);
  call.root = 0;
  co_await call.settings->algorithm("reduce")(comm, call.with_buffers(call.input, sum));
  co_await call.settings->algorithm("scatter")(comm, call.with_buffers(sum, call.output));
}

}  // namespace

void add_reduce_scatter_ring_pairwise(Registry& registry) {
  registry.add({.operation = Operation::reduce_scatter,
                .name = "ring",
                .summary = "passes partial results round a ring; for large messages",
                .formula = "(P-1)*(a + n/P*b)",
                .source = sources::ring,
                .cost = reduce_scatter_ring_cost,
                .run = reduce_scatter_ring});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "pairwise",
                .summary = "P-1 steps, each with one other rank",
                .formula = "(P-1)*(a + n/P*b)",
                .source = sources::mpich,
                .cost = reduce_scatter_pairwise_cost,
                .run = reduce_scatter_pairwise});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "direct",
                .summary = "sends every rank its block at once",
                .formula = "a + (P-1)/P*n*b",
                .source = sources::nccl,
                .cost = reduce_scatter_direct_cost,
                .run = reduce_scatter_direct,
                .all_at_once = true});
  registry.add({.operation = Operation::reduce_scatter,
                .name = "reduce_scatterv",
                .summary = "reduces to rank 0, which scatters",
                .formula = "as reduce + scatter",
                .source = sources::open_mpi,
                .parameters = {algorithm_parameter("reduce", "the first step", Operation::reduce,
                                                   {"binomial"}),
                               algorithm_parameter("scatter", "the second", Operation::scatterv,
                                                   {"linear"})},
                .refusal = sequence_refusal,
                .cost = sequence_cost,
                .run = reduce_scatter_via_root});
}

}  // namespace collsim
