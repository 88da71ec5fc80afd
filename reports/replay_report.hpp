#pragma once

#include "reports/commands.hpp"
#include "reports/replay_explanations.hpp"

namespace collsim::reports {

std::vector<Record> records_of(const plan::ReplayResults& results, Rows rows);
void report_replay(const plan::ReplayResults& results, bool is_measured, std::optional<Rows> rows,
                   const ReplayExplanations* explanations, Output& output);

}  // namespace collsim::reports
