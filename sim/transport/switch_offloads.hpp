#pragma once

#include "algorithms/core/collective_offload.hpp"
#include "models/machine/offloads.hpp"
#include "sim/engine/flows.hpp"
#include "sim/host/processors.hpp"
#include "sim/transport/message_tracer.hpp"
#include "sim/transport/rail_symmetry.hpp"

namespace collsim::sim {

// The simulated group capability: it plays a OffloadCosts once all senders have posted.
class SwitchOffloads final : public detail::CollectiveOffload {
 public:
  using CompleteAt = std::function<void(detail::Action&, Time)>;

  SwitchOffloads(const RankMap& rank_map, EventQueue& queue, Processors& processors, Flows& flows,
                 RailSymmetry& mirror, CompleteAt complete_at);
  void report_to(MessageTracer& tracer) { tracer_ = &tracer; }

  bool offers(Offload engine, detail::Group group) override;
  void post(detail::Action& action, const detail::GroupCall& call, detail::Group group) override;

 private:
  struct Operation final : Flow {
    enum class Stage : std::uint8_t { posted, reached, flowed, ended };

    SwitchOffloads* owner = nullptr;
    Stage stage = Stage::posted;
    std::shared_ptr<const OffloadCosts> plan;
    MessageCosts costs;  // the plan's, as a slow core leaves it
    std::vector<detail::Action*> receivers;
    int absent = 0;  // members that have yet to post
    Time first_byte{};

    void fire() override { owner->advance(*this); }
  };

  // A pipeline asks for the same again and again.
  struct Memo {
    detail::GroupCall call;
    detail::Group group;
    Endpoint first;
    std::shared_ptr<const OffloadCosts> plan;
  };

  [[nodiscard]] OffloadCosts plan_for(const detail::GroupCall& call, const Members& members) const;
  // `like` is any member's action.
  [[nodiscard]] OffloadCosts make_plan(const detail::GroupCall& call, detail::Group group,
                                       const detail::Action& like);
  Operation& new_operation(const detail::GroupCall& call, detail::Group group,
                           const detail::Action& like);
  void post_multicast(detail::Action& action, const detail::GroupCall& call, detail::Group group);
  void advance(Operation& operation);
  void admit_waiting();
  void finish(Operation& operation);

  const RankMap& rank_map_;
  EventQueue& queue_;
  Processors& processors_;
  Flows& flows_;
  RailSymmetry& rail_symmetry_;
  CompleteAt complete_at_;
  MessageTracer* tracer_ = nullptr;
  detail::OffloadMatcher offload_matcher_;
  std::unordered_map<std::uint64_t, Operation*> multicasts_;  // by context
  detail::Pool<Operation> operations_;
  std::vector<Operation*> waiting_;
  std::unordered_map<int, Memo> memos_;  // by first member and pattern
  // For pieces, then for streams.
  std::array<Tracked<int>, 2> room_;
  std::array<std::unordered_map<std::uint32_t, int>, 2> taken_;  // on each switch
};

}  // namespace collsim::sim
