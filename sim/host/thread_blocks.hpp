#pragma once

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/host/processors.hpp"

namespace collsim::sim {

// The thread block of each NCCL channel on each GPU. A block reads or writes one message at a time.
class ThreadBlocks {
 public:
  // A message keeps its sender's block, to free the FIFO slot on delivery.
  using BlockId = std::int32_t;
  static constexpr BlockId no_block = -1;

  ThreadBlocks(const RankMap& rank_map, const EventQueue& queue, const Processors& processors)
      : rank_map_(rank_map), queue_(queue), processors_(processors) {}

  // Queues the write on the sender's block, and returns the time at which the data starts to flow.
  Time write(const detail::Action& action, const Route& route, bool uses_nic, bool is_relayed,
             MessageCosts& costs);
  // The time that some of a block's warps take for a copy within the GPU.
  Time copy_time(const detail::Action& action);
  // Takes a slot of the peer's FIFO, and sets `sender`. False if the FIFO was already full.
  bool take_slot(const detail::Action& action, BlockId& sender);
  // Frees the sender's FIFO slot. If the receiving block's next write forwards this data, reading
  // it costs nothing. Otherwise the block must read it before that write.
  void receive(const detail::Action& action, BlockId sender, bool uses_nic,
               const MessageCosts& costs);
  // The time at which all of the rank's blocks in the set are idle, which ends its kernel.
  Time finish(WorldRank rank, std::size_t block_set);

 private:
  struct Received {
    Buffer data;
    Time arrival;
    Time duration;
    Time head_start;  // how long before `arrival` the block could begin to forward the data
  };
  // One read of a buffer, which may be written to several peers.
  struct Pass {
    std::uint64_t context = 0;
    Buffer source{};
    WorldRank first_peer{};
    Time posted{-1};
    Time start{};
  };
  struct Block {
    Time free_at{};
    Time link_free_at{};  // its share of the link, within a node
    Bytes written = 0;    // in this kernel
    std::uint32_t slots_in_use = 0;
    bool needs_setup = false;
    // A tree's reduction and its broadcast share a block, and each has its own latest pass.
    std::array<Pass, 2> passes{};
    std::vector<Received> unread{};

    void read(std::size_t count);
  };

  // The channels of one call that have sent on a link.
  struct Claim {
    std::uint32_t call_id = 0;
    std::uint64_t channels = 0;  // a bit for each
  };

  Block& use_block(const detail::Action& action);
  Time start_of_pass(Block& block, const Buffer& source);
  [[nodiscard]] Time work_of(const detail::Action& action, bool is_read_by_nic,
                             const MessageCosts& costs) const;
  int claim_link(LinkId link, const detail::Action& action);
  void add_flush(const Route& route, const detail::Action& action, bool is_relayed,
                 MessageCosts& costs);
  Bandwidth share_of_link(const Route& route, const detail::Action& action);

  const RankMap& rank_map_;
  const EventQueue& queue_;
  const Processors& processors_;
  std::array<std::vector<Block>, drivers::max_block_sets> blocks_;  // by channel, then by rank
  std::vector<std::vector<Claim>> claims_;                          // by link, the latest last
};

}  // namespace collsim::sim
