#pragma once

#include "algorithms/core/runtime.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// A back end on which every action ends at once, whatever other ranks do.
class UntimedBackend : detail::Wire,
                       detail::Executor,
                       detail::CollectiveOffload,
                       detail::OrderHook,
                       detail::LoopHook {
 public:
  // With `shortens_loops`, one iteration of each declared loop represents all that are like it.
  UntimedBackend(const RankMap& rank_map, bool shortens_loops);

  // Starts one call of the point's algorithm.
  void spawn(WorldRank rank);
  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }
  [[nodiscard]] bool has_shortened_loops() const { return has_shortened_loops_; }

 protected:
  using Action = detail::Action;

  // These three must complete the action.
  virtual void communicate(Action& action) { runtime_.complete(action); }
  virtual void work_locally(Action& action) { runtime_.complete(action); }
  void post(Action& action, const detail::GroupCall& /*call*/, detail::Group /*group*/) override {
    communicate(action);
  }

  void forked(detail::Fiber& /*branch*/, Action& /*join*/) override {}
  void awaited(const Action& /*action*/) override {}

  const RankMap& rank_map_;

 private:
  void send(Action& action) override { communicate(action); }
  void receive(Action& action) override { communicate(action); }
  void put(Action& action) override { communicate(action); }
  void get(Action& action) override { communicate(action); }
  bool offers(Offload engine, detail::Group group) override {
    return rank_map_.offers(engine, group);
  }
  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { work_locally(action); }
  void reduce(Action& action) override { work_locally(action); }

  bool enter(detail::Loop& loop) override { return loop.count - 2 > loop.lead_in; }
  int begin_iteration(const detail::Loop& loop) override;
  void leave(const detail::Loop& /*loop*/) override {}

  detail::Runtime runtime_;
  bool has_shortened_loops_ = false;
};

}  // namespace collsim::sim
