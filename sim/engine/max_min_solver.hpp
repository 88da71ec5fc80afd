#pragma once

#include <span>
#include <vector>

#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// Max-min fair shares, all flows weighing the same.
//
// No flow runs above its ceiling, so a link on which the ceilings sum to no more than its capacity
// limits nothing. Only the other, congested, links tie flows together. A change is solved over the
// flows next to it, with all others fixed, and then again with any of those that the result wrongs.
//
// With many flows out of step on each link, even that is most of them at every event. Batching then
// puts the next solve off until a small part of them have ended, and meanwhile gives new flows a
// proportional share.
class MaxMinSolver final : public FlowSolver {
 public:
  MaxMinSolver(const Machine& machine, bool batches)
      : machine_(machine), batches_(batches), links_(machine.links()) {}

  void settle() override;
  std::vector<RemainingFlow> withdraw_if(
      const std::function<bool(const Flow&)>& is_wanted) override;
  void set_capacity(LinkId link, Bandwidth capacity);

 private:
  static constexpr std::uint32_t unreached = UINT32_MAX;
  // Far above the rounding of sums, and far below anything that a result shows.
  static constexpr double tolerance = 1 + 1e-11;

  struct Link {
    double capacity = 0;  // 0 until first used
    double demand = 0;    // of its flows, at their ceilings
    LinkUse* first = nullptr;
    std::uint32_t bottleneck = unreached;  // its index during a solve
    bool is_dirty = false;

    [[nodiscard]] bool is_congested() const { return demand > capacity * tolerance; }
  };
  // A congested link during a solve.
  struct Bottleneck {
    Link* link;
    double spare;
    bool is_free;        // of fixed flows
    bool holds = false;  // some claimant back
    std::uint32_t flow_count = 0;
    double weight = 0;  // the sum of their shares
    double fair_rate = 0;
    double min_bound = 0;  // among its claimants
    double top_rate = 0;   // likewise
  };
  // A flow during a solve. Its bottlenecks are shares_[first, last).
  struct ActiveFlow {
    Flow* flow;
    double ceiling;
    double bound;
    std::uint32_t first;
    std::uint32_t last;
    LinkId bottleneck_link = Flow::no_bottleneck;
  };

  struct Alarm final : Flow {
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
  // For a loop that is at that flow.
  void prefetch_links(std::span<Flow* const> flows, std::size_t at) const;
  bool hand_over(Flow& flow);
  void solve(ExactTime now);
  void put_off();
  void plan_batch();
  void enqueue(Flow& flow);
  void enqueue_flows_of(const Link& link);
  void enqueue_neighbours();
  // False if it had to add to `changed_`.
  bool try_rates(bool frees_all);
  void gather(Flow& flow, bool frees_neighbours);
  static void allow_for_fixed_flows(Bottleneck& bottleneck);
  void enqueue_wronged(const Bottleneck& bottleneck);
  void fill();
  void bound_claims();
  bool is_final(ActiveFlow& active);
  void set_rate(Flow& flow, double rate);

  const Machine& machine_;
  bool batches_;
  Time next_solve_{};
  std::size_t starts_left_ = 0;  // before a solve is due in any case
  double slack_ = tolerance;     // within which two fair rates count as one
  Alarm alarm_;
  std::vector<Flow*> under_way_;  // kept only when batching
  bool reaches_most_ = false;     // as the last solve did, so that finding them is not worth while
  ExactTime now_;                 // of the present solve
  std::vector<Link> links_;
  std::vector<Link*> dirty_;    // were congested when a flow left
  std::vector<Flow*> started_;  // and not yet attached to their links
  std::vector<Flow*> changed_;  // may need a new rate
  std::size_t fresh_ = 0;       // the first so many of those have no rate that fits their links
  std::vector<Bottleneck> bottlenecks_;
  std::vector<ActiveFlow> active_;
  std::vector<ActiveFlow> settled_;
  std::vector<BottleneckShare> shares_;
};

}  // namespace collsim::sim
