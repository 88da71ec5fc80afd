#pragma once

#include <functional>
#include <memory>
#include <string>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// A fabric read from a file. Jobs may use only the hosts with the most common number of adapters.
// NodeId n is the nth of those hosts in natural name order.
class ImportedFabric : public Fabric {
 public:
  [[nodiscard]] virtual const std::string& file_name() const = 0;
  [[nodiscard]] virtual int rails() const = 0;
  [[nodiscard]] virtual const std::string& host_name(NodeId node) const = 0;
  // The name may omit its domain. Throws an InputError whose message follows the name.
  [[nodiscard]] virtual NodeId find_host(std::string_view name) const = 0;
  // The rate that most hosts have on that rail.
  [[nodiscard]] virtual Bandwidth default_rate(int rail) const = 0;
  // Throws an InputError if fewer nodes are available.
  virtual void require(int nodes) const = 0;
};

// `count_adapters` is called only if the file does not give the adapters per host.
std::unique_ptr<ImportedFabric> import_fabric(const System& system,
                                              const std::function<int()>& count_adapters,
                                              Warnings& warnings);

}  // namespace collsim
