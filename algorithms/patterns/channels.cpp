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
           .values = {protocol_names().begin(), protocol_names().end()}},
          {.name = "registered",
           .help = "1 if GPUs write into each other's own buffers, and not into a FIFO",
           .values = {"0"},
           .least = 0,
           .most = 1}};
}

std::vector<Parameter> ChannelPlan::parameters_with_rings(const std::string& chunk) {
  std::vector<Parameter> all = parameters(chunk);
  all.push_back({.name = "rings",
                 .help = "different ways through a node, which the channels take in turn; 0 for as "
                         "many as they can use",
                 .values = {"0"},
                 .least = 0,
                 .most = max_channels});
  return all;
}

Comm ChannelPlan::on(const Comm& comm, int channel) const {
  const Comm hinted = comm.on_channel(channel, protocol);
  return is_registered ? detail::Runtime::on_registered_buffers(hinted) : hinted;
}

Algorithm channel_ring_entry(Operation operation, const char* formula,
                             decltype(Algorithm::cost) cost, Task (*run)(Comm, Call)) {
  std::vector<Parameter> parameters = ChannelPlan::parameters_with_rings("2M");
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
    channels.post(plan.on(comm, channel).fork(each, call, channel));
  co_await channels.drain();
}

ChannelRing::ChannelRing(const Comm& comm, const Settings& settings, int channel)
    : grid_(NodeGrid::of_domains(comm)),
      alternates_(!detail::Runtime::has_pxn(comm)),
      size_(comm.size()) {
  const int rings = settings.integer("rings");
  slots_ = detail::Runtime::ring_through_slots(comm, rings == 0 ? channel : channel % rings,
                                               detail::Runtime::Unit::domain);
  if (!alternates_ && grid_.nodes() > 1) std::reverse(slots_.begin() + 1, slots_.end());
  const int width = grid_.node.size();
  const int domain = grid_.node_of(comm.rank());
  const auto index =
      static_cast<int>(std::count_if(slots_.begin(), std::ranges::find(slots_, grid_.node.rank()),
                                     [&](int slot) { return slot < width; }));
  position_ = (grid_.is_uneven() ? grid_.layout.map->ranks_before(domain) : domain * width) +
              index_on(domain, index, width);
}

int ChannelRing::at_uneven(int position) const {
  const detail::NodeMap& map = *grid_.layout.map;
  const int domain = map.node_at(position);
  const int width = map.size_of(domain);
  int index = index_on(domain, position - map.ranks_before(domain), width);
  return map.rank_at(domain, *std::ranges::find_if(
                                 slots_, [&](int slot) { return slot < width && index-- == 0; }));
}

int ChannelRing::at(int offset) const {
  int position = position_ + offset;
  if (position < 0 || position >= size_) position += position < 0 ? size_ : -size_;
  if (grid_.is_uneven()) return at_uneven(position);
  const int width = grid_.node.size();
  const int domain = position / width;
  return grid_.rank_at(domain,
                       slots_[static_cast<std::size_t>(index_on(domain, position % width, width))]);
}

TreeNeighbors ChannelRing::chain_from(int root, int direction) const {
  TreeNeighbors tree;
  if (at(0) != root) tree.parent = at(-direction);
  if (at(direction) != root) tree.children.push_back(at(direction));
  return tree;
}

TreeNeighbors chain_through_domain(const Comm& comm, const NodeGrid& domains, int ring) {
  std::vector<int> slots =
      detail::Runtime::ring_through_slots(comm, ring, detail::Runtime::Unit::domain);
  std::erase_if(slots, [&](int slot) { return slot >= domains.node.size(); });
  const auto own = std::ranges::find(slots, domains.node.rank());
  const int domain = domains.node_of(comm.rank());
  TreeNeighbors tree;
  if (own != slots.begin()) tree.parent = domains.rank_at(domain, own[-1]);
  if (own + 1 != slots.end()) tree.children.push_back(domains.rank_at(domain, own[1]));
  return tree;
}

TreeNeighbors tree_across_domains(const NodeGrid& domains, int tree) {
  TreeNeighbors neighbors = double_binary_tree(tree, domains.rail.rank(), domains.rail.size());
  const int slot = domains.node.rank();
  if (!neighbors.is_root()) neighbors.parent = domains.rank_at(neighbors.parent, slot);
  for (int& child : neighbors.children) child = domains.rank_at(child, slot);
  return neighbors;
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
          .parameters = ChannelPlan::parameters_with_rings("512K"),
          .cost = cost,
          .run = run};
}

}  // namespace collsim
