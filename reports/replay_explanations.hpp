#pragma once

#include "reports/records.hpp"
#include "sim/plan/replay_explanation.hpp"
#include "sim/studies/explanation.hpp"

namespace collsim::reports {

// What --explain shows of a replay.
class ReplayExplanations {
 public:
  // On a simulated system, this replays the request again for each change that could help.
  ReplayExplanations(const plan::ReplayRequest& request, const plan::ReplayResults& results);

  [[nodiscard]] Record fields_of(const plan::ReplayedJob& job) const;
  [[nodiscard]] std::string in_words() const;

 private:
  const plan::ReplayResults& results_;
  std::vector<plan::BusyLink> links_ = plan::busiest_links(results_);
  std::vector<studies::Explanation::Improvement> improvements_;
};

}  // namespace collsim::reports
