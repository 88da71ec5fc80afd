// An allreduce in which chunks go up a tree while earlier ones come down it.
#pragma once

#include "algorithms/patterns/channels.hpp"

namespace collsim {

struct Chunks {
  Pieces input;
  Buffer output;  // cut like the input
  Op op;
};
Chunks share_of_channel(const Call& call, int channel);

struct ChunkCallbacks {
  SegmentCallback first{};    // before a chunk goes up
  SegmentCallback at_root{};  // between its ways up and down
  SegmentCallback last{};     // after it has come down
};

// Each hook runs in a branch of its own, and so needs a group or a tag of its own.
Task reduce_then_bcast(Comm comm, TreeNeighbors tree, Chunks chunks, ChunkCallbacks callbacks);

}  // namespace collsim
