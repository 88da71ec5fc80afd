#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/machine/costs.hpp"
#include "models/machine/faults.hpp"
#include "models/machine/nvlink_rings.hpp"

namespace collsim {

class Failover;
class SwitchMap;

// Where a message starts or ends: a buffer of one rank.
struct Endpoint {
  NodeId node{};
  std::uint16_t slot = 0;  // the rank's place on its node
  bool on_gpu = false;
  std::int8_t rail = -1;  // negative for the adapter nearest to the rank

  bool operator==(const Endpoint&) const = default;
};

enum class RouteKind : std::uint8_t {
  plain,
  staged,       // no adapter reaches a GPU
  relayed,      // PXN: over NVLink to the GPU in the receiver's slot, and from there as plain
  loopback,     // through an adapter, though within a node
  fabric_only,  // only from adapter to adapter
};

// How a message between two endpoints is to be routed. The adapter's model fills it in.
struct RouteSpec {
  RouteKind kind = RouteKind::plain;
  std::uint8_t stripes = 1;  // the rails that it is divided among
  bool by_kernel = false;    // it spreads over all other adapters if its own is dead
  bool may_detour = false;   // it may leave the minimal paths once they are full
  // It is divided evenly among these queue pairs, each hashed to a path of its own. With none, the
  // hash takes only the two adapters.
  std::uint16_t first_queue_pair = 0;
  std::uint16_t queue_pairs = 0;

  bool operator==(const RouteSpec&) const = default;
};

// The hardware that a job's fabric consists of, for pricing.
struct BillOfMaterials {
  std::int64_t job_nodes = 0;
  std::int64_t switches = 0;
  std::int64_t cables = 0;
  std::int64_t adapters = 0;
  std::string technology{};
};

// The part of a cluster that one job runs on, with all its links numbered.
class Machine {
 public:
  using Shape = JobShape;
  static constexpr std::size_t max_links = std::size_t{1} << 26;

  // The routing in force from `start` until the next epoch.
  struct Epoch {
    Time start{};
    std::shared_ptr<const Router> router;
    std::shared_ptr<const Failover> failover{};  // null unless some adapter is dead
  };

  // The cluster must outlive the machine. Throws an InputError if the job does not fit, or if its
  // nodes are partitioned at any time.
  Machine(const Cluster& cluster, Shape shape) : Machine(cluster, std::move(shape), true) {}

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Fabric& fabric() const {
    fabric_keys_.commit();
    return *fabric_;
  }
  [[nodiscard]] const Costs& costs() const { return costs_; }
  [[nodiscard]] const std::vector<RankBinding>& bindings() const { return bindings_; }
  [[nodiscard]] const std::vector<std::vector<int>>& rings() const { return rings_; }
  [[nodiscard]] int stripes() const {
    return cluster_.rails() == 1 ? 1 : std::min(stripes_(), cluster_.rails());
  }
  [[nodiscard]] int gpu_stripes() const {
    return cluster_.rails() == 1 ? 1 : std::min(gpu_stripes_(), cluster_.rails());
  }
  // True on a torus or a dragonfly.
  [[nodiscard]] bool has_positions() const {
    return fabric_->position_of(nodes_.front()).has_value();
  }
  [[nodiscard]] bool is_lossless() const { return is_lossless_; }

  [[nodiscard]] BillOfMaterials bill_of_materials() const;

  // The job's nodes in their order, and those of other jobs.
  [[nodiscard]] std::span<const NodeId> nodes() const {
    return std::span(nodes_).first(static_cast<std::size_t>(shape_.nodes));
  }
  [[nodiscard]] std::span<const NodeId> other_nodes() const {
    return std::span(nodes_).subspan(nodes().size());
  }
  [[nodiscard]] std::string host_name(NodeId node) const;
  [[nodiscard]] Port port_of(Endpoint endpoint) const {
    return {endpoint.node, endpoint.rail >= 0 ? endpoint.rail : bindings_[endpoint.slot].rail};
  }
  // The same, or the adapter that takes its place if it is dead from the start.
  [[nodiscard]] Port working_port_of(Endpoint endpoint) const {
    return epochs_.front().failover ? substitute_for(port_of(endpoint)) : port_of(endpoint);
  }
  // The endpoint on the nth rail after its own.
  [[nodiscard]] Endpoint on_stripe(Endpoint endpoint, int stripe) const {
    endpoint.rail = static_cast<std::int8_t>((port_of(endpoint).rail + stripe) % cluster_.rails());
    return endpoint;
  }
  // A label that is the same for the nodes of one NVLink domain.
  [[nodiscard]] int domain_of(NodeId node) const {
    if (!has_domains()) return number(node);
    return fabric_->block_of(node).value_or(-1 - number(node) / domain_());
  }
  [[nodiscard]] bool has_domains() const { return has_nvswitch_ && domain_() > 1; }
  [[nodiscard]] bool share_nvswitch(NodeId a, NodeId b) const {
    return a == b || domain_of(a) == domain_of(b);
  }
  [[nodiscard]] PeerLocality locality(Endpoint from, Endpoint to) const {
    if (from.node == to.node) return from == to ? PeerLocality::same_rank : PeerLocality::same_node;
    return from.on_gpu && to.on_gpu && share_nvswitch(from.node, to.node)
               ? PeerLocality::same_node
               : PeerLocality::other_node;
  }

