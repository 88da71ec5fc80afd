#pragma once

#include "sim/engine/incremental_solver.hpp"

namespace collsim::sim {

// Computes max-min fair rates, with equal weights for all flows.
//
// Only congested links couple flows. When a flow starts or ends, the solver recomputes the flows
// that share a link with it, and holds the others fixed. If the result is unfair to a fixed flow,
// the solver includes that flow and tries again.
class MaxMinSolver final : public IncrementalSolver {
 public:
  MaxMinSolver(const Machine& machine, Batching batching)
      : IncrementalSolver(machine, batching,
                          batching == Batching::always ? large_batch : small_batch) {}

 private:
  // A congested link during a solve.
  struct Bottleneck {
    Link* link;
    double spare_capacity;
    bool has_no_fixed_flows;
    bool is_limiting = false;  // it limits the rate of at least one flow
    std::uint32_t flow_count = 0;
    double weight = 0;  // the sum of the shares of the flows not yet settled
    double fair_rate = 0;
    double min_bound = 0;  // the lowest `bound` among its unsettled flows
    double max_rate = 0;   // the highest rate among its settled flows
  };
  // A flow whose rate is being computed. Its congested links are shares_[first, last). `bound` is
  // the lowest of its ceiling and those links' fair rates, and becomes its rate once it is settled.
  struct ActiveFlow {
    Flow* flow;
    double ceiling;
    double bound;
    std::uint32_t first;
    std::uint32_t last;
    LinkId bottleneck_link = Flow::no_bottleneck;
  };

  struct BottleneckShare {
    std::uint32_t bottleneck;
    float share;
  };

  void compute_rates() override;
  double interim_rate(const Flow& flow) override;
  void enqueue_flows_of(const Link& link);
  void enqueue_neighbours();
  // False if the rates were unfair to a fixed flow, which is then added to `changed_`.
  bool try_rates(bool includes_all);
  void activate(Flow& flow, bool includes_neighbours);
  static void subtract_fixed_flows(Bottleneck& bottleneck);
  void enqueue_unfair(const Bottleneck& bottleneck);
  void fill_round();
  void compute_bounds();
  bool is_final(ActiveFlow& active);

  bool solves_all_flows_ = false;  // the last solve reached most flows, so the next takes them all
  std::size_t new_flows_ = 0;      // the first flows of `changed_` that have no valid rate yet
  std::vector<Bottleneck> bottlenecks_;
  std::vector<ActiveFlow> active_;
  std::vector<ActiveFlow> settled_;
  std::vector<BottleneckShare> shares_;
};

}  // namespace collsim::sim
