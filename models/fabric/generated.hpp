#pragma once

#include <memory>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// The shape that the system's keys describe. Throws an InputError if it is impossible.
std::unique_ptr<Fabric> generate_fabric(const System& system, int nodes, int rails);

// Refuses keys that no fabric of that shape can follow, and names those that have no effect.
void vet_generated_fabric(const System& system, Warnings& warnings);

// Its hosts are "node0", "node1" and so on. A bare number will do too.
std::string generated_host_name(NodeId node);
std::optional<NodeId> generated_host(std::string_view name);

}  // namespace collsim
