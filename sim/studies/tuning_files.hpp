// From choices to the rules of each kind of tuning file. A rule covers only what was simulated.
#pragma once

#include "sim/studies/tuning.hpp"

namespace collsim::studies {

TunedRules open_mpi_rules(const std::vector<Tuned>& choices);

// The text of the file for `target`, which is the plan's own or else Target::collsim.
std::string tuning_file(Target target, const TuningPlan& tuning, const std::vector<Tuned>& choices);

}  // namespace collsim::studies
