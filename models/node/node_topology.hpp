#pragma once

#include <vector>

#include "models/fabric/route.hpp"
#include "models/node/node.hpp"

namespace collsim {

// The links inside a node, numbered from 0, and the path between each pair of places in it.
class NodeTopology {
 public:
  enum class Place : std::uint16_t {};
  struct Link {
    Bandwidth rate;  // after packet overheads
    std::string name;
  };

  NodeTopology(const System& system, const Node& node);

  [[nodiscard]] static Place memory(std::size_t socket) { return static_cast<Place>(socket); }
  [[nodiscard]] Place gpu(std::size_t index) const { return static_cast<Place>(sockets_ + index); }
  [[nodiscard]] Place adapter(std::size_t index) const { return gpu(gpus_ + index); }
  // Reachable only from GPUs with links to it. The path into the switch carries the whole latency.
  [[nodiscard]] Place nvswitch() const { return static_cast<Place>(places_ - 1); }

  // Without `rdma`, no adapter reaches a GPU directly.
  [[nodiscard]] const Route& path(Place from, Place to, bool rdma = true) const {
    const Path& found = paths_[((rdma ? 0 : places_) + static_cast<std::size_t>(from)) * places_ +
                               static_cast<std::size_t>(to)];
    found.keys.commit();
    return found.route;
  }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }

 private:
  struct Path {
    Route route;
    DeferredReads keys;
  };

  std::size_t sockets_;
  std::size_t gpus_;
  std::size_t places_;
  std::vector<Link> links_;
  std::vector<Path> paths_;
};

}  // namespace collsim
