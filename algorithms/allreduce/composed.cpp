#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"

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

// Completes an entry for reduce then bcast, or for reduce_scatter then allgather. Both steps
// default to the algorithm named `steps`.
Algorithm composed(Algorithm entry, Operation first, const std::string& steps) {
  const bool is_rooted = first == Operation::reduce;
  const Operation second = is_rooted ? Operation::bcast : Operation::allgather;
  entry.operation = Operation::allreduce;
  entry.parameters = {
      algorithm_parameter(std::string(name_of(first)), "the first step", first, {steps}),
      algorithm_parameter(std::string(name_of(second)), "the second", second, {steps})};
  entry.refusal = sequence_refusal;
  entry.cost = sequence_cost;
  entry.run = is_rooted ? allreduce_via_root : allreduce_via_blocks;
  return entry;
}

}  // namespace

void add_allreduce_composed(Registry& registry) {
  registry.add(composed({.name = "reduce_bcast",
                         .summary = "up a tree and down again; the fewest messages",
                         .formula = "2*lg(P)*(a + n*b)",
                         .source = sources::open_mpi},
                        Operation::reduce, "binomial"));
  registry.add(composed({.name = "linear",
                         .summary = "all send to rank 0, which sends back",
                         .formula = "P*a + 2*(P-1)*n*b",
                         .source = sources::open_mpi},
                        Operation::reduce, "linear"));
  registry.add(composed({.name = "circulant",
                         .summary = "the fewest bytes in 2 log2 P steps, for any P",
                         .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                         .source = sources::circulant},
                        Operation::reduce_scatter, "circulant"));
  registry.add(composed({.name = "swing",
                         .summary = "reduce-scatter then allgather, with partners that stay near",
                         .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                         .source = sources::swing},
                        Operation::reduce_scatter, "swing"));
}

}  // namespace collsim
