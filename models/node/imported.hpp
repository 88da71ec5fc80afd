#pragma once

#include "models/node/node.hpp"

namespace collsim {

// Reads node.import, and fills any gaps from the system's keys. If the file has no adapter, the
// node gets `adapters_if_none`.
Node import_node(const System& system, int adapters_if_none, Warnings& warnings);

}  // namespace collsim
