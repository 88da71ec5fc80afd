#include "sim/plan/goal_export.hpp"

#include "models/base/errors.hpp"
#include "sim/point/rank_map.hpp"
#include "sim/point/summary.hpp"
#include "traces/formats/goal_export.hpp"
#include "traces/replay/recording.hpp"

namespace collsim::plan {

std::string export_goal(const Plan& plan) {
  constexpr double max_goal_messages = 2e7;
  if (plan.points.size() != 1)
    throw InputError(
        "a GOAL file holds one call, so give one operation, algorithm, --size and --nodes.");
  if (plan.total_messages > max_goal_messages) {
    throw InputError("{} sends {:.2g} messages, past the limit of {:.0e} for a GOAL file.",
                     plan.points.front().variant.title(), plan.total_messages, max_goal_messages);
  }
  const sim::Point point = sim::with_choice_made(plan.points.front());
  detail::MachineSummary summary = sim::summarize(*point.machine, point.job.memory, point.cyclic);
  summary.offloads.reset();
  return replay::write_goal(
      replay::record_call(point.variant, point.job, sim::RankMap(point).layout(), summary));
}

}  // namespace collsim::plan