  // True if every rank's GPU has an adapter near it, which the other GPUs can use through NVLink.
  [[nodiscard]] bool has_pxn() const {
    return can_relay_ && pxn_() && (cluster_.node().gpu_to_socket.empty() || pxn_to_socket_());
  }
  // True if the GPU of that slot reaches the rail's adapter without crossing a root complex.
  [[nodiscard]] bool is_near(int slot, int rail) const;

  // The faults at time 0, the later faults, and the routing that results from each.
  [[nodiscard]] const LinkFaults& link_faults() const { return link_faults_; }
  [[nodiscard]] const std::vector<CableFault>& later_faults() const { return later_faults_; }
  [[nodiscard]] const std::vector<Epoch>& epochs() const { return epochs_; }
  // The cables that are slowed or failed for the whole run, each at its best rate.
  [[nodiscard]] LinkFaults permanent_faults() const;
  // The same machine with no cable ever slowed or failed.
  [[nodiscard]] const Machine& without_faults() const;
  // The switches and working cables at time 0, built on first use.
  [[nodiscard]] const SwitchMap& switch_map() const;

  [[nodiscard]] std::size_t links() const { return first_link_of(NodeId{extent_}); }
  [[nodiscard]] bool is_in_fabric(LinkId link) const { return number(link) < fabric_links_; }
  [[nodiscard]] bool joins_switches(LinkId link) const {
    return is_in_fabric(link) && fabric_->joins_switches(link);
  }
  // Of a link that is not in the fabric.
  [[nodiscard]] NodeId node_of(LinkId link) const {
    return static_cast<NodeId>((number(link) - fabric_links_) / links_per_node_);
  }
  // The link's rate at time 0.
  [[nodiscard]] Bandwidth bandwidth(LinkId link) const;
  // The link's highest rate at any time.
  [[nodiscard]] Bandwidth peak_bandwidth(LinkId link) const;
  [[nodiscard]] std::string name_of(LinkId link) const;

  // Replaces `route`, keeping its storage.
  void route(Endpoint from, Endpoint to, Route& route, RouteSpec spec = {},
             std::size_t epoch = 0) const;
  // For building a route piece by piece.
  [[nodiscard]] NodeTopology::Place place_of(Endpoint endpoint) const {
    const RankBinding& binding = bindings_[endpoint.slot];
    return endpoint.on_gpu ? cluster_.node_topology().gpu(binding.gpu)
                           : NodeTopology::memory(binding.socket);
  }
  [[nodiscard]] NodeTopology::Place adapter_of(Endpoint endpoint) const {
    return cluster_.node_topology().adapter(
        static_cast<std::size_t>(working_port_of(endpoint).rail));
  }
  void add_node_hops(NodeId node, NodeTopology::Place from, NodeTopology::Place to, Route& route,
                     bool rdma = true) const;

 private:
  Machine(const Cluster& cluster, Shape shape, bool has_faults);

  // The fabric's links come first. Then each node has its internal links, and one for each rank's
  // core.
  [[nodiscard]] std::size_t first_link_of(NodeId node) const {
    return fabric_links_ + static_cast<std::size_t>(node) * links_per_node_;
  }
  [[nodiscard]] bool finds_relays() const;
  void plan_routes(const std::vector<CableFault>& faults);
  [[nodiscard]] Epoch epoch_with(Time start, const LinkFaults& link_faults) const;
  void require_connected(const LinkFaults& link_faults) const;
  [[noreturn]] void throw_partitioned(const SwitchMap& map, Port from, Port to,
                                      bool by_faults) const;

  // machine_routes.cpp
  void add_stripes(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                   const Epoch& epoch) const;
  void add_between_nodes(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                         const Epoch& epoch) const;
  void add_between_adapters(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                            const Epoch& epoch) const;
  void add_fabric(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                  const Epoch& epoch) const;
  [[nodiscard]] Port substitute_for(Port port) const;
  [[nodiscard]] std::optional<Endpoint> relay_for(Endpoint gpu, int rail) const;
  [[nodiscard]] std::vector<Endpoint> substitutes_for(Endpoint own, Endpoint peer, bool spreads,
                                                      const Failover& failover) const;
  void add_failover(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                    const Epoch& epoch) const;

  const Cluster& cluster_;
  Shape shape_;
  Costs costs_;
  Bandwidth core_rate_;  // of the links that model cores
  std::vector<RankBinding> bindings_;
  std::vector<std::vector<int>> rings_ = nvlink_rings(cluster_, bindings_);
  std::vector<NodeId> nodes_;
  int extent_;  // highest NodeId + 1
  bool has_nvswitch_;
  Tracked<int> domain_;
  Tracked<int> stripes_;
  Tracked<int> gpu_stripes_;
  Tracked<bool> pxn_;
  Tracked<bool> pxn_to_socket_;
  bool can_relay_ = finds_relays();
  DeferredReads fabric_keys_;  // of its shape, routes and faults
  std::shared_ptr<const Fabric> fabric_;
  bool is_lossless_;
  std::size_t fabric_links_;
  std::size_t links_per_node_;
  LinkFaults link_faults_;
  std::vector<CableFault> later_faults_;
  std::vector<Epoch> epochs_;
  mutable std::shared_ptr<const SwitchMap> switch_map_;
  mutable std::shared_ptr<const Machine> without_faults_;
};

}  // namespace collsim
