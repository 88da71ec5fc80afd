#include "algorithms/patterns/redistribute.hpp"

#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// The first element of a block of Buffer::split.
std::uint64_t split_offset(std::uint64_t count, int blocks, int block) {
  const auto parts = static_cast<std::uint64_t>(blocks);
  const auto index = static_cast<std::uint64_t>(block);
  return index * (count / parts) + std::min(index, count % parts);
}

// Calls visit(owner, piece) for each piece of `data` that lies in one block of the distribution.
// `data` starts at element `first` of the vector.
template <class Visit>
void for_each_piece(const Buffer& data, std::uint64_t first, const Distribution& distribution,
                    const Visit& visit) {
  int block = 0;
  for (int beyond = distribution.blocks(); beyond - block > 1;) {
    const int middle = (block + beyond) / 2;
    (distribution.offset(middle) <= first ? block : beyond) = middle;
  }
  for (std::uint64_t done = 0; done < data.count(); ++block) {
    const std::uint64_t end = std::min(distribution.offset(block + 1) - first, data.count());
    if (end > done) visit(distribution.owner(block), data.slice(done, end - done));
    done = end;
  }
}

}  // namespace

int Distribution::owner(int block) const {
  return grid_ != nullptr ? grid_->rank_at(block % nodes_, block / nodes_) : block;
}

std::uint64_t Distribution::offset(int block) const {
  const std::uint64_t start = split_offset(count_, shares_, block / nodes_);
  const std::uint64_t share = split_offset(count_, shares_, block / nodes_ + 1) - start;
  return start + split_offset(share, nodes_, block % nodes_);
}

int Distribution::block_of(int rank) const {
  return std::min(blocks(),
                  grid_ != nullptr ? grid_->slot_of(rank) * nodes_ + grid_->node_of(rank) : rank);
}

Buffer Distribution::part_of(const Buffer& whole, int rank) const {
  const int block = block_of(rank);
  if (block == blocks()) return whole.first(0);
  return whole.slice(offset(block), offset(block + 1) - offset(block));
}

Task redistribute(Comm comm, Buffer source, Distribution from, Buffer target, Distribution to) {
  Batch transfers;
  Buffer kept;
  for_each_piece(target, to.offset(to.block_of(comm.rank())), from,
                 [&](int owner, const Buffer& piece) {
                   if (owner == comm.rank()) {
                     kept = piece;
                   } else {
                     transfers.post(comm.recv(piece, owner));
                   }
                 });
  for_each_piece(source, from.offset(from.block_of(comm.rank())), to,
                 [&](int owner, const Buffer& piece) {
                   transfers.post(owner == comm.rank() ? comm.copy(piece, into(kept))
                                                       : comm.send(piece, owner));
                 });
  co_await transfers.drain();
}

Task redistribute(Comm comm, Buffer whole, int from, int to) {
  const Distribution before = Distribution::by_rank(whole, from);
  const Distribution after = Distribution::by_rank(whole, to);
  return redistribute(comm, before.part_of(whole, comm.rank()), before,
                      after.part_of(whole, comm.rank()), after);
}

}  // namespace collsim
