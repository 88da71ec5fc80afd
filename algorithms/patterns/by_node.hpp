// Brings a node's ranks together round a step that runs between nodes.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

using Step = Task (*)(Comm, Call);

// Each node reduces to its first rank, those ranks allreduce by `between`, and each broadcasts. On
// empty buffers, it is a barrier.
Task allreduce_by_leaders(Comm comm, Call call, Step between);

}  // namespace collsim
