#pragma once

#include "cli/records.hpp"
#include "cli/replay_runs.hpp"
#include "traces/workloads/hpl.hpp"

namespace collsim::cli {

enum class Rows : std::uint8_t { job, collective, rank };

// A job, or one combination of HPL's.
struct Played {
  std::string name;
  replay::Outcome outcome;
  std::optional<Time> alone{};
  const replay::HplCase* hpl = nullptr;
  std::size_t run = 0;
  std::optional<FlopRate> flop_rate{};  // of a rank, if the job counts operations
};

std::vector<Record> records_of(const Results& results, const std::vector<Played>& jobs, Rows rows);

// Without `rows`, a table shows jobs and then collectives, and the other formats jobs.
void report_replay(const Results& results, const std::vector<Played>& jobs, Format format,
                   std::optional<Rows> rows);

}  // namespace collsim::cli
