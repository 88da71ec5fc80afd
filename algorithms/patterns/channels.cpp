#include "algorithms/patterns/channels.hpp"

#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

constexpr std::uint64_t min_slice_bytes = 32 << 10;

std::uint64_t divided_up(std::uint64_t count, std::uint64_t parts) {
  return (count + parts - 1) / parts;
}

}  // namespace

std::vector<Parameter> ChannelPlan::parameters(const std::string& chunk) {
  return {{.name = "channels",
           .help = "thread blocks, each with a share of the data",
           .values = {"2", "16"},
           .most = max_channels},
          {.name = "chunk",
           .help = "what a channel moves at a time",
           .type = Parameter::Type::size,
           .values = {chunk}},
          {.name = "protocol",
           .help = "how GPUs signal; ll and ll128 trade bandwidth for latency",
           .type = Parameter::Type::choice,
           .values = {protocol_names().begin(), protocol_names().end()}}};
}

Algorithm channel_ring_entry(Operation operation, const char* formula,
                             decltype(Algorithm::cost) cost, Task (*run)(Comm, Call)) {
  std::vector<Parameter> parameters = ChannelPlan::parameters("2M");
  parameters.push_back({.name = "slices",
                        .help = "messages of at least 32 KiB that a chunk is sent as",
                        .values = {"2"},
                        .most = 4});
  return {.operation = operation,
          .name = "channel_ring",
          .summary = "NCCL's: a pipelined ring on each channel",
          .formula = formula,
          .source = sources::nccl,
          .parameters = std::move(parameters),
          .cost = std::move(cost),
          .run = run};
}

Task on_each_channel(Comm comm, Call call, Task (*each)(Comm, Call, int channel)) {
  const ChannelPlan plan(*call.settings);
  Batch channels;
  for (int channel = 0; channel < plan.channels; ++channel)
    channels.post(comm.on_channel(channel, plan.protocol).fork(each, call, channel));
  co_await channels.drain();
}

ChannelRing::ChannelRing(const Comm& comm, int ring)
    : grid_(comm),
      slots_(detail::Runtime::ring_through_slots(comm, ring)),
      domain_(comm.nodes_in_domain()),
      rotation_(ring / grid_.min_slots()),
      size_(comm.size()) {
  const int width = grid_.node.size();
  const int node = grid_.node_of(comm.rank());
  const int ring_node = rotated_node(node, -1);
  const auto index =
      static_cast<int>(std::count_if(slots_.begin(), std::ranges::find(slots_, grid_.node.rank()),
                                     [&](int slot) { return slot < width; }));
  const int on_node = ring_node % 2 == 0 ? index : width - 1 - index;
  position_ = grid_.is_uneven()
                  ? rotated_position(grid_.layout.map->ranks_before(node) + on_node, -1)
                  : ring_node * width + on_node;
}

int ChannelRing::rotated_node(int node, int direction) const {
  if (domain_ == 1) return node;
  const int first = node / domain_ * domain_;
  const int size = std::min(domain_, grid_.nodes() - first);
  return first + (node - first + size + direction * (rotation_ % size)) % size;
}

int ChannelRing::rotated_position(int position, int direction) const {
  const detail::NodeMap& map = *grid_.layout.map;
  const int first = map.node_at(position) / domain_ * domain_;
  const int start = map.ranks_before(first);
  const int size = map.ranks_before(std::min(first + domain_, map.nodes())) - start;
  const int shift = map.ranks_before(rotated_node(first, +1)) - start;
  return start + (position - start + size + direction * shift) % size;
}

int ChannelRing::at_uneven(int position) const {
  const detail::NodeMap& map = *grid_.layout.map;
  position = rotated_position(position, +1);
  const int node = map.node_at(position);
  const int width = map.size_of(node);
  const int on_node = position - map.ranks_before(node);
  int index = rotated_node(node, -1) % 2 == 0 ? on_node : width - 1 - on_node;
  return map.rank_at(
      node, *std::ranges::find_if(slots_, [&](int slot) { return slot < width && index-- == 0; }));
}

int ChannelRing::at(int offset) const {
  int position = position_ + offset;
  if (position < 0 || position >= size_) position += position < 0 ? size_ : -size_;
  if (grid_.is_uneven()) return at_uneven(position);
  const int width = grid_.node.size();
  const int ring_node = position / width;
  const int index = ring_node % 2 == 0 ? position % width : width - 1 - position % width;
  return grid_.rank_at(rotated_node(ring_node, +1), slots_[static_cast<std::size_t>(index)]);
}

TreeNeighbors ChannelRing::chain_from(int root, int direction) const {
  TreeNeighbors tree;
  if (at(0) != root) tree.parent = at(-direction);
  if (at(direction) != root) tree.children.push_back(at(direction));
  return tree;
}

TreeNeighbors chain_through_node(const Comm& comm, int ring) {
  const NodeGrid grid(comm);
  const std::vector<int> slots = comm.ring_through_node(ring);
  const auto own = std::ranges::find(slots, grid.node.rank());
  const int node = grid.node_of(comm.rank());
  TreeNeighbors tree;
  if (own != slots.begin()) tree.parent = grid.rank_at(node, own[-1]);
  if (own + 1 != slots.end()) tree.children.push_back(grid.rank_at(node, own[1]));
  return tree;
}

