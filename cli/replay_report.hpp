#pragma once

#include "cli/records.hpp"
#include "cli/replay_explanations.hpp"

namespace collsim::cli {

enum class Rows : std::uint8_t { job, collective, rank };

std::vector<Record> records_of(const plan::ReplayResults& results, Rows rows);
// Without `rows`, a table shows jobs and then collectives, and the other formats show jobs.
void report_replay(const plan::ReplayResults& results, bool is_measured, Format format,
                   std::optional<Rows> rows, const ReplayExplanations* explanations);

}  // namespace collsim::cli
