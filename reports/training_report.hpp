// What `replay` reports of a training step.
#pragma once

#include "reports/records.hpp"
#include "sim/plan/replay.hpp"

namespace collsim::reports {

// The fields are empty for any other job.
Record training_fields(const plan::ReplayedJob& job);

std::string training_summary(const replay::TrainingFigures& figures,
                             const replay::Outcome& outcome);

}  // namespace collsim::reports
