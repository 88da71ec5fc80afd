#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "sim/engine/flow_bundle.hpp"
#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// Computes max-min fair rates, with equal weights for all flows.
//
// A flow's ceiling is its rate on idle links. A link is congested only if the ceilings of its flows
// exceed its capacity, and only congested links couple flows. When a flow starts or ends, the
// solver recomputes the flows that share a link with it, and holds the others fixed. If the result
// is unfair to a fixed flow, the solver includes that flow and tries again.
//
// With many unsynchronised flows on each link, nearly every event still recomputes most flows.
// Batching then defers the next solve until a small share of the flows has ended. Until then, a new
// flow gets a proportional share of its links. Flows that crowd one route are then also bundled.
class MaxMinSolver final : public FlowSolver {
 public:
  enum class Batching : std::uint8_t { never, when_costly, always };

  MaxMinSolver(const Machine& machine, Batching batching)
      : machine_(machine),
        batching_(batching),
        defers_solves_(batching == Batching::always),
        links_(machine.links()) {}

  void update_rates() override;
  std::vector<RemainingFlow> withdraw_if(
      const std::function<bool(const Flow&)>& should_withdraw) override;
  void set_capacity(LinkId link, Bandwidth capacity);

 private:
  static constexpr std::uint32_t no_index = UINT32_MAX;
  // Rates within this ratio are equal. It is far above rounding errors, and invisible in results.
  static constexpr double tolerance = 1 + 1e-11;

  struct Link {
    double capacity = 0;  // 0 until first used
    double demand = 0;    // the sum of its flows' ceilings
    LinkUse* first = nullptr;
    std::uint32_t bottleneck_index = no_index;  // in `bottlenecks_`, during a solve
    bool is_dirty = false;

    [[nodiscard]] bool is_congested() const { return demand > capacity * tolerance; }
  };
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

  struct SolveTimer final : Flow {
    void fire() override {}
  };

  struct BottleneckShare {
    std::uint32_t bottleneck;
    float share;
  };

  void add(Flow& flow, Bytes bytes) override;
  void collect(std::vector<Flow*>& ended) override;
  void attach_started();
  void attach(Flow& flow);
  void detach(Flow& flow);
  // Prefetches the flows that lie a few places after flows[at], and their links.
  void prefetch_links(std::span<Flow* const> flows, std::size_t at) const;
  bool pass_to_successor(Flow& flow);
  [[nodiscard]] bool should_bundle(const Flow& flow) const;
  void add_to_bundle(Flow& flow);
  void end_first_members(FlowBundle& bundle);
  void update_bundle(FlowBundle& bundle, ExactTime now, double first_left);
  void solve(ExactTime now);
  [[nodiscard]] bool is_listed(const Flow& flow) const {
    return defers_solves_ && !flow.links.empty();
  }
  void begin_batching();
  void defer_solve();
  void schedule_next_solve();
  void enqueue(Flow& flow);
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
  void set_rate(Flow& flow, double rate);

  const Machine& machine_;
  Batching batching_;
  bool defers_solves_;
  Time next_solve_{};
  std::size_t starts_until_solve_ = 0;  // this many new flows force an early solve
  double rate_tolerance_ = tolerance;   // rates within this ratio are equal; wider when batching
  SolveTimer solve_timer_;
  std::vector<Flow*> all_flows_;   // those with links; kept only when batching
  bool solves_all_flows_ = false;  // the last solve reached most flows, so the next takes them all
  ExactTime now_;                  // of the present solve
  std::vector<Link> links_;
  std::vector<Link*> dirty_;    // links that were congested when a flow left them
  std::vector<Flow*> started_;  // flows not yet attached to their links
  std::vector<Flow*> changed_;  // flows that may need a new rate
  std::size_t new_flows_ = 0;   // the first flows of `changed_` that have no valid rate yet
  detail::Pool<FlowBundle> bundle_pool_;
  std::unordered_map<std::uint64_t, FlowBundle*> bundles_;  // by key
  std::vector<Flow*> ended_members_;
  std::vector<Bottleneck> bottlenecks_;
  std::vector<ActiveFlow> active_;
  std::vector<ActiveFlow> settled_;
  std::vector<BottleneckShare> shares_;
};

}  // namespace collsim::sim
