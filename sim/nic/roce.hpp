#pragma once

#include "sim/nic/infiniband/infiniband.hpp"

namespace collsim::sim {

// RoCEv2: InfiniBand's transports over Ethernet. Each queue pair has a UDP source port of its own,
// so switches that hash give each one a path of its own.
class RoceNic final : public InfiniBandNic {
 public:
  using InfiniBandNic::InfiniBandNic;

  Connection connect(const SendDescriptor& send) override;
  bool begin_warmup() override { return InfiniBandNic::begin_warmup() || is_hashed_; }
  void warm_up(const detail::Action& action) override;

 private:
  struct Peer {
    WorldRank rank;
    std::uint64_t channels;  // a bit for each that has sent to it
  };

  // The channels that have sent between the message's two ranks, this one included. 0 if the sender
  // has too many peers to remember.
  int count_channels(const SendDescriptor& send);

  bool is_hashed_ = rank_map_.machine().epochs().front().router->hashes();
  Tracked<int> per_connection_ = rank_map_.system().tracked(param::roce_queue_pairs);
  std::vector<std::vector<Peer>> peers_;  // by sender
};

}  // namespace collsim::sim
