#pragma once

#include "sim/host/processors.hpp"

namespace collsim::sim {

// Each channel of each GPU, which reads and writes one message at a time.
class ThreadBlocks {
 public:
  // What a message remembers of its sender's block.
  using Handle = std::int32_t;
  static constexpr Handle none = -1;

  ThreadBlocks(const RankMap& rank_map, const EventQueue& queue, const Processors& processors)
      : rank_map_(rank_map), queue_(queue), processors_(processors) {}

  // Fits the passage to the block's work, and returns when its data sets out.
  Time write(const detail::Action& action, const Route& route, bool is_remote, MessageCosts& costs);
  // While the peer's buffer has room, a send is done once it is written.
  Handle take_slot(const detail::Action& action, MessageCosts& costs);
  // The data is read as the block sends it on, or else before the block does anything more.
  void receive(const detail::Action& action, Handle sender, bool is_remote,
               const MessageCosts& costs);
  // When all of the rank's have nothing left to do.
  Time finish(WorldRank rank);

 private:
  struct Unread {
    Buffer data;
    Time arrival;
    Time duration;
    Time head_start;  // for which the block could already have been sending it on
  };
  struct Block {
    Time free_at{};
    std::uint32_t unconsumed = 0;
    bool needs_setup = false;
    Buffer last_source{};
    Time last_post{-1};
    Time last_start{};
    std::vector<Unread> unread{};

    void read(std::size_t count);
  };

  Block& block_of(const detail::Action& action);
  Time start_of_write(Block& block, const Buffer& source);
  int channels_sharing(const Route& route, int channel);
  Bandwidth share_of_link(const Route& route, int channel);

  const RankMap& rank_map_;
  const EventQueue& queue_;
  const Processors& processors_;
  std::vector<Block> blocks_;                    // all ranks' first, then their second
  std::vector<std::uint64_t> channels_on_link_;  // a bit for each
};

}  // namespace collsim::sim
