// Segments that follow each other down or up a tree.
#pragma once

#include "algorithms/patterns/tree.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Something to await for one segment. Unset, nothing.
using SegmentCallback = std::function<Request(int segment)>;

struct PipelineOptions {
  std::size_t sends = 1;  // that may be under way
  SegmentCallback before{};
  SegmentCallback
      after{};  // on the way down, once the segment has come; on the way up, once it is done with
};

Task bcast_down(Comm comm, TreeNeighbors tree, Pieces segments, PipelineOptions options = {});
// Only the root uses `result`, which is cut like the input.
Task reduce_up(Comm comm, TreeNeighbors tree, Pieces input, Buffer result, Op op,
               PipelineOptions options = {});

struct TreeWork {
  std::uint64_t segment = 0;
  std::size_t at_once = 1;  // children that a member serves together
  bool reduces = false;
};
// The first segment along the deepest path, and the others through the busiest member.
Cost tree_cost(const CostModel& model, TreeShape shape, double bytes, const TreeWork& work);

}  // namespace collsim
