#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/binomial_tree.hpp"

namespace collsim {
namespace {

// The farthest child comes first, as it heads the largest subtree.
// Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005.
Task run(Comm comm, Call call) {
  const BinomialTree tree(comm, call.root);
  if (!tree.is_root()) co_await comm.recv(call.output, tree.parent());
  for (int distance = tree.span() / 2; distance >= 1; distance /= 2) {
    if (tree.has_child(distance)) co_await comm.send(call.output, tree.child(distance));
  }
}

// ceil(log2 P) * (alpha + n * beta)
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return binomial_tree_cost(model, bytes);
}

}  // namespace

const Algorithm& bcast_binomial() {
  static const Algorithm entry{.operation = Operation::bcast,
                               .name = "binomial",
                               .summary = "down a binomial tree; for small messages",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
