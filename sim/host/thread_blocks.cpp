#include "sim/host/thread_blocks.hpp"

#include <bit>

#include "algorithms/patterns/channels.hpp"

namespace collsim::sim {
namespace {

// By Protocol: what a block's first warps handle at once. With flags in the data, a peer can start
// on that while the rest is written.
constexpr std::array<Bytes, 3> bytes_in_pass{largest_size, 1024, 7680};
// The slices of a chunk, which a ring may receive before it sends any on.
constexpr std::size_t max_unread = 4;
// So that rounding never lets two writes overlap.
constexpr Time gap{2};

Time part_of(Time time, double part) {
  return Time{static_cast<std::int64_t>(static_cast<double>(time.count()) * part)};
}

}  // namespace

void ThreadBlocks::Block::read(std::size_t count) {
  for (; count > 0; --count, unread.erase(unread.begin()))
    free_at = std::max(free_at, unread.front().arrival - unread.front().head_start) +
              unread.front().duration;
}

ThreadBlocks::Block& ThreadBlocks::block_of(const detail::Action& action) {
  const std::size_t first = static_cast<std::size_t>(action.channel) * rank_map_.ranks();
  if (first >= blocks_.size()) blocks_.resize(first + rank_map_.ranks());
  Block& block = blocks_[first + static_cast<std::size_t>(action.rank)];
  block.needs_setup = action.protocol != Protocol::ll;
  return block;
}

// The channels that have sent on the route's first link, this one included.
int ThreadBlocks::channels_sharing(const Route& route, int channel) {
  if (route.hops.empty()) return 1;
  if (channels_on_link_.empty()) channels_on_link_.resize(rank_map_.machine().links());
  std::uint64_t& channels = channels_on_link_[number(route.hops.front().link)];
  channels |= std::uint64_t{1} << static_cast<unsigned>(channel);
  return std::popcount(channels);
}

// Blocks run in step, so one that pauses leaves its share unused. That also spares the solver.
Bandwidth ThreadBlocks::share_of_link(const Route& route, int channel) {
  if (route.hops.empty()) return {};
  return route.narrowest() * (1.0 / channels_sharing(route, channel));
}

// One pass over the data writes it to several peers.
Time ThreadBlocks::start_of_write(Block& block, const Buffer& source) {
  const Time now = queue_.now();
  if (block.last_post == now && block.last_source == source) return block.last_start;
  Time earliest = now;
  if (const auto own = std::ranges::find(block.unread, source, &Unread::data);
      own != block.unread.end()) {
    earliest -= own->head_start;
    block.unread.erase(own);
  } else {
    block.read(block.unread.size());
  }
  block.last_post = now;
  block.last_source = source;
  return block.last_start = std::max(block.free_at, earliest);
}

Time ThreadBlocks::write(const detail::Action& action, const Route& route, bool is_remote,
                         MessageCosts& costs) {
  const bool is_paced = !is_remote && costs.write > Time{};
  Time duration = costs.write;
  if (is_paced)
    duration = std::max(duration, share_of_link(route, action.channel).time_for(costs.wire_bytes));
  duration = processors_.stretched(action.rank, duration);
  const Time fence = processors_.stretched(action.rank, costs.fence);
  Block& block = block_of(action);
  const Time start = start_of_write(block, action.source);
  const Time end = start + duration;
  block.free_at = std::max(block.free_at, end + fence + (is_paced ? gap : Time{}));
  // A flush idles only this channel's share of the connection.
  if (costs.flush > Time{})
    add_idle_time(costs, route, costs.flush / channels_sharing(route, action.channel));
  if (!is_paced) return std::max(end + fence, queue_.now());

  // The flow is what is still to be written.
  const Time from = std::max(start, queue_.now());
  const double rate = static_cast<double>(costs.wire_bytes) / to_seconds(duration + Time{1});
  costs.push = std::max(end - from, Time{});
  if (from > start) costs.wire_bytes = static_cast<Bytes>(rate * to_seconds(costs.push));
  costs.limit = std::min(costs.limit, Bandwidth{rate});
  costs.latency += fence;
  costs.in_order = false;
  return from;
}

ThreadBlocks::Handle ThreadBlocks::take_slot(const detail::Action& action, MessageCosts& costs) {
  Block& block = block_of(action);
  costs.buffered = ++block.unconsumed <= slots_ahead;
  return static_cast<Handle>(&block - blocks_.data());
}

void ThreadBlocks::receive(const detail::Action& action, Handle sender, bool is_remote,
                           const MessageCosts& costs) {
  if (sender != none) --blocks_[static_cast<std::size_t>(sender)].unconsumed;
  if (action.channel < 0 || costs.write == Time{}) return;
  Block& block = block_of(action);
  if (!block.unread.empty() && block.unread.back().data == action.target) block.unread.pop_back();
  if (block.unread.size() == max_unread) block.read(1);
  const Bytes bytes = action.target.bytes();
  const Bytes first = std::min(bytes, bytes_in_pass.at(static_cast<std::size_t>(action.protocol)));
  const Time duration = processors_.stretched(action.rank, costs.write);
  block.unread.push_back(
      {action.target, queue_.now(), duration,
       is_remote || first == bytes
           ? Time{}
           : part_of(duration, 1 - static_cast<double>(first) / static_cast<double>(bytes))});
}

Time ThreadBlocks::finish(WorldRank rank) {
  Time end = queue_.now();
  for (auto index = static_cast<std::size_t>(rank); index < blocks_.size();
       index += rank_map_.ranks()) {
    Block& block = blocks_[index];
    block.read(block.unread.size());
    // All blocks set up at once, so it comes to the same at the end of a call as at its start.
    const Time setup = std::exchange(block.needs_setup, false)
                           ? rank_map_.machine().costs().params().channel_setup()
                           : Time{};
    end = std::max(end, std::max(block.free_at, queue_.now()) + setup);
  }
  return end;
}

}  // namespace collsim::sim
