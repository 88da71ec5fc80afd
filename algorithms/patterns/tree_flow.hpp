// Pipelined broadcast and reduction over a tree.
#pragma once

#include "algorithms/patterns/tree.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Returns a request to await for one segment. May be unset.
using SegmentCallback = std::function<Request(int segment)>;

struct PipelineOptions {
  std::size_t sends = 1;  // the most sends in flight
  SegmentCallback before{};
  SegmentCallback after{};  // once a segment is received (bcast) or consumed (reduce)
};

// All segments but the last must be equal, to within one element.
Task bcast_down(Comm comm, TreeNeighbors tree, Pieces segments, PipelineOptions options = {});
// Only the root uses `result`, which is cut like the input.
Task reduce_up(Comm comm, TreeNeighbors tree, Pieces input, Buffer result, Op op,
               PipelineOptions options = {});

struct TreeWork {
  std::uint64_t segment = 0;
  std::size_t at_once = 1;  // children that a member serves together
  bool reduces = false;
};
// The first segment's time along the deepest path, plus the other segments' at the busiest member.
Cost tree_cost(const CostModel& model, TreeShape shape, double bytes, const TreeWork& work);

}  // namespace collsim
