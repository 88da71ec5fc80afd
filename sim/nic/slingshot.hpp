#pragma once

#include "sim/nic/rdma_nic.hpp"

namespace collsim::sim {

// HPE's Slingshot. It needs no connections. Its adapters accept packets in any order, so adaptive
// routing may take them off the minimal paths of a dragonfly.
class SlingshotNic final : public RdmaNic {
 public:
  using RdmaNic::RdmaNic;

  Connection connect(const SendDescriptor& send) override {
    Connection connection = RdmaNic::connect(send);
    connection.route_spec.may_detour = has_detours_;
    return connection;
  }

 private:
  bool has_detours_ = rank_map_.machine().epochs().front().router->has_detours();
};

}  // namespace collsim::sim
