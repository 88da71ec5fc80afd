// What `replay` reports of a training step.
#pragma once

#include "cli/records.hpp"
#include "sim/plan/replay.hpp"

namespace collsim::cli {

// The fields are empty for any other job.
Record training_fields(const plan::ReplayedJob& job);

std::string training_summary(const replay::TrainingFigures& figures,
                             const replay::Outcome& outcome);

}  // namespace collsim::cli
