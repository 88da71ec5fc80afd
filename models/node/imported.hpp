#pragma once

#include "models/node/node.hpp"

namespace collsim {

// Reads node.import, and fills in from the keys what it lacks. If the file has no adapter, the node
// is given `adapters_if_none`.
Node import_node(const System& system, int adapters_if_none, Warnings& warnings);

}  // namespace collsim
