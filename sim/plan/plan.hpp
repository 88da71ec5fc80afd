// Predictions for collectives: the library behind `collsim sim`.
#pragma once

#include "sim/plan/job_matrix.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::plan {

struct NotSmall : std::exception {};

// Every point of a request, checked and ready to simulate.
struct Plan {
  std::shared_ptr<const Cluster> cluster;
  std::shared_ptr<const JobMatrix> matrix;
  std::vector<std::shared_ptr<const Machine>> machines{};
  std::vector<sim::Point> points{};
  // By point. Where several points compete for one job, the first holds their number. Otherwise 0.
  std::vector<std::size_t> rivals{};
  std::vector<double> messages{};  // by point, estimated
  double total_messages = 0;
  int workers = sim::in_process;  // never `one_per_core`
  bool must_be_small = false;
};

// Reads all the request's files and chooses the algorithms. Throws an InputError on a bad request,
// and a RunError if a user's algorithm fails the symbolic check.
Plan make_plan(const CollectiveRequest& request, const Diagnostics& diagnostics);
// Simulates the points, and hands their predictions over in order. By then, a point that had a
// shortlist has the chosen variant.
void run(Plan& plan, const sim::OnPrediction& on_prediction, const Diagnostics& diagnostics);

// Adds points that make the plan's calls on the request's node counts. Unlike make_plan, this does
// not check the algorithms.
void add_points(Plan& plan, const JobRequest& request, const SimOptions& options,
                const Diagnostics& diagnostics);
// Throws an InputError past the limit.
void check_message_count(double messages);
// Turns `one_per_core` into a number of workers, limited by the memory that the points need.
int workers_for(const std::vector<sim::Point>& points, int workers);

}  // namespace collsim::plan
