#pragma once

#include <memory>
#include <string>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// A real fabric. It lends jobs the hosts that have the commonest adapter count: NodeId n is the
// nth of them in natural name order.
class ImportedFabric : public Fabric {
 public:
  [[nodiscard]] virtual int lendable_nodes() const = 0;
  [[nodiscard]] virtual int rails() const = 0;
  [[nodiscard]] virtual const std::string& host_name(NodeId node) const = 0;
  // The rate that most hosts have on that rail.
  [[nodiscard]] virtual Bandwidth usual_rate(int rail) const = 0;
  // Throws an InputError unless it can lend that many nodes, connected on each of the first rails.
  virtual void require(int nodes, int rails) const = 0;
};

std::unique_ptr<ImportedFabric> import_fabric(const System& system, Warnings& warnings);

}  // namespace collsim
