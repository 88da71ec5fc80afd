// Local copies that bring blocks together for a message, and put them back.
#pragma once

#include <vector>

#include "collsim/comm.hpp"

namespace collsim {

using BlockList = std::vector<int>;

std::uint64_t count_in(const Blocks& blocks, const BlockList& list);
// `packed` holds the listed blocks side by side, from its start.
Task pack(Comm comm, Blocks blocks, BlockList list, Buffer packed);
// With an operator, `unpack` reduces into the blocks instead of copying.
Task unpack(Comm comm, Buffer packed, Blocks blocks, BlockList list, const Op* op = nullptr);

// Sends some blocks to one rank, and copies or reduces others in from another.
struct BlockExchange {
  BlockList outgoing;
  int to = 0;
  BlockList incoming;
  int from = 0;
};
Task exchange_blocks(Comm comm, Blocks blocks, BlockExchange exchange, const Op* op = nullptr);

// Transposes a row-major matrix of `rows` by `columns` equal blocks.
Task transpose(Comm comm, Buffer source, Buffer target, int rows, int columns);

// A copy of the blocks that starts with block `first`, so that any run of them is one message.
class Rotated {
 public:
  Rotated(const Comm& comm, const Blocks& blocks, int first)
      : blocks_(blocks),
        first_(first),
        scratch_(comm.scratch(blocks.whole(), blocks.whole().count())) {}

  // Slot i holds block first + i.
  [[nodiscard]] Buffer slots(int begin, int end) const {
    return scratch_.slice(offset(begin), offset(end) - offset(begin));
  }
  [[nodiscard]] Task load(Comm comm) const;
  // Copies back all slots but the first.
  [[nodiscard]] Task store(Comm comm) const;

 private:
  [[nodiscard]] std::uint64_t offset(int slot) const;

  Blocks blocks_;
  int first_;
  Scratch scratch_;
};

}  // namespace collsim
