// From choices to the rules of each kind of tuning file. A rule covers only what was simulated.
#pragma once

#include "algorithms/formats/selection_table.hpp"
#include "sim/studies/tuning.hpp"

namespace collsim::studies {

TunedRules open_mpi_rules(const std::vector<Tuned>& choices);
SelectionTable selection_table(const std::vector<Tuned>& choices);
std::string nccl_tuner_file(const TuningRequest& request, const std::vector<Tuned>& choices,
                            std::string_view comment);

}  // namespace collsim::studies
