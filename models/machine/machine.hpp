#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/machine/cluster.hpp"
#include "models/machine/costs.hpp"

namespace collsim {

// Where a message starts or ends: a buffer of one rank.
struct Endpoint {
  NodeId node{};
  std::uint16_t slot = 0;  // the rank's place on its node
  bool on_gpu = false;
  std::int8_t rail = -1;  // negative for the adapter nearest to the rank

  bool operator==(const Endpoint&) const = default;
};

inline Reach reach_between(Endpoint from, Endpoint to) {
  if (from.node != to.node) return Reach::other_node;
  return from.slot == to.slot ? Reach::same_rank : Reach::same_node;
}

// The part of a cluster that one job runs on, with all its links numbered.
class Machine {
 public:
  static constexpr int most_ranks_per_node = 4096;
  static constexpr std::size_t most_links = std::size_t{1} << 26;

  struct Shape {
    int nodes = 1;
    int ranks_per_node = 1;
    std::optional<std::uint64_t> shuffle_seed{};  // set to place the job's nodes at random
  };
  // Where a rank sits on its node. It drives GPU `slot`, if there is one.
  struct Seat {
    std::size_t socket = 0;
    int rail = 0;
  };

  // The cluster must outlive it. Throws an InputError if the job does not fit.
  Machine(const Cluster& cluster, const Shape& shape);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Fabric& fabric() const { return *fabric_; }
  [[nodiscard]] const Costs& costs() const { return costs_; }
  [[nodiscard]] const std::vector<Seat>& seats() const { return seats_; }

  // The place in the fabric of the job's nth node.
  [[nodiscard]] NodeId node_at(int index) const {
    return placement_.empty() ? NodeId{index} : placement_[static_cast<std::size_t>(index)];
  }
  [[nodiscard]] Port port_of(Endpoint endpoint) const {
    return {endpoint.node, endpoint.rail >= 0 ? endpoint.rail : seats_[endpoint.slot].rail};
  }

  [[nodiscard]] std::size_t links() const { return first_link_of(NodeId{shape_.nodes}); }
  [[nodiscard]] Bandwidth bandwidth(LinkId link) const;
  // Replaces `route`, keeping its storage.
  void route(Endpoint from, Endpoint to, Route& route) const;

 private:
  // The fabric's links come first. Each node has its interior's, then one for each rank's core.
  [[nodiscard]] std::size_t first_link_of(NodeId node) const {
    return fabric_links_ + static_cast<std::size_t>(node) * links_per_node_;
  }
  [[nodiscard]] Interior::Place place_of(Endpoint endpoint) const;
  void add_interior(NodeId node, Interior::Place from, Interior::Place to, Route& route) const;

  const Cluster& cluster_;
  Shape shape_;
  Costs costs_;
  std::shared_ptr<const Fabric> fabric_;
  std::vector<Seat> seats_;
  std::vector<NodeId> placement_;
  std::size_t fabric_links_;
  std::size_t links_per_node_;
};

}  // namespace collsim
