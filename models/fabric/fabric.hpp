#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "models/fabric/route.hpp"

namespace collsim {

struct FabricGraph;

// The rate of each cable that is slowed, and zero for one that has failed.
using LinkFaults = std::map<std::size_t, Bandwidth>;

class Router {
 public:
  virtual ~Router() = default;
  // Appends to `route`, adding each link once. A path must exist.
  virtual void route(Port from, Port to, Route& route) const = 0;
  // True if a message can take several paths at once.
  [[nodiscard]] virtual bool spreads() const = 0;
  // True if the sender's entropy chooses the path.
  [[nodiscard]] virtual bool hashes() const = 0;

  // A route may use one link for several that always carry the same load. These give the number
  // that a link stands for, and the route with all of them.
  [[nodiscard]] virtual unsigned links_represented_by(LinkId /*link*/) const { return 1; }
  virtual void list_every_link(Port from, Port to, Route& all) const { route(from, to, all); }

  [[nodiscard]] virtual bool has_detours() const { return false; }
  // The hops between switches of an even spread over the paths that are not minimal. Null if these
  // two ports have none.
  [[nodiscard]] virtual std::shared_ptr<const Route> detour(Port /*from*/, Port /*to*/) const {
    return nullptr;
  }
};

// The cables and switches between nodes.
class Fabric {
 public:
  struct DeviceCounts {
    std::int64_t nodes = 0;
    std::int64_t switches = 0;
    std::int64_t cables = 0;
  };
  // Nodes that communicate without leaving their leaf switches. Used only to select algorithms.
  struct LeafGroup {
    int nodes = std::numeric_limits<int>::max();
    Bandwidth uplinks{};
  };

  virtual ~Fabric() = default;
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual DeviceCounts device_counts() const = 0;
  [[nodiscard]] virtual LeafGroup leaf_group() const = 0;
  // The number of nodes available to a job.
  [[nodiscard]] virtual int nodes() const = 0;
  [[nodiscard]] virtual std::size_t links() const = 0;
  [[nodiscard]] virtual Bandwidth bandwidth(LinkId link) const = 0;
  [[nodiscard]] virtual Time switch_latency() const = 0;
  // Every cable has its rate and latency set. A generated fabric builds the graph on first use, and
  // a plain run never needs it.
  [[nodiscard]] virtual const FabricGraph& graph() const = 0;
  // The fabric must outlive the router. The seed is for hashed routes.
  [[nodiscard]] virtual std::shared_ptr<const Router> router(const LinkFaults& link_faults,
                                                             std::uint64_t seed) const = 0;

  [[nodiscard]] virtual bool joins_switches(LinkId link) const = 0;
  // The lengths of a torus's dimensions, the first counting fastest. Empty on any other fabric.
  [[nodiscard]] virtual std::vector<int> torus_dimensions() const { return {}; }
  // The number of a node's switch on a torus, or of its group on a dragonfly.
  [[nodiscard]] virtual std::optional<int> position_of(NodeId /*node*/) const {
    return std::nullopt;
  }
  // Orders the nodes so that few cables join the first half to the second.
  [[nodiscard]] virtual std::int64_t bisection_order(NodeId node) const { return number(node); }
  // The rack-scale domain of a node, where the fabric's file has them.
  [[nodiscard]] virtual std::optional<int> block_of(NodeId /*node*/) const { return std::nullopt; }
};

}  // namespace collsim
