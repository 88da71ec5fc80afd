// What each measurement counts for in a fit.
#pragma once

#include "sim/studies/comparison.hpp"
#include "sim/studies/surrogate.hpp"

namespace collsim::studies {

// The rows of one log on one number of nodes.
struct LoggedJob {
  const logs::Log* log;
  int nodes;

  auto operator<=>(const LoggedJob&) const = default;
};

// The jobs that other users' traffic or a poor allocation slowed down. They are slow beside jobs of
// the same kind, and a job at least as large was quick, so the machine's size is not the cause.
std::vector<LoggedJob> disturbed_jobs(std::span<const Compared> rows);

// A term for each row, on the prediction of one of `cheap`. A row that is not among them is assumed
// to change in proportion to the most similar one that is.
std::vector<Loss::Term> terms_for(std::span<const Compared> rows, std::span<const Sample> cheap);

}  // namespace collsim::studies
