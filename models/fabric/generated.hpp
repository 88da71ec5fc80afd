#pragma once

#include <memory>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// The star or fat tree that the system's keys describe. Routes are computed, so nothing is stored.
std::unique_ptr<Fabric> generate_fabric(const System& system, int nodes, int rails);

// Refuses keys that no generated fabric can follow, and names those that have no effect.
void vet_generated_fabric(const System& system, Warnings& warnings);

}  // namespace collsim
