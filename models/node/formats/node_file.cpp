#include "models/node/formats/node_file.hpp"

#include "models/base/errors.hpp"
#include "models/node/params.hpp"

namespace collsim {

void NodeFile::warn(std::string_view what) const {
  warnings.push_back(fmt::format("{} {}.", name, what));
}

std::size_t NodeFile::add_pcie_link(Bandwidth rate) {
  has_pcie_rates = has_pcie_rates && !rate.unlimited();
  node.pcie.push_back(rate.unlimited() ? system.get(param::pcie_bandwidth) : rate);
  return node.pcie.size() - 1;
}

void NodeFile::require_within_limits() const {
  const auto require = [&](std::size_t count, int most, std::string_view kind) {
    if (std::cmp_greater(count, most))
      throw InputError("{}: the node has {} {}, past the limit of {}.", name, count, kind, most);
  };
  require(node.sockets, param::max_sockets, "sockets");
  require(node.gpus.size(), param::max_devices, "GPUs");
  require(node.adapters.size(), param::max_devices, "adapters");
}

}  // namespace collsim
