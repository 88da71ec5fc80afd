#pragma once

#include "algorithms/core/layout.hpp"

namespace collsim::sim {

// A rotation of indices, within each block of `period` x `copies` of them. The first `period`
// indices of a block represent the others.
struct Cycle {
  int period = 1;
  int copies = 1;

  [[nodiscard]] int copy_of(int index) const { return copies == 1 ? 0 : index / period % copies; }
  [[nodiscard]] int representative_of(int index) const { return index - copy_of(index) * period; }
  [[nodiscard]] int rotated(int index, int periods) const {
    if (periods == 0) return index;
    const int block = period * copies;
    const int moved = (index < block ? index : index % block) + periods * period;
    return index + periods * period - (moved < block ? 0 : block);
  }
};

// Rotations of a job's nodes, and of each node's slots, that leave the job unchanged. For one
// collective, a block is all of them. For a workload it may be fewer, such as the nodes of one
// pipeline stage. The default is no symmetry at all.
struct Symmetry {
  Cycle nodes{};
  Cycle slots{};
  // A rotation of the slots also rotates the channels, by this many. NCCL starts each channel's
  // ring at another slot.
  int channel_step = 0;
  // Channels that do the same on the same GPUs, such as all those of one tree. Only the first
  // `period` are simulated, and each of their messages is followed by its copies.
  Cycle channels{};

  // In periods.
  struct Rotation {
    int nodes = 0;
    int slots = 0;

    bool operator==(const Rotation&) const = default;
  };

  // Of each simulated rank.
  [[nodiscard]] int copies() const { return nodes.copies * slots.copies; }
  [[nodiscard]] int copies_of_message() const { return copies() * channels.copies; }
  // The rotation that takes the rank's representative to the rank.
  [[nodiscard]] Rotation rotation_of(const Layout& layout, WorldRank rank) const {
    return {nodes.copy_of(layout.node_of(rank)), slots.copy_of(layout.slot_of(rank))};
  }
  [[nodiscard]] Rotation to_representative(const Layout& layout, WorldRank rank) const {
    const Rotation away = rotation_of(layout, rank);
    return {away.nodes == 0 ? 0 : nodes.copies - away.nodes,
            away.slots == 0 ? 0 : slots.copies - away.slots};
  }
  [[nodiscard]] WorldRank rotated(const Layout& layout, WorldRank rank, Rotation rotation) const {
    return WorldRank{layout.rank_at(nodes.rotated(layout.node_of(rank), rotation.nodes),
                                    slots.rotated(layout.slot_of(rank), rotation.slots))};
  }
  [[nodiscard]] WorldRank representative_of(const Layout& layout, WorldRank rank) const {
    return copies() == 1 ? rank : rotated(layout, rank, to_representative(layout, rank));
  }

  [[nodiscard]] int rotated_channel(int channel, Rotation rotation) const {
    if (channel < 0 || channel_step == 0) return channel;
    return Cycle{channel_step, slots.copies}.rotated(channel, rotation.slots);
  }
  [[nodiscard]] int first_copy_of_channel(int channel) const {
    if (channel < 0 || channel_step == 0) return channel;
    return Cycle{channel_step, slots.copies}.representative_of(channel);
  }
};

}  // namespace collsim::sim
