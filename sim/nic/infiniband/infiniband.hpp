#pragma once

#include "sim/nic/infiniband/connections.hpp"
#include "sim/nic/infiniband/dc_initiators.hpp"
#include "sim/nic/rdma_nic.hpp"

namespace collsim::sim {

// InfiniBand HCAs with RC, XRC, UD and DC queue pairs. A request's `shared_qp` is a DC initiator.
class InfiniBandNic : public RdmaNic {
 public:
  InfiniBandNic(const RankMap& rank_map, EventQueue& queue, Processors& processors);

  Connection connect(const SendDescriptor& send) override;
  Time acquire_qp(WorkRequest& request) override;
  Time transmit(WorkRequest& request) override;
  Time receive(WorkRequest& request) override;
  void release_qp(WorkRequest& request, Time acknowledged) override;

  bool begin_warmup() override;
  void warm_up(const detail::Action& action) override;
  void end_warmup() override;
  void start_with_empty_caches() override;

  [[nodiscard]] bool depends_on_history() const override {
    return RdmaNic::depends_on_history() || connections_.has_overflowed() ||
           connections_.has_refused_promotion();
  }
  [[nodiscard]] int queue_pair_pool() const override { return dc_initiators_.pool_size(); }

  [[nodiscard]] NicUsage usage() const override { return connections_.usage(); }

 private:
  int warm_up_dci(WorldRank rank, WorldRank target);

  Connections connections_;
  DcInitiators dc_initiators_;
  Tracked<Time> miss_time_;
  Tracked<Time> miss_latency_;
  detail::Matcher<QueueEntry> waiting_for_dci_;  // a queue for each rank
};

}  // namespace collsim::sim
