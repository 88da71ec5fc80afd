#pragma once

#include "sim/engine/back_pressure.hpp"
#include "sim/engine/incremental_solver.hpp"
#include "sim/engine/turn_finder.hpp"
#include "sim/engine/victims.hpp"

namespace collsim::sim {

// Shares links as a fabric with credits or PFC does, if it has no congestion control.
class LosslessSolver final : public IncrementalSolver {
 public:
  // The finder must outlive the solver.
  LosslessSolver(const Machine& machine, const TurnFinder& finder, Batching batching);

  // From now on, adds the time for which each flow is a victim.
  void count_into(Victims& victims) { victims_ = &victims; }

 private:
  using SourceId = BackPressure::SourceId;
  struct Source {
    Flow* flow = nullptr;
    LinkId root = Turn::no_link;  // set while it is a victim, and they are counted
    Time since{};
  };

  void compute_rates() override;
  double interim_rate(const Flow& flow) override;
  [[nodiscard]] bool is_settled() const override { return back_pressure_.is_settled(); }
  void on_attach(Flow& flow) override;
  void on_detach(Flow& flow) override;
  void on_succession(Flow& ended, Flow& successor) override;
  void on_capacity(LinkId link, Bandwidth capacity) override;
  void change_root(Source& source, LinkId root);

  BackPressure back_pressure_;
  std::vector<Source> sources_;  // by SourceId
  std::size_t flows_ = 0;
  std::size_t changes_ = 0;  // starts and ends since the last solve
  Victims* victims_ = nullptr;
};

}  // namespace collsim::sim
