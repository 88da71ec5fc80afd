#pragma once

#include <vector>

#include "models/fabric/route.hpp"
#include "models/node/node.hpp"

namespace collsim {

// The links inside a node, numbered from 0, and the way from each place in it to each other.
class Interior {
 public:
  enum class Place : std::uint16_t {};

  Interior(const System& system, const Node& node);

  [[nodiscard]] static Place memory(std::size_t socket) { return static_cast<Place>(socket); }
  [[nodiscard]] Place gpu(std::size_t index) const { return static_cast<Place>(sockets_ + index); }
  [[nodiscard]] Place adapter(std::size_t index) const { return gpu(gpus_ + index); }

  [[nodiscard]] const Route& path(Place from, Place to) const {
    return paths_[static_cast<std::size_t>(from) * places_ + static_cast<std::size_t>(to)];
  }
  // After packet overheads.
  [[nodiscard]] const std::vector<Bandwidth>& links() const { return links_; }

 private:
  std::size_t sockets_;
  std::size_t gpus_;
  std::size_t places_;
  std::vector<Bandwidth> links_;
  std::vector<Route> paths_;
};

// False where data between the two is staged in host memory.
bool has_gpudirect(const System& system, const PcieDevice& gpu, const PcieDevice& adapter);

}  // namespace collsim
