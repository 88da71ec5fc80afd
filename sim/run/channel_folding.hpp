#pragma once

#include "sim/run/folding.hpp"

namespace collsim::sim {

// Adds to a folding of the ranks, if there is one, the channels that are copies of one another.
// They use the same GPUs and routes, so this needs no symmetry of the machine.
std::optional<Folding> with_channels_folded(const RankMap& rank_map,
                                            std::optional<Folding> folding);

}  // namespace collsim::sim
