// NCCL's way to fill many links: the data is divided among channels, each with a ring or a tree
// of its own, and moves through them in chunks.
#pragma once

#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/tree_flow.hpp"

namespace collsim {

// The slots in NCCL's FIFO to one peer (NCCL_STEPS).
constexpr std::size_t fifo_slots = 8;

struct ChannelPlan {
  explicit ChannelPlan(const Settings& settings)
      : channels(settings.integer("channels")),
        chunk(settings.size("chunk")),
        protocol(static_cast<Protocol>(settings.number("protocol"))),
        is_registered(settings.number("registered") != 0) {}
  static std::vector<Parameter> parameters(const std::string& chunk);
  // With `rings` as well.
  static std::vector<Parameter> parameters_with_rings(const std::string& chunk);

  [[nodiscard]] Comm on(const Comm& comm, int channel) const;

  int channels;
  std::uint64_t chunk;
  Protocol protocol;
  bool is_registered;
};

// Runs `each` on every channel at once.
Task on_each_channel(Comm comm, Call call, Task (*each)(Comm, Call, int channel));
template <Task (*Each)(Comm, Call, int)>
Task on_channels(Comm comm, Call call) {
  return on_each_channel(comm, call, Each);
}

// A ring that visits all ranks of an NVLink domain before the next domain, and stays on one rail.
// With PXN its last GPU sends through the adapter of its first. Without, odd domains are walked
// backwards, so that the ring enters each on the rail by which it left the last.
class ChannelRing {
 public:
  ChannelRing(const Comm& comm, const Settings& settings, int channel);

  // The rank `offset` places after the caller, for at most one lap either way.
  [[nodiscard]] int at(int offset) const;
  // The caller's neighbours in the chain that follows the ring from `root`, forwards or backwards.
  [[nodiscard]] TreeNeighbors chain_from(int root, int direction) const;

 private:
  [[nodiscard]] int index_on(int domain, int index, int width) const {
    return alternates_ && domain % 2 == 1 ? width - 1 - index : index;
  }
  [[nodiscard]] int at_uneven(int position) const;

  NodeGrid grid_;
  std::vector<int> slots_;  // of the fullest domain
  bool alternates_;
  int size_;
  int position_;
};

// The caller's neighbours in a chain through its NVLink domain, as ranks of the group. The chain
// starts at the same slot in every domain.
TreeNeighbors chain_through_domain(const Comm& comm, const NodeGrid& domains, int ring);
// The caller's neighbours in one of the two trees that join its slot of every domain.
TreeNeighbors tree_across_domains(const NodeGrid& domains, int tree);

// The part of one block that a channel moves at a time. All blocks have equally many slices, of
// which some may be empty.
class Slices {
 public:
  Slices(const Blocks& blocks, const Settings& settings, int channel);

  [[nodiscard]] int loops() const { return loops_; }
  // A loop takes a chunk of each block round the ring, in this many slices.
  [[nodiscard]] int in_loop(int loop) const;
  [[nodiscard]] std::uint64_t largest() const { return slice_of(0); }
  [[nodiscard]] Blocks of(const Buffer& block, int loop) const;

 private:
  [[nodiscard]] std::uint64_t chunk_of(int loop) const {
    return std::min(chunk_, share_ - static_cast<std::uint64_t>(loop) * chunk_);
  }
  [[nodiscard]] std::uint64_t slice_of(int loop) const;

  int channels_;
  int channel_;
  // Element counts, for the largest block.
  std::uint64_t share_;
  std::uint64_t chunk_;
  std::uint64_t min_slice_;
  std::uint64_t slices_;
  int loops_;
};
Algorithm channel_ring_entry(Operation operation, const char* formula,
                             decltype(Algorithm::cost) cost, Task (*run)(Comm, Call));

// One loop of a ring on one channel. The reduce writes its part of `result`, a whole block.
Task channel_ring_reduce(Comm comm, const ChannelRing* ring, Slices slices, int loop, Blocks blocks,
                         Buffer result, Op op);
Task channel_ring_gather(Comm comm, const ChannelRing* ring, Slices slices, int loop,
                         Blocks blocks);
// The cost of P - 1 steps in every loop.
Cost channel_ring_cost(const CostModel& model, double bytes, const Settings& settings);
// The `channel_ring` entry of bcast or reduce: a pipelined chain through all ranks.
Algorithm channel_chain_entry(Operation operation, Task (*run)(Comm, Call));

}  // namespace collsim
