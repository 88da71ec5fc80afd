#pragma once

#include "sim/nic/rdma_nic.hpp"

namespace collsim::sim {

// AWS's Elastic Fabric Adapter. Its transport, SRD, needs no connections, and sprays each message.
class EfaNic final : public RdmaNic {
 public:
  using RdmaNic::RdmaNic;

  // NCCL's plug-in gives a short message to fewer adapters, and takes them in turn. All of them
  // are still kept busy, but each message takes longer.
  Time transmit(WorkRequest& request) override {
    const Time sent = RdmaNic::transmit(request);
    const Bytes stripes = request.route_spec.stripes;
    if (stripes == 1 || !request.route_spec.by_kernel) return sent;
    const Bytes bytes = request.costs.wire_bytes;
    const Bytes used = std::clamp<Bytes>(bytes / min_stripe_(), 1, stripes);
    return sent + cable_.time_for(bytes / used - bytes / stripes);
  }

 private:
  Tracked<Bytes> min_stripe_ = rank_map_.system().tracked(param::efa_min_stripe);
  Bandwidth cable_ = rank_map_.machine().fabric().bandwidth(LinkId{0});
};

}  // namespace collsim::sim
