// The part of Comm that knows which ranks share a node.
#include <algorithm>
#include <numeric>

#include "algorithms/core/runtime.hpp"
#include "models/base/hash.hpp"

namespace collsim {

using detail::NodeMap;
using detail::Runtime;

// True if the group has the same slots on each of its nodes. A row is a node, or a slot if cyclic.
bool Comm::is_grid() const {
  const Layout& layout = runtime_->consult_layout(rank_group_);
  if (layout.map) return false;
  const int width = layout.cyclic ? layout.nodes : layout.ranks_per_node;
  const bool is_in_one_row = first_ % width + (size_ - 1) * stride_ < width;
  const bool fills_rows =
      width % stride_ == 0 && first_ % width < stride_ && size_ % (width / stride_) == 0;
  return is_in_one_row || stride_ % width == 0 || fills_rows;
}

Comm Comm::within_node() const {
  if (const NodeMap* map = Runtime::node_map_of(*this))
    return Runtime::split_by_node(*this, Runtime::NodeSplit::node, map->node_of(rank_));
  const Layout& layout = runtime_->consult_layout(rank_group_);
  const int node = layout.node_of(WorldRank{first_ + rank_ * stride_});
  return restricted_to(node * layout.node_stride(), layout.slot_stride(), layout.ranks_per_node);
}

Comm Comm::across_nodes() const {
  if (const NodeMap* map = Runtime::node_map_of(*this))
    return Runtime::split_by_node(*this, Runtime::NodeSplit::slot, map->slot_of(rank_));
  const Layout& layout = runtime_->consult_layout(rank_group_);
  const int slot = layout.slot_of(WorldRank{first_ + rank_ * stride_});
  return restricted_to(slot * layout.slot_stride(), layout.node_stride(), layout.nodes);
}

int Comm::node_of(int rank, Where where) const {
  const int place = place_of(rank, where);
  const std::vector<int>& inherited = runtime_->rank_group(rank_group_).parent_nodes;
  return inherited.empty() ? runtime_->consult_layout(rank_group_).node_of(WorldRank{place})
                           : inherited[static_cast<std::size_t>(place)];
}

int Comm::nodes_in_domain() const { return runtime_->consult_layout(rank_group_).nodes_per_domain; }

std::vector<int> Comm::ring_through_node(int ring) const {
  std::vector<int> order = Runtime::ring_through_slots(*this, ring);
  std::erase_if(order, [size = within_node().size()](int slot) { return slot >= size; });
  return order;
}

namespace detail {

Runtime::UnevenGroup& Runtime::uneven_group(const Comm& comm, Unit unit) {
  const std::tuple key(comm.rank_group_, comm.first_, comm.stride_, comm.size_, unit);
  if (const auto known = uneven_groups_.find(key); known != uneven_groups_.end())
    return known->second;
  std::vector<int> nodes;
  nodes.reserve(static_cast<std::size_t>(comm.size_));
  const Layout& layout = consult_layout(comm.rank_group_);
  for (int rank = 0; rank < comm.size_; ++rank) {
    nodes.push_back(unit == Unit::node
                        ? comm.node_of(rank)
                        : layout.domain_of(layout.node_of(WorldRank{comm.place_of(rank, {})})));
  }
  return uneven_groups_.emplace(key, UnevenGroup{NodeMap(nodes)}).first->second;
}

const NodeMap* Runtime::node_map_of(const Comm& comm, Unit unit) {
  const bool needs_none = unit == Unit::node ? comm.is_grid() : comm.nodes_in_domain() == 1;
  return needs_none ? nullptr : &comm.runtime_->uneven_group(comm, unit).map;
}

Comm Runtime::split_by_node(const Comm& comm, NodeSplit split, int index, Unit unit) {
  Runtime& runtime = *comm.runtime_;
  UnevenGroup& whole = runtime.uneven_group(comm, unit);
  const auto [entry, is_new] = whole.parts.try_emplace({split, index});
  UnevenGroup::Part& part = entry->second;
  if (is_new) {
    std::vector<WorldRank> members;
    std::vector<int> nodes;
    const auto add = [&](int rank) {
      part.places.emplace(rank, static_cast<int>(members.size()));
      members.push_back(WorldRank{comm.world_rank(rank, {})});
      nodes.push_back(comm.node_of(rank));
    };
    const NodeMap& ranks = whole.map;
    for (int slot = 0; split == NodeSplit::node && slot < ranks.size_of(index); ++slot)
      add(ranks.rank_at(index, slot));
    for (int node = 0; split != NodeSplit::node && node < ranks.nodes(); ++node) {
      if (split == NodeSplit::leaders || index < ranks.size_of(node))
        add(ranks.rank_at(node, index % ranks.size_of(node)));
    }
    part.rank_group = static_cast<std::uint32_t>(runtime.rank_groups_.size());
    runtime.rank_groups_.push_back(
        rank_group_of(std::move(members), runtime.rank_groups_.front().layout));
    runtime.rank_groups_.back().parent_nodes = std::move(nodes);
  }
  Comm group = comm;
  group.rank_group_ = part.rank_group;
  group.first_ = 0;
  group.stride_ = 1;
  group.size_ = static_cast<int>(part.places.size());
  group.rank_ = part.places.at(comm.rank_);
  // A rank group's index differs between processes, so the context must not depend on it.
  const unsigned kind = 2 * static_cast<unsigned>(split) + static_cast<unsigned>(unit);
  group.context_ =
      hash_mix(hash_mix(~comm.context_, UINT64_MAX - kind), static_cast<std::uint64_t>(index));
  return group;
}

std::vector<int> Runtime::ring_through_slots(const Comm& comm, int ring, Unit unit) {
  const Layout& layout = comm.runtime_->consult_layout(comm.rank_group_);
  const NodeMap* of_domains = unit == Unit::domain ? node_map_of(comm, unit) : nullptr;
  const NodeMap* map = of_domains != nullptr ? of_domains : node_map_of(comm);
  const int slots = map != nullptr ? map->max_size() : comm.within_node().size();
  const int common = map != nullptr ? map->min_size() : slots;
  const auto index = static_cast<std::size_t>(static_cast<unsigned>(ring));
  if (layout.rings != nullptr && !layout.rings->empty() && slots == layout.ranks_per_node) {
    // Between nodes, more rings than adapters would load them unevenly.
    const std::size_t useful = layout.nodes > 1 ? static_cast<std::size_t>(layout.rails) : SIZE_MAX;
    std::vector<int> order = (*layout.rings)[index % std::min(layout.rings->size(), useful)];
    std::ranges::rotate(order, std::ranges::find_if(order, [&](int at) { return at < common; }));
    return order;
  }
  const int on_node = of_domains != nullptr ? layout.ranks_per_node : slots;
  const auto stride = static_cast<std::size_t>(std::max(1, on_node / layout.rails));
  const auto count = static_cast<std::size_t>(common);
  const std::size_t first =
      map != nullptr ? index % ((count + stride - 1) / stride) * stride : index * stride % count;
  std::vector<int> order(static_cast<std::size_t>(slots));
  std::iota(order.begin(), order.end(), 0);
  // A ring enters and leaves by slots that every node has, so the other slots go in between.
  const auto extra = order.begin() + common;
  std::rotate(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(first), extra);
  std::rotate(order.begin() + 1, extra, order.end());
  return order;
}

}  // namespace detail
}  // namespace collsim
