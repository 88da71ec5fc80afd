#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

Task allreduce_via_root(Comm comm, Call call) {
  call.root = 0;
  co_await call.settings->algorithm("reduce")(comm, call);
  co_await call.settings->algorithm("bcast")(comm, call.with_buffers(call.output, call.output));
}

Task allreduce_via_blocks(Comm comm, Call call) {
  const Buffer own = call.output.split(comm.size())[comm.rank()];
  co_await call.settings->algorithm("reduce_scatter")(comm, call.with_buffers(call.input, own));
  co_await call.settings->algorithm("allgather")(comm, call.with_buffers(own, call.output));
}

// Completes an entry for one step of that name and then the other.
Algorithm through_root(Algorithm entry, const std::string& steps) {
  entry.parameters = {algorithm_parameter("reduce", "the first step", Operation::reduce, {steps}),
                      algorithm_parameter("bcast", "the second", Operation::bcast, {steps})};
  entry.refusal = sequence_refusal;
  entry.cost = sequence_cost;
  entry.run = allreduce_via_root;
  return entry;
}

Algorithm through_blocks(Algorithm entry, const std::string& steps) {
  entry.parameters = {
      algorithm_parameter("reduce_scatter", "the first step", Operation::reduce_scatter, {steps}),
      algorithm_parameter("allgather", "the second", Operation::allgather, {steps})};
  entry.refusal = sequence_refusal;
  entry.cost = sequence_cost;
  entry.run = allreduce_via_blocks;
  return entry;
}

}  // namespace

void add_allreduce_composed(Registry& registry) {
  registry.add(through_root({.operation = Operation::allreduce,
                             .name = "reduce_bcast",
                             .summary = "up a tree and down again; the fewest messages",
                             .formula = "2*lg(P)*(a + n*b)",
                             .source = sources::open_mpi},
                            "binomial"));
  registry.add(through_root({.operation = Operation::allreduce,
                             .name = "linear",
                             .summary = "all send to rank 0, which sends back",
                             .formula = "P*a + 2*(P-1)*n*b",
                             .source = sources::open_mpi},
                            "linear"));
  registry.add(through_blocks({.operation = Operation::allreduce,
                               .name = "circulant",
                               .summary = "the fewest bytes in 2 log2 P steps, for any P",
                               .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                               .source = sources::circulant},
                              "circulant"));
  registry.add(
      through_blocks({.operation = Operation::allreduce,
                      .name = "swing",
                      .summary = "reduce-scatter then allgather, with partners that stay near",
                      .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                      .source = sources::swing},
                     "swing"));
}

}  // namespace collsim
