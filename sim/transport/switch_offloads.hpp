#pragma once

#include <deque>
#include <map>

#include "algorithms/core/collective_offload.hpp"
#include "models/machine/offloads.hpp"
#include "sim/transport/protocol.hpp"

namespace collsim::sim {

// Simulates SHARP, multicast and NVLS. Each operation is one flow, which starts once all its
// senders have posted.
class SwitchOffloads final : public detail::CollectiveOffload {
 public:
  explicit SwitchOffloads(ProtocolContext& context);

  bool offers(Offload engine, detail::Group group) override;
  void post(detail::Action& action, const detail::GroupCall& call, detail::Group group) override;
  [[nodiscard]] std::uint64_t posts() const { return posts_; }

 private:
  struct Operation final : Flow {
    enum class Stage : std::uint8_t { posted, first_byte, last_byte, ended };

    SwitchOffloads* owner = nullptr;
    Stage stage = Stage::posted;
    std::shared_ptr<const OffloadCosts> offload_costs;
    MessageCosts costs;  // those of `offload_costs`, stretched if the root's core is slow
    std::vector<detail::Action*> receivers;
    std::uint64_t tree = 0;   // equal for the operations that share a place in the switches
    int channels = 1;         // that do the same, of which only this one is simulated
    int members_missing = 0;  // of a multicast: those that have not yet posted
    Time first_byte{};

    void fire() override { owner->advance(*this); }
  };

  // A pipelined algorithm repeats one call for every chunk, so each group's last costs are kept.
  struct CachedCosts {
    detail::GroupCall call;
    detail::Group group;
    Endpoint first;
    int rail = 0;
    std::uint64_t stream_tree = 0;
    std::shared_ptr<const OffloadCosts> offload_costs;
  };

  [[nodiscard]] OffloadCosts costs_of(const detail::GroupCall& call, const Members& members) const;

  [[nodiscard]] OffloadCosts compute_costs(const detail::GroupCall& call, detail::Group group,
                                           const detail::Action& member_action);
  Operation& new_operation(const detail::GroupCall& call, detail::Group group,
                           const detail::Action& member_action);
  void post_multicast(detail::Action& action, const detail::GroupCall& call, detail::Group group);
  void advance(Operation& operation);
  void start_flow(Operation& operation);
  void end_flow(Operation& operation);

  void admit_waiting();
  void finish(Operation& operation);

  ProtocolContext& context_;
  const RankMap& rank_map_ = context_.rank_map;
  EventQueue& queue_ = context_.queue;
  Processors& processors_ = context_.hosts.processors;

  std::uint64_t posts_ = 0;
  std::uint64_t last_own_tree_ = 0;
  detail::OffloadMatcher offload_matcher_;
  std::unordered_map<std::uint64_t, Operation*> multicasts_;  // by context
  detail::Pool<Operation> operations_;
  std::vector<Operation*> waiting_;
  std::unordered_map<std::uint64_t, std::deque<Operation*>> streams_;  // by tree; the first flows
  std::unordered_map<int, CachedCosts> cached_costs_;  // by first member and pattern
  // Index 0 is for SHARP's low-latency trees, and index 1 for its streaming trees.
  std::array<Tracked<int>, 2> trees_per_switch_;
  // By switch, the number of operations on each tree.
  std::array<std::unordered_map<std::uint32_t, std::map<std::uint64_t, int>>, 2> trees_in_use_;
};

}  // namespace collsim::sim
