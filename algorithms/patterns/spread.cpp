#include "algorithms/patterns/spread.hpp"

#include "algorithms/patterns/tree.hpp"

namespace collsim {
namespace {

Buffer run_of(const Blocks& blocks, int first, int length) {
  return blocks.range(std::min(first, blocks.size()), std::min(first + length, blocks.size()));
}

}  // namespace

Task scatter_in_place(Comm comm, FromRoot places, Blocks blocks) {
  const int position = places.position();
  const TreeNeighbors tree = TreeShape{}.at(position, places.size());
  if (!tree.is_root()) {
    const Buffer subtree = run_of(blocks, position, position - tree.parent);
    if (!subtree.empty()) co_await comm.recv(subtree, places.rank_at(tree.parent));
  }
  for (const int child : tree.children) {
    const Buffer subtree = run_of(blocks, child, child - position);
    if (!subtree.empty()) co_await comm.send(subtree, places.rank_at(child));
  }
}

Cost binomial_scatter_cost(const CostModel& model, double bytes) {
  Cost total;
  for (int distance = 1; distance < model.ranks(); distance *= 2) {
    total += model.exchange(distance,
                            std::min(distance, model.ranks() - distance) * bytes / model.ranks(),
                            (model.ranks() + distance - 1) / (2 * distance));
  }
  return total;
}

Task gather_by_doubling(Comm comm, FromRoot places, Blocks blocks) {
  const int position = places.position();
  for (int width = 1; width < places.size(); width *= 2) {
    const int own_half = position / width * width;
    const Buffer theirs = run_of(blocks, own_half ^ width, width);
    if (const int peer = position ^ width; peer < places.size())
      co_await comm.sendrecv(run_of(blocks, own_half, width), places.rank_at(peer), theirs,
                             places.rank_at(peer));

    const int served = places.size() - own_half - width;  // lower-half ranks with a peer
    if ((position & width) != 0 || served <= 0 || served >= width) continue;
    for (int distance = width / 2; distance >= 1; distance /= 2) {
      const int peer = position ^ distance;
      const auto has_them = [&](int member) { return member % (2 * distance) < served; };
      if (has_them(position) && !has_them(peer)) co_await comm.send(theirs, places.rank_at(peer));
      if (has_them(peer) && !has_them(position)) co_await comm.recv(theirs, places.rank_at(peer));
    }
  }
}

Cost doubling_cost(const CostModel& model, double bytes) {
  const int ranks = model.ranks();
  Cost total;
  for (int width = 1; width < ranks; width *= 2) {
    const int served = ranks % (2 * width) - width;
    const int paired = ranks / (2 * width) * 2 * width + 2 * std::max(served, 0);
    total += model.exchange(width, width * bytes / ranks, paired);
    if (served <= 0) continue;
    total.messages += model.messages(width - served);
    for (int distance = width / 2; 2 * distance > served && distance >= 1; distance /= 2)
      total.seconds += model.exchange(distance, served * bytes / ranks, 1).seconds;
  }
  return total;
}

}  // namespace collsim
