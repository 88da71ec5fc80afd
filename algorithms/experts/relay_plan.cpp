#include "algorithms/experts/relay_plan.hpp"

#include <algorithm>
#include <tuple>

#include "algorithms/experts/expert_kernel.hpp"

namespace collsim {
namespace {

using Pick = TokenRouting::Pick;

// Cuts the picks wherever the block, the source or `key` changes.
std::vector<RelayPlan::Picks> runs_of_picks(RelayPlan::Picks rest, const auto& key) {
  std::vector<RelayPlan::Picks> runs;
  while (!rest.empty()) {
    const Pick& first = rest.front();
    const auto end = std::ranges::find_if(rest, [&](const Pick& pick) {
      return pick.block != first.block || pick.source != first.source || key(pick) != key(first);
    });
    runs.emplace_back(rest.begin(), end);
    rest = {end, rest.end()};
  }
  return runs;
}

// Appends a pick behind the last of those from `first` on that have its key, or else at the end.
// Sorting by rank would give each rank another order, and so prevent folding.
void append_grouped(std::vector<Pick>& picks, std::ptrdiff_t first, const Pick& pick,
                    const auto& key) {
  const auto stop = picks.rend() - first;
  const auto last =
      std::find_if(picks.rbegin(), stop, [&](const Pick& each) { return key(each) == key(pick); });
  picks.insert(last == stop ? picks.end() : last.base(), pick);
}

int host_of_pick(const Pick& pick) { return pick.host; }

}  // namespace

RelayPlan::RelayPlan(const Comm& comm, const TokenRouting& routing)
    : grid_(NodeGrid::of_domains(comm)) {
  const int rank = comm.rank();
  const int home = grid_.node_of(rank);
  const auto domain_of = [this](const Pick& pick) { return grid_.node_of(pick.host); };
  list_peers(comm);
  const auto add_relayed = [&](int source, int block) {
    const std::ptrdiff_t first = std::ssize(relayed_picks_);
    for (const Pick& pick : routing.picks_of(source, block)) {
      if (domain_of(pick) == home) append_grouped(relayed_picks_, first, pick, host_of_pick);
    }
  };
  for (int block = 0; block < routing.blocks(); ++block) {
    const std::ptrdiff_t first = std::ssize(own_picks_);
    for (const Pick& pick : routing.picks_of(rank, block))
      append_grouped(own_picks_, first, pick, domain_of);
    add_relayed(rank, block);
    for (const int source : sources) add_relayed(source, block);
  }
  const Picks arrivals = routing.arrivals_at(rank);
  hosted_picks_.assign(arrivals.begin(), arrivals.end());
  // The order in which each relay of this domain has its sources.
  std::ranges::stable_sort(hosted_picks_, {}, [&](const Pick& pick) {
    return std::tuple(pick.block,
                      (grid_.node_of(pick.source) - home + grid_.nodes()) % grid_.nodes(),
                      grid_.slot_of(pick.source) / grid_.size_of(home));
  });
  own = runs_of_picks(own_picks_, domain_of);
  relayed = runs_of_picks(relayed_picks_, domain_of);
  hosted = by_host(hosted_picks_);
}

std::vector<RelayPlan::Picks> RelayPlan::by_host(Picks picks) {
  return runs_of_picks(picks, host_of_pick);
}

void RelayPlan::list_peers(const Comm& comm) {
  const int rank = comm.rank();
  const int home = grid_.node_of(rank);
  const int size = grid_.size_of(home);
  for (int step = 1; step < grid_.nodes(); ++step) {
    const int domain = (home + step) % grid_.nodes();
    relays.push_back(relay_in(domain, rank));
    for (int slot = grid_.slot_of(rank); slot < grid_.size_of(domain); slot += size)
      sources.push_back(grid_.rank_at(domain, slot));
  }
  neighbours = peers_from_here(comm);
  std::erase_if(neighbours, [&](int peer) { return grid_.node_of(peer) != home; });
}

}  // namespace collsim
