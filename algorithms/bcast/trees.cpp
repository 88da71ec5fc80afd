#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/tree_flow.hpp"

namespace collsim {
namespace {

struct BcastStyle {
  TreeShape shape;
  std::size_t at_once = SIZE_MAX;
};

// Completes an entry for segments that go down a tree.
Algorithm down_a_tree(Algorithm entry, BcastStyle (*style_for)(const Settings&)) {
  entry.operation = Operation::bcast;
  entry.cost = [=](const CostModel& model, double bytes, const Settings& settings) {
    const BcastStyle style = style_for(settings);
    return tree_cost(model, style.shape, bytes, {settings.size("segment"), style.at_once});
  };
  entry.run = [=](Comm comm, Call call) {
    const BcastStyle style = style_for(*call.settings);
    TreeNeighbors tree = style.shape.of(FromRoot(comm, call.root));
    const PipelineOptions options{std::min(style.at_once, tree.children.size())};
    return bcast_down(comm, std::move(tree), {call.output.segments(call.settings->size("segment"))},
                      options);
  };
  return entry;
}

std::size_t children_at_once(const Settings& settings, int radix) {
  return settings.choice("sends") == "together" ? SIZE_MAX : static_cast<std::size_t>(radix - 1);
}

BcastStyle binomial_style(const Settings& settings) {
  return {{settings.choice("first") == "far" ? TreeShape::knomial : TreeShape::near_first},
          children_at_once(settings, 2)};
}

BcastStyle knomial_style(const Settings& settings) {
  const int radix = settings.integer("radix");
  return {{TreeShape::knomial, radix}, children_at_once(settings, radix)};
}

// Odd positions lie under the root's first child, and carry the first half.
Task bcast_split_binary(Comm comm, Call call) {
  const FromRoot places(comm, call.root);
  const int position = places.position();
  const int own = (position + 1) % 2;
  const Blocks halves = call.output.split(2);
  std::array<Request, 2> flows;
  for (int half = 0; half < 2; ++half) {
    TreeNeighbors tree;
    if (position == 0 && half + 1 < comm.size()) tree.children.push_back(places.rank_at(half + 1));
    if (position > 0 && half == own) tree = TreeShape{TreeShape::binary}.of(places);
    const PipelineOptions options{tree.children.size()};
    flows.at(static_cast<std::size_t>(half)) = comm.fork(
        bcast_down, tree, Pieces{halves[half].segments(call.settings->size("segment"))}, options);
  }
  for (Request& flow : flows) co_await flow;

  const int peer = places.rank_at(own == 0 ? position + 1 : position - 1);
  if (position == 0) {
    if (comm.size() % 2 == 0) co_await comm.send(halves[1], peer);
  } else if (peer == call.root) {
    co_await comm.recv(halves[1], peer);
  } else {
    co_await comm.sendrecv(halves[own], peer, halves[1 - own], peer);
  }
}

Cost bcast_split_binary_cost(const CostModel& model, double bytes, const Settings& settings) {
  if (model.ranks() == 1) return {};
  return tree_cost(model, {TreeShape::binary}, bytes / 2, {settings.size("segment"), SIZE_MAX}) +
         model.exchange(1, bytes / 2, model.ranks() - 1);
}

}  // namespace

void add_bcast_trees(Registry& registry) {
  const Parameter sends = choice_parameter("sends", "to a level's children at a time, or to all",
                                           {"by_level", "together"});
  const Parameter whole = segment_parameter({"0"});
  const Parameter pipelined = segment_parameter({"64K", "1M"});

  registry.add(down_a_tree(
      {.name = "binomial",
       .summary = "down a binomial tree; for small messages",
       .formula = "s*lg(P)*(a + n/s*b)",
       .source = sources::mpich,
       .parameters = {whole, sends,
                      choice_parameter("first", "the child that heads the largest subtree",
                                       {"far", "near"})}},
      binomial_style));
  registry.add(down_a_tree({.name = "knomial",
                            .summary = "down a tree of radix k",
                            .formula = "s*logk(radix, P)*(a + (radix-1)*n/s*b)",
                            .source = sources::open_mpi,
                            .parameters = {radix_parameter({"4", "3"}), whole, sends}},
                           knomial_style));
  registry.add(
      down_a_tree({.name = "linear",
                   .summary = "the root sends to all others at once",
                   .formula = "s*(a + (P-1)*n/s*b)",
                   .source = sources::open_mpi,
                   .parameters = {whole}},
                  [](const Settings&) { return BcastStyle{{TreeShape::chains, INT32_MAX}}; }));
  registry.add(down_a_tree({.name = "pipeline",
                            .summary = "segments follow each other along one chain",
                            .formula = "(P-2+s)*(a + n/s*b)",
                            .source = sources::open_mpi,
                            .parameters = {pipelined}},
                           [](const Settings&) { return BcastStyle{{TreeShape::chains, 1}}; }));
  registry.add(down_a_tree({.name = "chain",
                            .summary = "segments follow each other along several chains",
                            .formula = "s*(a + fanout*n/s*b) + (ceil((P-1)/fanout)-1)*(a + n/s*b)",
                            .source = sources::open_mpi,
                            .parameters = {fanout_parameter(), segment_parameter({"64K"})}},
                           [](const Settings& settings) {
                             return BcastStyle{{TreeShape::chains, settings.integer("fanout")}};
                           }));
  registry.add(down_a_tree({.name = "binary",
                            .summary = "segments follow each other down a binary tree",
                            .formula = "about (s+lg(P)-1)*(a + 2*n/s*b)",
                            .source = sources::open_mpi,
                            .parameters = {pipelined}},
                           [](const Settings&) { return BcastStyle{{TreeShape::binary}}; }));
  registry.add(down_a_tree({.name = "bine",
                            .summary = "a binomial tree in base -2, whose edges are shorter",
                            .formula = "s*lg(P)*(a + n/s*b)",
                            .source = sources::bine,
                            .parameters = {whole},
                            .refusal = unless_power_of_two},
                           [](const Settings&) { return BcastStyle{{TreeShape::bine}, 1}; }));
  registry.add({.operation = Operation::bcast,
                .name = "split_binary",
                .summary = "each half goes down one side of a binary tree, and neighbours swap",
                .formula = "about (ceil(s/2)+lg(P)-1)*(a + n/ceil(s/2)*b) + a + n/2*b",
                .source = sources::open_mpi,
                .parameters = {pipelined},
                .cost = bcast_split_binary_cost,
                .run = bcast_split_binary});
}

}  // namespace collsim
