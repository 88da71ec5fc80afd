// Which blocks go where, in the algorithms whose reduce-scatter is their allgather run backwards.
#pragma once

#include "algorithms/patterns/block_moves.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// The exchanges of a reduce-scatter. Swing needs a power of two of ranks.
std::vector<BlockExchange> pat_exchanges(const Comm& comm, const Buffer& whole,
                                         const Settings& settings);
std::vector<BlockExchange> swing_exchanges(const Comm& comm);
Parameter pat_parameter();

Task reduce_scatter_by_exchanges(Comm comm, Call call, std::vector<BlockExchange> exchanges);
Task allgather_by_exchanges(Comm comm, Call call, std::vector<BlockExchange> exchanges);

Cost pat_cost(const CostModel& model, double bytes, const Settings& settings);
Cost swing_cost(const CostModel& model, double bytes, const Settings& settings);
Cost bine_cost(const CostModel& model, double bytes, const Settings& settings);

// One round of a circulant reduce-scatter: slots [skip, slots) go to rank r + skip.
struct CirculantRound {
  int skip;
  int slots;
};
std::vector<CirculantRound> circulant_rounds(int ranks);
Cost circulant_cost(const CostModel& model, double bytes, const Settings& settings);

}  // namespace collsim
