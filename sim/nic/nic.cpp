#include "sim/nic/nic.hpp"

#include "models/fabric/params.hpp"
#include "sim/nic/efa.hpp"
#include "sim/nic/roce.hpp"
#include "sim/nic/slingshot.hpp"

namespace collsim::sim {

std::unique_ptr<Nic> make_nic(const RankMap& rank_map, EventQueue& queue, Processors& processors) {
  const Choice technology = rank_map.system().get(param::technology);
  if (technology == "roce") return std::make_unique<RoceNic>(rank_map, queue, processors);
  if (technology == "efa") return std::make_unique<EfaNic>(rank_map, queue, processors);
  if (technology == "slingshot") return std::make_unique<SlingshotNic>(rank_map, queue, processors);
  return std::make_unique<InfiniBandNic>(rank_map, queue, processors);
}

}  // namespace collsim::sim
