#pragma once

#include <memory>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// The shape that the system's keys describe. Throws an InputError if it is impossible.
std::unique_ptr<Fabric> generate_fabric(const System& system, int nodes, int rails);

// Refuses impossible combinations of keys, and warns of keys that have no effect.
void check_generated_fabric(const System& system, Warnings& warnings);

// Generated hosts are named "node0", "node1" and so on. A bare number is accepted too.
std::string generated_host_name(NodeId node);
std::optional<NodeId> generated_host(std::string_view name);

}  // namespace collsim
