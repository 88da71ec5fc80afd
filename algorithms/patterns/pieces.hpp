#pragma once

#include <cmath>

#include "collsim/buffer.hpp"

namespace collsim {

// The same part of every block: one channel's, say, or one rank's share of each segment.
struct Pieces {
  Blocks blocks;
  int parts = 1;
  int part = 0;

  [[nodiscard]] int size() const { return blocks.size(); }
  [[nodiscard]] std::uint64_t largest() const {
    return (blocks.largest() + static_cast<std::uint64_t>(parts) - 1) /
           static_cast<std::uint64_t>(parts);
  }
  Buffer operator[](detail::BlockIndex index) const {
    return parts == 1 ? blocks[index] : blocks[index].split(parts)[part];
  }
  [[nodiscard]] Pieces over(const Buffer& other) const { return {blocks.over(other), parts, part}; }
};

// The number of blocks that Buffer::segments makes, for a cost formula.
inline double segments_in(double bytes, std::uint64_t segment) {
  return segment == 0 ? 1 : std::max(1.0, std::ceil(bytes / static_cast<double>(segment)));
}

}  // namespace collsim
