#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/binomial_tree.hpp"

namespace collsim {
namespace {

// The nearest child comes first, as it is ready first.
// Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005.
Task run(Comm comm, Call call) {
  const BinomialTree tree(comm, call.root);
  const bool is_inner = !tree.is_root() && tree.has_child(1);
  const Scratch scratch = comm.scratch(call.input, is_inner ? call.input.count() : 0);
  Buffer result = call.output;
  if (is_inner) result = scratch;

  Buffer partial = call.input;
  for (int distance = 1; tree.has_child(distance); distance *= 2) {
    co_await comm.recv_reduce(tree.child(distance), partial, into(result), call.op);
    partial = result;
  }
  if (tree.is_root()) {
    co_await comm.copy(partial, into(call.output));
  } else {
    co_await comm.send(partial, tree.parent());
  }
}

// ceil(log2 P) * (alpha + n * (beta + gamma))
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return binomial_tree_cost(model, bytes, model.reduce_on_receipt(bytes));
}

}  // namespace

const Algorithm& reduce_binomial() {
  static const Algorithm entry{.operation = Operation::reduce,
                               .name = "binomial",
                               .summary = "up a binomial tree; for small messages",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
