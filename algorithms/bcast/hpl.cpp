#include "algorithms/bcast/hpl.hpp"

#include <set>

#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/spread.hpp"
#include "algorithms/patterns/tree_flow.hpp"

namespace collsim {
namespace {

// The positions to which the root sends directly. Each heads a chain that ends before the next.
std::set<int> hpl_heads(int size, bool is_modified, bool has_two_rings) {
  std::set<int> heads{1, is_modified ? 2 : 1, has_two_rings ? (size + 1) / 2 : 1};
  heads.erase(heads.lower_bound(size), heads.end());
  return heads;
}

template <bool Modified, bool TwoRings>
Task hpl_rings(Comm comm, Call call) {
  return bcast_down(comm, hpl_ring_neighbors(FromRoot(comm, call.root), Modified, TwoRings),
                    {call.output.split(1)});
}

template <bool Modified, bool TwoRings>
Cost hpl_rings_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  if (model.ranks() == 1) return {};
  const std::set<int> heads = hpl_heads(model.ranks(), Modified, TwoRings);
  const int steps = static_cast<int>(heads.size()) + model.ranks() - 1 - *heads.rbegin();
  return {steps * model.shift(1, bytes).seconds, model.messages(model.ranks() - 1)};
}

// Scatters, then rolls: each rank swaps pieces with its two neighbours alternately.
template <bool Modified>
Task hpl_long(Comm comm, Call call) {
  const bool serves_next_owner = Modified && comm.size() > 1;
  if (serves_next_owner && Ring(comm).at(-1) == call.root) {
    co_await comm.recv(call.output, call.root);
    co_return;
  }
  if (serves_next_owner && comm.rank() == call.root)
    co_await comm.send(call.output, Ring(comm).at(+1));

  const FromRoot places(comm, call.root, serves_next_owner ? 1 : 0);
  const int position = places.position();
  const Blocks pieces = call.output.split(places.size());
  co_await scatter_in_place(comm, places, pieces);
  for (int step = 0; step + 1 < places.size(); ++step) {
    const int side = (position + step) % 2 == 0 ? +1 : -1;
    const int peer = places.rank_at(position + side);
    co_await comm.sendrecv(pieces[places.wrapped(position - side * (step / 2))], peer,
                           pieces[places.wrapped(position + side * (step / 2 + 1))], peer);
  }
}

template <bool Modified>
Cost hpl_long_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  if (model.ranks() == 1) return {};
  const int size = model.ranks() - (Modified ? 1 : 0);
  Cost total = binomial_scatter_cost(model, bytes) +
               (size - 1) * model.exchange(model.ranks() / 2, bytes / size, size);
  if (Modified) total.seconds += model.exchange(1, bytes, 1).seconds;
  return total;
}

}  // namespace

TreeNeighbors hpl_ring_neighbors(const FromRoot& places, bool is_modified, bool has_two_rings) {
  const int position = places.position();
  const std::set<int> heads = hpl_heads(places.size(), is_modified, has_two_rings);
  TreeNeighbors tree;
  if (position == 0) {
    for (const int head : heads) tree.children.push_back(places.rank_at(head));
  } else {
    tree.parent = places.rank_at(heads.contains(position) ? 0 : position - 1);
    if (position + 1 < places.size() && !heads.contains(position + 1))
      tree.children.push_back(places.rank_at(position + 1));
  }
  return tree;
}

void add_bcast_hpl(Registry& registry) {
  const auto add = [&](const char* name, const char* summary, const char* formula,
                       decltype(Algorithm::cost) cost, Task (*run)(Comm, Call)) {
    registry.add({.operation = Operation::bcast,
                  .name = name,
                  .summary = summary,
                  .formula = formula,
                  .source = sources::hpl,
                  .cost = std::move(cost),
                  .run = run});
  };
  add("hpl_1ring", "HPL's BCAST 0: one chain", "(P-1)*(a + n*b)", hpl_rings_cost<false, false>,
      hpl_rings<false, false>);
  add("hpl_1ringm", "HPL's BCAST 1: the next rank, then one chain", "(P-1)*(a + n*b)",
      hpl_rings_cost<true, false>, hpl_rings<true, false>);
  add("hpl_2ring", "HPL's BCAST 2: two chains", "(P/2+1)*(a + n*b)", hpl_rings_cost<false, true>,
      hpl_rings<false, true>);
  add("hpl_2ringm", "HPL's BCAST 3: the next rank, then two chains", "(P/2+2)*(a + n*b)",
      hpl_rings_cost<true, true>, hpl_rings<true, true>);
  add("hpl_long", "HPL's BCAST 4: scatter, then roll", "(lg(P)+P-1)*a + 2*(P-1)/P*n*b",
      hpl_long_cost<false>, hpl_long<false>);
  add("hpl_longm", "HPL's BCAST 5: the next rank, then scatter and roll",
      "about (lg(P)+P)*a + (3*P-5)/(P-1)*n*b", hpl_long_cost<true>, hpl_long<true>);
}

}  // namespace collsim
