#pragma once

#include "sim/nic/nic.hpp"
#include "sim/nic/registration_cache.hpp"

namespace collsim::sim {

// What all technologies share: a limited message rate, registered memory, and stripes. By itself it
// is an adapter that reaches every peer through one queue pair for each rank and rail.
class RdmaNic : public Nic {
 public:
  RdmaNic(const RankMap& rank_map, EventQueue& queue, Processors& processors);

  Connection connect(const SendDescriptor& send) override;
  Time register_buffer(WorkRequest& request, WorldRank owner, const Buffer& buffer,
                       bool is_written) final;
  Time acquire_qp(WorkRequest& /*request*/) override { return queue_.now(); }
  Time transmit(WorkRequest& request) override {
    const MessageCosts& costs = request.costs;
    if (costs.issue_time == Time{}) return queue_.now() + proxy_delay(request);
    return occupy(outbound(request), costs.issue_time * costs.packets) + costs.issue_time +
           proxy_delay(request);
  }
  // An idle NIC's processing time is already part of the latency, so this adds only queueing.
  Time receive(WorkRequest& request) override {
    if (request.costs.issue_time == Time{}) return queue_.now();
    return occupy(inbound(request), costs_.params().message_gap() * request.costs.packets);
  }
  void release_qp(WorkRequest& /*request*/, Time /*acknowledged*/) override {}

  bool begin_warmup() override { return registrations_.is_limited(); }
  void warm_up(const detail::Action& action) override;
  void end_warmup() override {}
  void start_with_empty_caches() override {}

  [[nodiscard]] bool depends_on_history() const override {
    return rank_map_.point().is_cold || registrations_.is_limited();
  }
  [[nodiscard]] int queue_pair_pool() const override { return no_limit; }
  [[nodiscard]] NicUsage usage() const override;

 protected:
  [[nodiscard]] RouteSpec route_spec_of(const SendDescriptor& send, QpType qp_type) const;
  // Registers the buffers that the action's NICs would touch.
  void warm_up_buffers(const detail::Action& action, const SendDescriptor& send);

  // The time at which that direction of a NIC can process its next packet.
  Time& outbound(const WorkRequest& request) {
    return pipelines_[rank_map_.simulated_nic_of(request.initiator().endpoint)].outbound;
  }
  Time& inbound(const WorkRequest& request) {
    return pipelines_[rank_map_.simulated_nic_of(request.responder().endpoint)].inbound;
  }
  // Occupies the initiator's proxy thread. Returns the time from now until it has posted the
  // request.
  Time proxy_delay(const WorkRequest& request) {
    const MessageCosts& costs = request.costs;
    if (costs.proxy == Time{}) return {};
    proxies_.resize(rank_map_.ranks());
    const WorldRank rank =
        rank_map_.symmetry().representative_of(rank_map_.layout(), request.initiator().rank);
    return occupy(proxies_[static_cast<std::size_t>(rank)], costs.proxy * costs.packets) +
           costs.proxy - queue_.now();
  }
  // Returns the start.
  Time occupy(Time& free_at, Time duration) const {
    const Time start = std::max(queue_.now(), free_at);
    free_at = start + duration;
    return start;
  }

  const RankMap& rank_map_;
  const Costs& costs_;
  EventQueue& queue_;

 private:
  struct Pipelines {
    Time outbound{};
    Time inbound{};
  };

  Processors& processors_;
  RegistrationCache registrations_;
  std::vector<Pipelines> pipelines_;
  std::vector<Time> proxies_;  // by rank: when its proxy thread is next free
  int max_stripes_ = 0;        // of any message so far
};

}  // namespace collsim::sim
