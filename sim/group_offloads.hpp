#pragma once

#include "algorithms/core/groups.hpp"
#include "models/machine/offloads.hpp"
#include "sim/flows.hpp"
#include "sim/mirror.hpp"
#include "sim/processors.hpp"
#include "sim/scribe.hpp"

namespace collsim::sim {

// The simulated group capability: it plays a GroupPassage once all senders have posted.
class GroupOffloads final : public detail::Groups {
 public:
  using CompleteAt = std::function<void(detail::Action&, Time)>;

  GroupOffloads(const Seating& seating, EventQueue& queue, Processors& processors, Flows& flows,
                Mirror& mirror, CompleteAt complete_at);
  void report_to(Scribe& scribe) { scribe_ = &scribe; }

  bool offers(Offload engine, detail::Group group) override;
  void post(detail::Action& action, const detail::GroupCall& call, detail::Group group) override;

 private:
  struct Operation final : Flow {
    enum class Stage : std::uint8_t { posted, reached, flowed, ended };

    GroupOffloads* owner = nullptr;
    Stage stage = Stage::posted;
    std::shared_ptr<const GroupPassage> plan;
    Passage passage;  // the plan's, as a slow core leaves it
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
    std::shared_ptr<const GroupPassage> plan;
  };

  [[nodiscard]] GroupPassage plan_for(const detail::GroupCall& call, const Members& members) const;
  // `like` is any member's action.
  [[nodiscard]] GroupPassage make_plan(const detail::GroupCall& call, detail::Group group,
                                       const detail::Action& like);
  Operation& new_operation(const detail::GroupCall& call, detail::Group group,
                           const detail::Action& like);
  void post_multicast(detail::Action& action, const detail::GroupCall& call, detail::Group group);
  void advance(Operation& operation);
  void admit_waiting();
  void finish(Operation& operation);

  const Seating& seating_;
  EventQueue& queue_;
  Processors& processors_;
  Flows& flows_;
  Mirror& mirror_;
  CompleteAt complete_at_;
  Scribe* scribe_ = nullptr;
  detail::Meetings meetings_;
  std::unordered_map<std::uint64_t, Operation*> multicasts_;  // by context
  detail::Pool<Operation> operations_;
  std::vector<Operation*> waiting_;
  std::unordered_map<int, Memo> memos_;  // by first member and pattern
  // For pieces, then for streams.
  std::array<Tracked<int>, 2> room_;
  std::array<std::unordered_map<std::uint32_t, int>, 2> taken_;  // on each switch
};

}  // namespace collsim::sim
