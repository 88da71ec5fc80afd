#pragma once

#include <limits>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/engine/flow_bundle.hpp"
#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// Keeps the flows on their links and their ends in order, and decides when to solve. A subclass has
// the rule by which flows share links.
//
// With many unsynchronised flows on each link, nearly every event changes most rates. Batching then
// defers the next solve until a small share of the flows has ended. Until then, a new flow gets an
// interim rate. Flows that crowd one route are then also bundled.
class IncrementalSolver : public FlowSolver {
 public:
  enum class Batching : std::uint8_t { never, when_costly, always };

  void update_rates() final;
  std::vector<RemainingFlow> withdraw_if(
      const std::function<bool(const Flow&)>& should_withdraw) final;
  std::vector<RemainingFlow> withdraw(std::vector<Flow*> flows) final;
  void set_capacity(LinkId link, Bandwidth capacity);

 protected:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr std::uint32_t no_index = UINT32_MAX;
  // Rates within this ratio are equal. It is far above rounding errors, and invisible in results.
  static constexpr double tolerance = 1 + 1e-11;
  static constexpr double tolerance_in_batch = 1.005;
  // With fewer flows than this, solving at every event is cheap enough.
  static constexpr std::size_t min_flows_for_batching = 48;
  // The share of the flows that may end between two solves. The smaller share keeps results within
  // about 1% of exact sharing, and the larger within about 3%.
  static constexpr double small_batch = 0.03;
  static constexpr double large_batch = 0.08;

  // A flow's ceiling is its rate on idle links. A link is congested only if the ceilings of its
  // flows exceed its capacity.
  struct Link {
    double capacity = 0;  // 0 until first used
    double demand = 0;    // the sum of its flows' ceilings
    LinkUse* first = nullptr;
    std::uint32_t bottleneck_index = no_index;  // for MaxMinSolver, during a solve
    bool is_dirty = false;

    [[nodiscard]] bool is_congested() const { return demand > capacity * tolerance; }
  };

  IncrementalSolver(const Machine& machine, Batching batching, double share_ending)
      : defers_solves_(batching == Batching::always),
        links_(machine.links()),
        machine_(machine),
        batching_(batching),
        share_ending_(share_ending) {}

  // Gives a rate to each flow of `changed_`, and to any other that needs one, which it adds there.
  // It empties `dirty_`, and widens `rate_tolerance_` if the next solve may be deferred.
  virtual void compute_rates() = 0;
  // For a flow that starts between two solves.
  virtual double interim_rate(const Flow& flow) = 0;
  // True if the flows that are not in `changed_` all have their rates.
  [[nodiscard]] virtual bool is_settled() const { return dirty_.empty(); }
  // The first three are called only for flows that have turns.
  virtual void on_attach(Flow& /*flow*/) {}
  virtual void on_detach(Flow& /*flow*/) {}
  virtual void on_succession(Flow& /*ended*/, Flow& /*successor*/) {}
  virtual void on_capacity(LinkId /*link*/, Bandwidth /*capacity*/) {}

  void enqueue(Flow& flow) {
    if (!std::exchange(flow.is_queued, true)) changed_.push_back(&flow);
  }
  void set_rate(Flow& flow, double rate);
  // Prefetches the flows that lie a few places after flows[at], and their links.
  void prefetch_links(std::span<Flow* const> flows, std::size_t at) const;

  bool defers_solves_;
  double rate_tolerance_ = tolerance;  // rates within this ratio are equal
  std::vector<Link> links_;
  std::vector<Flow*> all_flows_;  // those with links; kept only when batching
  std::vector<Link*> dirty_;      // links that were congested when a flow left them
  std::vector<Flow*> changed_;    // flows that may need a new rate

 private:
  struct SolveTimer final : Flow {
    void fire() override {}
  };

  void add(Flow& flow, Bytes bytes) final;
  void collect(std::vector<Flow*>& ended) final;
  void attach_started();
  void attach(Flow& flow);
  void detach(Flow& flow);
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

  const Machine& machine_;
  Batching batching_;
  double share_ending_;
  Time next_solve_{};
  std::size_t starts_until_solve_ = 0;  // this many new flows force an early solve
  SolveTimer solve_timer_;
  ExactTime now_;               // of the present solve
  std::vector<Flow*> started_;  // flows not yet attached to their links
  detail::Pool<FlowBundle> bundle_pool_;
  std::unordered_map<std::uint64_t, FlowBundle*> bundles_;  // by key
  std::vector<Flow*> ended_members_;
};

}  // namespace collsim::sim
