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
  SegmentCallback at_root{};  // between the reduce and the bcast
  SegmentCallback last{};     // after a chunk has come down
};

// Each callback runs in its own branch, so it needs its own group or tag.
Task reduce_then_bcast(Comm comm, TreeNeighbors tree, Chunks chunks, ChunkCallbacks callbacks);

}  // namespace collsim
