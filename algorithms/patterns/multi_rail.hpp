// Runs the algorithm that the parameter `each` names once on every rail, on a share of the vector.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

Task on_every_rail(Comm comm, Call call);
Cost multi_rail_cost(const CostModel& model, double bytes, const Settings& settings);
std::string multi_rail_refusal(const Job& job, const Settings& settings);

}  // namespace collsim
