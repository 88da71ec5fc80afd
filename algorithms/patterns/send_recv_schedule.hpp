// How NCCL orders a group of sends and receives, and spreads them over its channels.
#pragma once

#include <vector>

#include "algorithms/patterns/node_grid.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// 0, 1, 3, 6, 10... visit every offset modulo a power of two. Those from `size` on are left out.
std::vector<int> triangular_offsets(int size);

// The rounds that one channel runs at the same time.
constexpr int rounds_in_batch = 8;
// The most that one channel sends to a peer under LL.
constexpr std::uint64_t send_recv_ll_bytes = 16 << 10;

class SendRecvSchedule {
 public:
  // One channel's share of a message.
  struct Part {
    int channel = 0;
    int round = 0;  // a round pairs one send with one receive; round 0 is the copy to self
    int peer = 0;
    bool is_send = false;
    Protocol protocol = Protocol::simple;
    Blocks chunks;
  };

  static std::vector<Parameter> parameters();
  // The chunks in which a message of `bytes` goes to another node.
  static std::uint64_t remote_chunk(std::uint64_t bytes, std::uint64_t step);
  SendRecvSchedule(const Comm& comm, const Settings& settings);

  // Appends the parts of one message. An empty message has none.
  void add(const Buffer& data, int peer, bool is_send, std::vector<Part>& parts) const;

 private:
  [[nodiscard]] int parts_for(std::uint64_t bytes, bool uses_ll) const;

  NodeGrid domains_;
  int rank_;
  int ranks_;
  int channels_;  // a power of two, as is the next
  int per_peer_;
  std::uint64_t step_;
  // The round of each offset.
  std::vector<int> domain_rounds_;
  std::vector<int> slot_rounds_;
};

}  // namespace collsim
