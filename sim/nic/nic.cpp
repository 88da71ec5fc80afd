#include "sim/nic/nic.hpp"

#include "sim/nic/infiniband/infiniband.hpp"

namespace collsim::sim {

std::unique_ptr<Nic> make_nic(const RankMap& rank_map, EventQueue& queue, Processors& processors) {
  return std::make_unique<InfiniBandNic>(rank_map, queue, processors);
}

}  // namespace collsim::sim
