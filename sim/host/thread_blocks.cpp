#include "sim/host/thread_blocks.hpp"

#include <bit>

#include "algorithms/patterns/channels.hpp"

namespace collsim::sim {
namespace {

// The bytes that a block writes in one pass, by Protocol. LL and LL128 put flags in the data, so
// the peer can start on the first pass while the rest is written.
constexpr std::array<Bytes, 3> bytes_in_pass{largest_size, 1024, 7680};
// The received messages that a block may hold unread. A ring may receive all the slices of a chunk
// before it forwards any.
constexpr std::size_t max_unread = 4;
// Blocks start in step, and so leave the link idle together at each fence. After writing about this
// much they have drifted apart, and one block's fence hides behind the others' writes. Measured: a
// ring on one A100 or H100 node nears its peak rate only beyond it.
constexpr Bytes written_in_step = Bytes{16} << 20;
// This gap between two writes keeps rounding from making them overlap.
constexpr Time gap{2};

// Blocks that use a FIFO agree on it first, except under LL.
bool needs_setup(const detail::Action& action) {
  return action.protocol != Protocol::ll && !(action.is_registered && action.has_own_warps);
}

Time part_of(Time time, double part) {
  return Time{static_cast<std::int64_t>(static_cast<double>(time.count()) * part)};
}

}  // namespace

void ThreadBlocks::Block::read(std::size_t count) {
  for (; count > 0; --count, unread.erase(unread.begin()))
    free_at = std::max(free_at, unread.front().arrival - unread.front().head_start) +
              unread.front().duration;
}

ThreadBlocks::Block& ThreadBlocks::use_block(const detail::Action& action) {
  const std::size_t first = static_cast<std::size_t>(action.channel) * rank_map_.ranks();
  std::vector<Block>& blocks = blocks_.at(rank_map_.call(action.call_id).block_set);
  if (first >= blocks.size()) blocks.resize(first + rank_map_.ranks());
  return blocks[first + static_cast<std::size_t>(action.rank)];
}

// Adds the action's channel to those of its call that have sent on the link, and returns their
// number. Different calls contend for the link as any flows do.
int ThreadBlocks::claim_link(LinkId link, const detail::Action& action) {
  if (claims_.empty()) claims_.resize(rank_map_.machine().links());
  std::vector<Claim>& claims = claims_[number(link)];
  if (claims.empty() || claims.back().call_id != action.call_id) {
    auto own = std::ranges::find(claims, action.call_id, &Claim::call_id);
    if (own == claims.end()) own = claims.insert(own, {action.call_id});
    std::iter_swap(own, claims.end() - 1);
  }
  claims.back().channels |= std::uint64_t{1} << static_cast<unsigned>(action.channel);
  return std::popcount(claims.back().channels) * rank_map_.symmetry().channels.copies;
}

// Each channel gets a fixed share of a link. Thread blocks run in step and so pause together, which
// leaves no idle share to borrow, and no contention for the solver to resolve.
Bandwidth ThreadBlocks::share_of_link(const Route& route, const detail::Action& action) {
  if (route.hops.empty()) return {};
  return route.narrowest() * (1.0 / claim_link(route.hops.front().link, action));
}

// A flush idles only this channel's share of the connection.
void ThreadBlocks::add_flush(const Route& route, const detail::Action& action, bool is_relayed,
                             MessageCosts& costs) {
  // A relayed route starts on NVLink, which channels to other adapters use too.
  const auto rate_of = [](const Hop& hop) { return hop.bandwidth.bytes_per_second; };
  const auto hop =
      is_relayed ? std::ranges::min_element(route.hops, {}, rate_of) : route.hops.begin();
  costs.add_pause(route, costs.flush / (route.hops.empty() ? 1 : claim_link(hop->link, action)));
}

Time ThreadBlocks::start_of_pass(Block& block, const Buffer& source) {
  const Time now = queue_.now();
  Time earliest = now;
  if (const auto own = std::ranges::find(block.unread, source, &Received::data);
      own != block.unread.end()) {
    earliest -= own->head_start;
    block.unread.erase(own);
  } else {
    block.read(block.unread.size());
  }
  return std::max(block.free_at, earliest);
}

// The time that a block's warps need for a write, if the link is fast enough.
Time ThreadBlocks::work_of(const detail::Action& action, bool is_read_by_nic,
                           const MessageCosts& costs) const {
  Time work = is_read_by_nic ? Time{} : costs.write;
  if (action.has_own_warps && !action.is_registered && action.protocol == Protocol::simple)
    work += rank_map_.machine().costs().params().copy_latency();
  return work;
}

Time ThreadBlocks::write(const detail::Action& action, const Route& route, bool uses_nic,
                         bool is_relayed, MessageCosts& costs) {
  const bool is_paced = !uses_nic && costs.write > Time{} && !action.is_gpu_initiated;
  // An adapter reads a registered buffer by itself, unless the data must first reach a relay.
  const Time work = work_of(action, uses_nic && action.is_registered && !is_relayed, costs);
  // A relayed channel keeps its share of the NVLink to the relay, or the others would crowd it out.
  if (is_relayed && !route.hops.empty()) claim_link(route.hops.front().link, action);
  const Time on_link = is_paced ? share_of_link(route, action).time_for(costs.wire_bytes) : Time{};
  const Time duration = processors_.at_speed(action.rank, std::max(work, on_link));
  const Time fence = processors_.at_speed(action.rank, costs.fence);
  Block& block = use_block(action);
  block.needs_setup |= needs_setup(action);
  const Time now = queue_.now();
  if (block.passes[0].context != action.context) std::swap(block.passes[0], block.passes[1]);
  Pass& pass = block.passes[0];
  // One pass writes to all peers, even to one whose send had to wait for room in its FIFO.
  const bool is_same_pass = pass.context == action.context && pass.source == action.source &&
                            (pass.posted == now || pass.first_peer != action.peer);
  if (!is_same_pass)
    pass = {action.context, action.source, action.peer, now, start_of_pass(block, action.source)};
  Time start = pass.posted == now || !is_paced ? pass.start : std::max(pass.start, now);

  const bool fills_gaps = is_paced && (action.has_own_warps || block.written >= written_in_step);
  if (fills_gaps && !is_same_pass) start = pass.start = std::max(start, block.link_free_at);
  const Time end = start + duration;
  if (is_paced) block.link_free_at = std::max(block.link_free_at, pass.start + duration + gap);
  if (!is_same_pass) block.written += action.source.bytes();
  const Time held = (fills_gaps ? processors_.at_speed(action.rank, work) : duration) +
                    (action.has_own_warps ? Time{} : fence) + (is_paced ? gap : Time{});
  block.free_at = std::max(block.free_at, pass.start + held);
  // Sends and receives hide the flush, by keeping many small chunks in flight.
  if (costs.flush > Time{} && !action.has_own_warps) add_flush(route, action, is_relayed, costs);
  if (!is_paced) return std::max(end + fence, queue_.now());

  // The write may have begun in the past, so only its remainder becomes a flow.
  const Time flow_start = std::max(start, queue_.now());
  costs.pace_by_write(duration, end - flow_start, fence);
  return flow_start;
}

Time ThreadBlocks::copy_time(const detail::Action& action) {
  use_block(action).needs_setup |= action.warps.pieces > 1;
  return processors_.at_speed(action.rank,
                              rank_map_.machine().costs().copy_by_warps(
                                  action.source.bytes(), action.warps.count, action.warps.pieces));
}

bool ThreadBlocks::take_slot(const detail::Action& action, BlockId& sender) {
  Block& block = use_block(action);
  const std::size_t set = rank_map_.call(action.call_id).block_set;
  const auto index = static_cast<std::size_t>(&block - blocks_.at(set).data());
  sender = static_cast<BlockId>(index * blocks_.size() + set);
  return ++block.slots_in_use <= fifo_slots;
}

void ThreadBlocks::receive(const detail::Action& action, BlockId sender, bool uses_nic,
                           const MessageCosts& costs) {
  if (const auto id = static_cast<std::size_t>(sender); sender != no_block)
    --blocks_.at(id % blocks_.size())[id / blocks_.size()].slots_in_use;
  if (action.channel < 0 || costs.write == Time{}) return;
  Block& block = use_block(action);
  block.needs_setup |= needs_setup(action);
  if (action.is_registered && action.kind == detail::Action::recv) return;
  // One pass reduces the messages of all children.
  std::erase_if(block.unread,
                [&](const Received& earlier) { return earlier.data == action.target; });
  if (block.unread.size() == max_unread) block.read(1);
  const Bytes bytes = action.target.bytes();
  const Bytes first = std::min(bytes, bytes_in_pass.at(static_cast<std::size_t>(action.protocol)));
  const Time duration = processors_.at_speed(action.rank, costs.write);
  block.unread.push_back(
      {action.target, queue_.now(), duration,
       uses_nic || first == bytes
           ? Time{}
           : part_of(duration, 1 - static_cast<double>(first) / static_cast<double>(bytes))});
}

Time ThreadBlocks::finish(WorldRank rank, std::size_t block_set) {
  std::vector<Block>& blocks = blocks_.at(block_set);
  Time end = queue_.now();
  for (auto index = static_cast<std::size_t>(rank); index < blocks.size();
       index += rank_map_.ranks()) {
    Block& block = blocks[index];
    block.read(block.unread.size());
    block.written = 0;
    // All blocks set up in parallel, so charging the setup at the kernel's end gives the same time
    // as charging it at the start.
    const Time setup = std::exchange(block.needs_setup, false)
                           ? rank_map_.machine().costs().params().channel_setup()
                           : Time{};
    end = std::max(end, std::max(block.free_at, queue_.now()) + setup);
  }
  return end;
}

}  // namespace collsim::sim
