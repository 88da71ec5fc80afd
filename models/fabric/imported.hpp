#pragma once

#include <functional>
#include <memory>
#include <string>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// A fabric from a file. It lends jobs the hosts that have the commonest adapter count: NodeId n is
// the nth of them in natural name order.
class ImportedFabric : public Fabric {
 public:
  [[nodiscard]] virtual const std::string& file_name() const = 0;
  [[nodiscard]] virtual int rails() const = 0;
  [[nodiscard]] virtual const std::string& host_name(NodeId node) const = 0;
  // With or without its domain. Throws an InputError that reads on from the name.
  [[nodiscard]] virtual NodeId find_host(std::string_view name) const = 0;
  // The rate that most hosts have on that rail.
  [[nodiscard]] virtual Bandwidth default_rate(int rail) const = 0;
  // Throws an InputError unless it can lend that many nodes.
  virtual void require(int nodes) const = 0;
};

// `count_adapters` is called only if the file does not say how many a host has.
std::unique_ptr<ImportedFabric> import_fabric(const System& system,
                                              const std::function<int()>& count_adapters,
                                              Warnings& warnings);

}  // namespace collsim
