// One rank's part in moving tokens by way of a relay in each NVLink domain.
#pragma once

#include <vector>

#include "algorithms/patterns/node_grid.hpp"
#include "collsim/token_routing.hpp"

namespace collsim {

// A source's relay in a domain is the rank in the source's slot, modulo the domain's size. So a
// source is its own relay in its own domain. All lists follow the order of the blocks, and the two
// ends of a pair of ranks list what passes between them in the same order.
class RelayPlan {
 public:
  using Picks = TokenRouting::Picks;

  RelayPlan(const Comm& comm, const TokenRouting& routing);
  RelayPlan(const RelayPlan&) = delete;
  RelayPlan& operator=(const RelayPlan&) = delete;

  // The relay of a pick: in its host's domain, for its source.
  [[nodiscard]] int relay_of(const TokenRouting::Pick& pick) const {
    return relay_in(grid_.node_of(pick.host), pick.source);
  }
  // Cuts the picks of an entry of `relayed` into those of each host.
  static std::vector<Picks> by_host(Picks picks);

  // Each entry has picks of one block of one source:
  std::vector<Picks> own;      // of the caller, in one domain
  std::vector<Picks> relayed;  // of the caller or of one of `sources`, in the caller's domain
  std::vector<Picks> hosted;   // of any source, on the caller

  std::vector<int> relays;      // the caller's, in the other domains
  std::vector<int> sources;     // in other domains, whose relay the caller is
  std::vector<int> neighbours;  // the other ranks of the caller's domain

 private:
  [[nodiscard]] int relay_in(int domain, int source) const {
    return grid_.rank_at(domain, grid_.slot_of(source) % grid_.size_of(domain));
  }
  void list_peers(const Comm& comm);

  NodeGrid grid_;
  std::vector<TokenRouting::Pick> own_picks_;
  std::vector<TokenRouting::Pick> relayed_picks_;
  std::vector<TokenRouting::Pick> hosted_picks_;
};

}  // namespace collsim