Slices::Slices(const Blocks& blocks, const Settings& settings, int channel)
    : channels_(settings.integer("channels")),
      channel_(channel),
      min_slice_(min_slice_bytes / size_of(blocks.whole().datatype())),
      slices_(settings.size("slices")) {
  const Buffer share = blocks.whole().first(blocks.largest()).split(channels_)[channel];
  const Blocks chunks = share.segments(settings.size("chunk"));
  share_ = share.count();
  chunk_ = chunks.largest();
  loops_ = share.empty() && channel > 0 ? 0 : chunks.size();
}

std::uint64_t Slices::slice_of(int loop) const {
  return std::min(chunk_of(loop), std::max(divided_up(chunk_of(loop), slices_), min_slice_));
}

int Slices::in_loop(int loop) const {
  return share_ == 0 ? 1 : static_cast<int>(divided_up(chunk_of(loop), slice_of(loop)));
}

Blocks Slices::of(const Buffer& block, int loop) const {
  return block.split(channels_)[channel_].cut(loops_, chunk_)[loop].cut(static_cast<int>(slices_),
                                                                        slice_of(loop));
}

// A slice is forwarded once it is reduced, without waiting for the previous send to complete.
Task channel_ring_reduce(Comm comm, const ChannelRing* ring, Slices slices, int loop, Blocks blocks,
                         Buffer result, Op op) {
  const int count = slices.in_loop(loop);
  const int next = ring->at(+1);
  const int previous = ring->at(-1);
  const int slots = std::clamp(count * (comm.size() - 2), 1, static_cast<int>(fifo_slots) + 1);
  const Scratch scratch =
      comm.scratch(result, static_cast<std::uint64_t>(slots) * slices.largest());
  const Blocks spare = scratch.split(slots);
  const Blocks results = slices.of(result, loop);
  Window sends(fifo_slots);

  int slot = 0;
  for (const int step : comm.repeat(comm.size())) {
    const bool is_last = step + 1 == comm.size();
    const Blocks own = slices.of(blocks[ring->at(-step - 1)], loop);
    for (int slice = 0; slice < count; ++slice) {
      Buffer partial = own[slice];
      if (step > 0) {
        const Buffer sum = is_last ? results[slice] : spare[slot++ % slots].first(partial.count());
        co_await comm.recv_reduce(previous, partial, into(sum), op);
        partial = sum;
      }
      if (is_last) {
        co_await comm.copy(partial, into(results[slice]));
      } else {
        co_await sends.room();
        sends.post(comm.send(partial, next));
      }
    }
  }
  co_await sends.drain();
}

Task channel_ring_gather(Comm comm, const ChannelRing* ring, Slices slices, int loop,
                         Blocks blocks) {
  const int count = slices.in_loop(loop);
  const int next = ring->at(+1);
  const int previous = ring->at(-1);
  Window sends(fifo_slots);
  for (const int step : comm.repeat(comm.size())) {
    const Blocks block = slices.of(blocks[ring->at(-step)], loop);
    for (int slice = 0; slice < count; ++slice) {
      const Buffer data = block[slice];
      if (step > 0) co_await comm.recv(data, previous);
      if (step + 1 == comm.size()) continue;
      co_await sends.room();
      sends.post(comm.send(data, next));
    }
  }
  co_await sends.drain();
}

Cost channel_ring_cost(const CostModel& model, double bytes, const Settings& settings) {
  const ChannelPlan plan(settings);
  const double share = bytes / model.ranks() / plan.channels;
  const double loops = segments_in(share, plan.chunk);
  const double slices = std::min(segments_in(share / loops, min_slice_bytes),
                                 static_cast<double>(settings.size("slices")));
  Cost step = model.on_channels(plan.channels, plan.protocol, slices)
                  .shift(1, bytes / model.ranks() / loops);
  step.messages *= plan.channels * slices;
  return (model.ranks() - 1) * loops * step;
}

Algorithm channel_chain_entry(Operation operation, Task (*run)(Comm, Call)) {
  const bool reduces = operation == Operation::reduce;
  const auto cost = [reduces](const CostModel& model, double bytes, const Settings& settings) {
    if (model.ranks() == 1) return Cost{};
    const ChannelPlan plan(settings);
    const double chunks = segments_in(bytes / plan.channels, plan.chunk);
    const Cost step = model.on_channels(plan.channels, plan.protocol).shift(1, bytes / chunks) +
                      model.reduce_on_receipt(reduces ? bytes / chunks : 0);
    return Cost{(model.ranks() - 2 + chunks) * step.seconds,
                plan.channels * chunks * model.messages(model.ranks() - 1)};
  };
  return {.operation = operation,
          .name = "channel_ring",
          .summary = "NCCL's: a pipelined chain on each channel",
          .formula = "(P-2+c)*(a + n/c*b)",
          .source = sources::nccl,
          .parameters = ChannelPlan::parameters("512K"),
          .cost = cost,
          .run = run};
}

}  // namespace collsim
