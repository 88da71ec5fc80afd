#include "models/fabric/graph.hpp"

#include <fmt/core.h>

#include "models/base/text.hpp"

namespace collsim {
namespace {

std::string end_of(const FabricGraph& graph, const Cable& cable, std::size_t side) {
  return printable(
      fmt::format("{}[{}]", graph.devices[cable.ends.at(side)].name(), cable.ports.at(side)));
}

}  // namespace

Cable& FabricGraph::plug(std::size_t host, std::size_t switch_chip) {
  Host& owner = hosts[host];
  const std::string id = fmt::format("{}/{}", owner.name, owner.ports.size());
  owner.ports.push_back(add({.kind = Device::Kind::adapter_port, .id = id, .line = owner.line}));
  return connect(owner.ports.back(), switch_chip);
}

std::string FabricGraph::describe(const Cable& cable) const {
  return fmt::format("{} -- {}", end_of(*this, cable, 0), end_of(*this, cable, 1));
}

std::string FabricGraph::name_of(LinkId link) const {
  const std::size_t cable = number(link) / 2;
  if (cable >= cables.size())
    return fmt::format("shared link {}", number(link) - 2 * cables.size());
  const std::size_t side = number(link) % 2;
  return fmt::format("{} -> {}", end_of(*this, cables[cable], side),
                     end_of(*this, cables[cable], 1 - side));
}

}  // namespace collsim
