#pragma once

#include "algorithms/core/layout.hpp"

namespace collsim::sim {

// Rotations of a job's nodes, and of each node's slots, that leave the job unchanged. The ranks on
// the first `node_period` nodes, in the first `slot_period` slots, represent all the others. The
// default is no symmetry at all.
struct Symmetry {
  int node_period = max_ranks_in_job;
  int node_copies = 1;
  int slot_period = max_ranks_in_job;
  int slot_copies = 1;
  // A rotation by `slot_period` also rotates the channels by this many, within blocks of
  // `channel_step` x `slot_copies`. NCCL starts each channel's ring at another slot.
  int channel_step = 0;

  // In periods.
  struct Rotation {
    int nodes = 0;
    int slots = 0;
  };

  [[nodiscard]] int copies() const { return node_copies * slot_copies; }
  // The rotation that takes the rank's representative to the rank.
  [[nodiscard]] Rotation rotation_of(const Layout& layout, WorldRank rank) const {
    return {layout.node_of(rank) / node_period, layout.slot_of(rank) / slot_period};
  }
  [[nodiscard]] Rotation inverse(Rotation rotation) const {
    return {(node_copies - rotation.nodes) % node_copies,
            (slot_copies - rotation.slots) % slot_copies};
  }
  [[nodiscard]] WorldRank rotated(const Layout& layout, WorldRank rank, Rotation rotation) const {
    int node = layout.node_of(rank) + rotation.nodes * node_period;
    int slot = layout.slot_of(rank) + rotation.slots * slot_period;
    if (node >= layout.nodes) node -= layout.nodes;
    if (slot >= layout.ranks_per_node) slot -= layout.ranks_per_node;
    return WorldRank{layout.rank_at(node, slot)};
  }
  [[nodiscard]] int rotated_channel(int channel, Rotation rotation) const {
    if (channel < 0 || channel_step == 0) return channel;
    const int block = channel_step * slot_copies;
    return channel - channel % block + (channel + rotation.slots * channel_step) % block;
  }
  [[nodiscard]] int first_copy_of_channel(int channel) const {
    if (channel < 0 || channel_step == 0) return channel;
    return channel - channel % (channel_step * slot_copies) + channel % channel_step;
  }
  [[nodiscard]] WorldRank representative_of(const Layout& layout, WorldRank rank) const {
    return copies() == 1 ? rank : rotated(layout, rank, inverse(rotation_of(layout, rank)));
  }
};

}  // namespace collsim::sim
