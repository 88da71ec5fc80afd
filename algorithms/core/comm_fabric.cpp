// The part of Comm that knows where ranks are in the fabric.
#include <algorithm>
#include <numeric>

#include "algorithms/core/runtime.hpp"
#include "models/base/hash.hpp"

namespace collsim {

namespace {

int position_in_fabric(const Layout& world, int rank) {
  return world.fabric->of_node[static_cast<std::size_t>(world.node_of(WorldRank{rank}))];
}

}  // namespace

std::vector<int> Comm::torus_dimensions() const {
  const Layout& world = runtime_->consult_layout(0);
  return world.fabric ? world.fabric->torus : std::vector<int>();
}

std::vector<int> Comm::torus_coordinates(int rank, Where where) const {
  const Layout& world = runtime_->consult_layout(0);
  rank = world_rank(rank, where);
  return world.fabric ? world.fabric->coordinates_of(position_in_fabric(world, rank))
                      : std::vector<int>();
}

int Comm::dragonfly_group(int rank, Where where) const {
  const Layout& world = runtime_->consult_layout(0);
  rank = world_rank(rank, where);
  return world.fabric && world.fabric->torus.empty() ? position_in_fabric(world, rank) : 0;
}

namespace detail {

const Runtime::TorusGroup* Runtime::torus_group(const Comm& comm) {
  const Layout& world = consult_layout(0);
  if (!world.fabric || world.fabric->torus.empty()) return nullptr;
  const auto [entry, is_new] =
      torus_groups_.try_emplace({comm.rank_group_, comm.first_, comm.stride_, comm.size_});
  TorusGroup& group = entry->second;
  if (!is_new) return &group;
  std::vector<int> positions;
  positions.reserve(static_cast<std::size_t>(comm.size_));
  for (int rank = 0; rank < comm.size_; ++rank)
    positions.push_back(position_in_fabric(world, comm.world_rank(rank, {})));
  group.dimensions = box_of(*world.fabric, positions).dimensions();
  if (group.dimensions.empty() || std::ranges::is_sorted(positions)) return &group;

  std::vector<int> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int rank) { return positions[static_cast<std::size_t>(rank)]; });
  std::vector<WorldRank> members;
  std::vector<int> nodes;
  group.places.resize(order.size());
  for (const int rank : order) {
    group.places[static_cast<std::size_t>(rank)] = static_cast<int>(members.size());
    members.push_back(WorldRank{comm.world_rank(rank, {})});
    nodes.push_back(comm.node_of(rank));
  }
  group.rank_group = static_cast<std::uint32_t>(rank_groups_.size());
  rank_groups_.push_back(rank_group_of(std::move(members), world));
  rank_groups_.back().parent_nodes = std::move(nodes);
  return &group;
}

Comm Runtime::in_torus_order(const Comm& comm) {
  const TorusGroup* group = comm.runtime_->torus_group(comm);
  if (group == nullptr || group->places.empty()) return comm;
  Comm ordered = comm;
  ordered.rank_group_ = group->rank_group;
  ordered.first_ = 0;
  ordered.stride_ = 1;
  ordered.rank_ = group->places[static_cast<std::size_t>(comm.rank_)];
  ordered.context_ = hash_text(comm.context_, "torus");
  return ordered;
}

std::span<const int> Runtime::torus_grid(const Comm& comm) {
  const TorusGroup* group = comm.runtime_->torus_group(comm);
  if (group == nullptr || !group->places.empty()) return {};
  return group->dimensions;
}

}  // namespace detail
}  // namespace collsim
