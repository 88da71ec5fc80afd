#include "algorithms/patterns/block_moves.hpp"

namespace collsim {
namespace {

// Neighbouring blocks move in one copy.
Buffer next_run(const Blocks& blocks, const BlockList& list, std::size_t& index) {
  const int first = list[index];
  ++index;
  while (index < list.size() && list[index] == list[index - 1] + 1) ++index;
  return blocks.range(first, list[index - 1] + 1);
}

}  // namespace

std::uint64_t count_in(const Blocks& blocks, const BlockList& list) {
  std::uint64_t count = 0;
  for (const int block : list) count += blocks[block].count();
  return count;
}

Task pack(Comm comm, Blocks blocks, BlockList list, Buffer packed) {
  std::uint64_t at = 0;
  for (std::size_t index = 0; index < list.size();) {
    const Buffer run = next_run(blocks, list, index);
    co_await comm.copy(run, into(packed.slice(at, run.count())));
    at += run.count();
  }
}

Task unpack(Comm comm, Buffer packed, Blocks blocks, BlockList list, const Op* op) {
  std::uint64_t at = 0;
  for (std::size_t index = 0; index < list.size();) {
    const Buffer block = next_run(blocks, list, index);
    const Buffer part = packed.slice(at, block.count());
    Request placing =
        op != nullptr ? comm.reduce(part, block, into(block), *op) : comm.copy(part, into(block));
    co_await placing;
    at += block.count();
  }
}

// A single block needs no packing.
Task exchange_blocks(Comm comm, Blocks blocks, BlockExchange exchange, const Op* op) {
  if (exchange.outgoing.size() == 1 && exchange.incoming.size() == 1 &&
      exchange.outgoing != exchange.incoming) {
    const Buffer outgoing = blocks[exchange.outgoing.front()];
    const Buffer incoming = blocks[exchange.incoming.front()];
    Request swap = op != nullptr ? comm.sendrecv_reduce(outgoing, exchange.to, exchange.from,
                                                        incoming, into(incoming), *op)
                                 : comm.sendrecv(outgoing, exchange.to, incoming, exchange.from);
    co_await swap;
    co_return;
  }
  const Scratch outbox = comm.scratch(blocks.whole(), count_in(blocks, exchange.outgoing));
  const Scratch inbox = comm.scratch(blocks.whole(), count_in(blocks, exchange.incoming));
  const Task packing = pack(comm, blocks, std::move(exchange.outgoing), outbox);
  co_await packing;
  co_await comm.sendrecv(outbox, exchange.to, inbox, exchange.from);
  const Task unpacking = unpack(comm, inbox, blocks, std::move(exchange.incoming), op);
  co_await unpacking;
}

Task transpose(Comm comm, Buffer source, Buffer target, int rows, int columns) {
  if (rows == 1 || columns == 1) {
    co_await comm.copy(source, into(target));
    co_return;
  }
  const Blocks from = source.split(rows * columns);
  const Blocks to = target.split(rows * columns);
  for (int block = 0; block < from.size(); ++block)
    co_await comm.copy(from[block], into(to[block % columns * rows + block / columns]));
}

std::uint64_t Rotated::offset(int slot) const {
  const int size = blocks_.size();
  return blocks_.range(first_, std::min(first_ + slot, size)).count() +
         blocks_.range(0, std::max(0, first_ + slot - size)).count();
}

Task Rotated::load(Comm comm) const {
  const int size = blocks_.size();
  co_await comm.copy(blocks_.range(first_, size), into(slots(0, size - first_)));
  co_await comm.copy(blocks_.range(0, first_), into(slots(size - first_, size)));
}

Task Rotated::store(Comm comm) const {
  const int size = blocks_.size();
  co_await comm.copy(slots(1, size - first_), into(blocks_.range(first_ + 1, size)));
  co_await comm.copy(slots(size - first_, size), into(blocks_.range(0, first_)));
}

}  // namespace collsim
