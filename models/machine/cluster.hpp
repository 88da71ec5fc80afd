#pragma once

#include <memory>

#include "models/fabric/imported.hpp"
#include "models/node/node_topology.hpp"

namespace collsim {

// A system with its files read and combined. It does not depend on the size of a job.
class Cluster {
 public:
  explicit Cluster(System system);

  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }
  // Null where the fabric is generated.
  [[nodiscard]] const std::shared_ptr<const ImportedFabric>& imported() const { return imported_; }
  // The keys that an import was read with.
  [[nodiscard]] const DeferredReads& fabric_keys() const { return fabric_keys_; }
  // Has only the cabled adapters: adapter r is on rail r.
  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const NodeTopology& node_topology() const { return node_topology_; }

  [[nodiscard]] int gpus() const { return static_cast<int>(node_.gpus.size()); }
  [[nodiscard]] int rails() const { return static_cast<int>(node_.adapters.size()); }
  [[nodiscard]] bool has_nvswitch() const {
    return gpus() > 0 && node_.gpu_to_switch.size() == node_.gpus.size();
  }
  [[nodiscard]] int max_ranks_on_gpus() const;
  [[nodiscard]] int default_nodes() const;
  [[nodiscard]] int default_ranks_per_node() const { return std::max(gpus(), 1); }

 private:
  std::shared_ptr<const ImportedFabric> open_fabric_and_node();

  System system_;
  Warnings warnings_;
  DeferredReads fabric_keys_ = system_.deferred_reads();
  Node node_;
  std::shared_ptr<const ImportedFabric> imported_;
  NodeTopology node_topology_;
};

}  // namespace collsim
