#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/tree_flow.hpp"

namespace collsim {
namespace {

// Completes an entry for segments that go up a tree.
Algorithm up_a_tree(Algorithm entry, TreeShape (*shape_for)(const Settings&)) {
  entry.operation = Operation::reduce;
  entry.cost = [=](const CostModel& model, double bytes, const Settings& settings) {
    return tree_cost(model, shape_for(settings), bytes, {settings.size("segment"), 1, true});
  };
  entry.run = [=](Comm comm, Call call) {
    return reduce_up(comm, shape_for(*call.settings).of(FromRoot(comm, call.root)),
                     {call.input.segments(call.settings->size("segment"))}, call.output, call.op);
  };
  return entry;
}

// The tree is the same for every root, and ends at the last rank, which passes the result on.
Task reduce_in_order(Comm comm, Call call) {
  const int last = comm.size() - 1;
  TreeNeighbors tree = TreeShape{TreeShape::in_order}.at(last - comm.rank(), comm.size());
  if (!tree.is_root()) tree.parent = last - tree.parent;
  for (int& child : tree.children) child = last - child;
  const bool forwards = comm.rank() == last && call.root != last;
  const Scratch sum = comm.scratch(call.input, forwards ? call.input.count() : 0);
  const Buffer result = forwards ? Buffer(sum) : call.output;

  co_await reduce_up(comm, tree, {call.input.segments(call.settings->size("segment"))}, result,
                     call.op);
  if (forwards) co_await comm.send(sum, call.root);
  if (comm.rank() == call.root && call.root != last) co_await comm.recv(call.output, last);
}

Cost reduce_in_order_cost(const CostModel& model, double bytes, const Settings& settings) {
  if (model.ranks() == 1) return {};
  return tree_cost(model, {TreeShape::in_order}, bytes, {settings.size("segment"), 1, true}) +
         model.exchange(model.ranks() / 2, bytes, 1);
}

}  // namespace

void add_reduce_trees(Registry& registry) {
  const Parameter whole = segment_parameter({"0"});
  const Parameter pipelined = segment_parameter({"64K", "1M"});

  registry.add(up_a_tree({.name = "binomial",
                          .summary = "up a binomial tree; for small messages",
                          .formula = "s*lg(P)*(a + n/s*b)",
                          .source = sources::mpich,
                          .parameters = {whole}},
                         [](const Settings&) { return TreeShape{}; }));
  registry.add(up_a_tree({.name = "knomial",
                          .summary = "up a tree of radix k",
                          .formula = "s*logk(radix, P)*(radix-1)*(a + n/s*b)",
                          .source = sources::open_mpi,
                          .parameters = {radix_parameter({"4", "3"}), whole}},
                         [](const Settings& settings) {
                           return TreeShape{TreeShape::knomial, settings.integer("radix")};
                         }));
  registry.add(up_a_tree({.name = "linear",
                          .summary = "the root takes each vector in turn",
                          .formula = "s*(P-1)*(a + n/s*b)",
                          .source = sources::open_mpi,
                          .parameters = {whole}},
                         [](const Settings&) { return TreeShape{TreeShape::chains, INT32_MAX}; }));
  registry.add(up_a_tree({.name = "pipeline",
                          .summary = "segments follow each other along one chain",
                          .formula = "(P-2+s)*(a + n/s*b)",
                          .source = sources::open_mpi,
                          .parameters = {pipelined}},
                         [](const Settings&) { return TreeShape{TreeShape::chains, 1}; }));
  registry.add(up_a_tree({.name = "chain",
                          .summary = "segments follow each other along several chains",
                          .formula = "about (s*fanout + ceil((P-1)/fanout)-1)*(a + n/s*b)",
                          .source = sources::open_mpi,
                          .parameters = {fanout_parameter(), segment_parameter({"64K"})}},
                         [](const Settings& settings) {
                           return TreeShape{TreeShape::chains, settings.integer("fanout")};
                         }));
  registry.add(up_a_tree({.name = "binary",
                          .summary = "segments follow each other up a binary tree",
                          .formula = "2*(s+lg(P)-2)*(a + n/s*b)",
                          .source = sources::open_mpi,
                          .parameters = {pipelined}},
                         [](const Settings&) { return TreeShape{TreeShape::binary}; }));
  registry.add(up_a_tree({.name = "bine",
                          .summary = "a binomial tree in base -2, whose edges are shorter",
                          .formula = "s*lg(P)*(a + n/s*b)",
                          .source = sources::bine,
                          .parameters = {whole},
                          .refusal = unless_power_of_two},
                         [](const Settings&) { return TreeShape{TreeShape::bine}; }));
  registry.add({.operation = Operation::reduce,
                .name = "in_order_binary",
                .summary = "a binary tree that keeps the order of ranks",
                .formula = "2*(s+lg(P)-2)*(a + n/s*b) + a + n*b",
                .source = sources::open_mpi,
                .parameters = {segment_parameter({"64K"})},
                .cost = reduce_in_order_cost,
                .run = reduce_in_order});
}

}  // namespace collsim
