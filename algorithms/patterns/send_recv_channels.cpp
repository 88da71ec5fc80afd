// The operations that NCCL runs as a group of sends and receives.
#include <cmath>
#include <span>

#include "algorithms/catalogue.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/channels.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/rooted_blocks.hpp"
#include "algorithms/patterns/send_recv_schedule.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// As between ncclGroupStart and ncclGroupEnd.
class SendRecvGroup {
 public:
  SendRecvGroup(const Comm& comm, const Call& call)
      : comm_(detail::Runtime::on_own_warps(comm)),
        schedule_(comm, *call.settings),
        has_equal_blocks_(call.input_offsets == nullptr && call.output_offsets == nullptr) {
    if (call.settings->number("registered") != 0)
      comm_ = detail::Runtime::on_registered_buffers(comm_);
  }

  void send(const Buffer& data, int to) { schedule_.add(data, to, true, parts_); }
  void recv(const Buffer& data, int from) { schedule_.add(data, from, false, parts_); }
  void copy(const Buffer& source, const Buffer& target) {
    if (source == target) return;
    send(source, comm_.rank());
    recv(target, comm_.rank());
  }

  Task run() {
    std::ranges::sort(parts_, {}, [](const Part& part) {
      return std::tuple(part.channel, part.round, part.is_send);
    });
    Batch channels;
    for (std::span<const Part> rest = parts_; !rest.empty();) {
      const int channel = rest.front().channel;
      const auto own = take_while(rest, [&](const Part& part) { return part.channel == channel; });
      channels.post(for_forks(channel).fork([this, own](Comm) { return run_channel(own); }));
    }
    co_await channels.drain();
  }

 private:
  using Part = SendRecvSchedule::Part;
  using Parts = std::span<const Part>;
  // The chunks that a channel's proxy buffer holds, for all the sends of a batch.
  static constexpr std::size_t proxy_slots = 16;

  static Parts take_while(Parts& rest, const auto& holds) {
    const Parts taken(rest.begin(), std::ranges::find_if_not(rest, holds));
    rest = rest.subspan(taken.size());
    return taken;
  }

  // Ranks fork different numbers of branches, so no message may use a branch's own Comm.
  [[nodiscard]] Comm for_forks(int channel) const {
    return comm_.tagged(UINT32_MAX).on_channel(channel, Protocol::simple);
  }
  [[nodiscard]] Comm for_messages(const Part& part) const {
    const auto tag = static_cast<std::uint64_t>(part.round) * max_channels +
                     static_cast<std::uint64_t>(part.channel);
    return comm_.tagged(tag).on_channel(part.channel, part.protocol);
  }

  // A batch starts once the whole of the one before is done.
  Task run_channel(Parts rest) const {
    while (!rest.empty()) {
      int rounds = 0;
      int latest = -1;
      const Parts batch = take_while(rest, [&](const Part& part) {
        rounds += std::exchange(latest, part.round) != part.round ? 1 : 0;
        return rounds <= rounds_in_batch;
      });
      const std::size_t depth = std::min(
          fifo_slots, proxy_slots / static_cast<std::size_t>(std::min(rounds, rounds_in_batch)));
      Batch transfers;
      for (const Part& part : batch) {
        // The receive of a copy is sorted just before its send, which does the work.
        if (part.peer == comm_.rank() && !part.is_send) continue;
        const auto move_all = [this, &part, depth](Comm) { return move_chunks(&part, depth); };
        transfers.post(part.chunks.size() == 1 ? move_chunk(for_messages(part), part, 0)
                                               : for_forks(part.channel).fork(move_all));
      }
      co_await transfers.drain();
    }
  }

  static Request move_chunk(const Comm& comm, const Part& part, int chunk) {
    constexpr detail::CopyWarps whole_block{20};
    const Buffer data = part.chunks[chunk];
    if (part.peer != comm.rank())
      return part.is_send ? comm.send(data, part.peer) : comm.recv(data, part.peer);
    return detail::Runtime::copy_by_warps(comm, data, into((&part - 1)->chunks[chunk]),
                                          whole_block);
  }

  Task move_chunks(const Part* part, std::size_t depth) const {
    const Comm comm = for_messages(*part);
    const int chunks = part->chunks.size();
    Window window(part->is_send && part->peer != comm.rank() ? depth : 1);
    // Loops of different lengths cannot be shortened together.
    for (const int chunk : comm.repeat(chunks, has_equal_blocks_ ? 1 : chunks)) {
      co_await window.room();
      window.post(move_chunk(comm, *part, chunk));
    }
    co_await window.drain();
  }

  Comm comm_;
  SendRecvSchedule schedule_;
  bool has_equal_blocks_;
  std::vector<Part> parts_;
};

// In place, a block would be overwritten before its turn to be sent.
Task alltoall_on_channels(Comm comm, Call call) {
  const bool in_place = call.input == call.output;
  const Scratch saved = comm.scratch(call.input, in_place ? call.input.count() : 0);
  const Blocks inputs = call.input_blocks(comm.size());
  const Blocks outgoing = in_place ? inputs.over(saved) : inputs;
  const Blocks incoming = call.output_blocks(comm.size());
  if (in_place) co_await comm.copy(call.input, into(saved));
  SendRecvGroup group(comm, call);
  group.copy(inputs[comm.rank()], incoming[comm.rank()]);
  for (int peer = 0; peer < comm.size(); ++peer) {
    if (peer == comm.rank()) continue;
    group.send(outgoing[peer], peer);
    group.recv(incoming[peer], peer);
  }
  co_await group.run();
}

Task gather_on_channels(Comm comm, Call call) {
  SendRecvGroup group(comm, call);
  if (comm.rank() == call.root) {
    const Blocks blocks = call.output_blocks(comm.size());
    group.copy(call.input, blocks[call.root]);
    for (int peer = 0; peer < comm.size(); ++peer) {
      if (peer != call.root) group.recv(blocks[peer], peer);
    }
  } else {
    group.send(call.input, call.root);
  }
  co_await group.run();
}

Task scatter_on_channels(Comm comm, Call call) {
  SendRecvGroup group(comm, call);
  if (comm.rank() == call.root) {
    const Blocks blocks = call.input_blocks(comm.size());
    group.copy(blocks[call.root], call.output);
    for (int peer = 0; peer < comm.size(); ++peer) {
      if (peer != call.root) group.send(blocks[peer], peer);
    }
  } else {
    group.recv(call.output, call.root);
  }
  co_await group.run();
}

Task sendrecv_on_channels(Comm comm, Call call) {
  const Ring ring(comm);
  SendRecvGroup group(comm, call);
  group.send(call.input, ring.at(+1));
  group.recv(call.output, ring.at(-1));
  co_await group.run();
}

// `whole` is the cost with one message for each peer, of `bytes`.
Cost in_chunks(Cost whole, double bytes, const Settings& settings) {
  const auto chunk = static_cast<double>(
      SendRecvSchedule::remote_chunk(static_cast<std::uint64_t>(bytes), settings.size("chunk")));
  return {whole.seconds, whole.messages * std::max(1.0, std::ceil(bytes / chunk))};
}

Cost alltoall_on_channels_cost(const CostModel& model, double bytes, const Settings& settings) {
  return in_chunks(all_pairs_cost(model, bytes, settings), bytes / model.ranks(), settings);
}

Cost rooted_on_channels_cost(const CostModel& model, double bytes, const Settings& settings) {
  return in_chunks(at_once_cost(model, bytes, settings), bytes / model.ranks(), settings);
}

Cost sendrecv_on_channels_cost(const CostModel& model, double bytes, const Settings& settings) {
  return in_chunks(model.shift(1, bytes), bytes, settings);
}

}  // namespace

void add_send_recv_channels(Registry& registry) {
  const auto add = [&](Operation operation, const char* formula, decltype(Algorithm::cost) cost,
                       Task (*run)(Comm, Call)) {
    registry.add({.operation = operation,
                  .name = "channel_sendrecv",
                  .summary = "NCCL's sends and receives, in chunks on its channels",
                  .formula = formula,
                  .source = sources::nccl,
                  .parameters = SendRecvSchedule::parameters(),
                  .cost = std::move(cost),
                  .run = run,
                  .all_at_once = operation != Operation::sendrecv});
  };
  using enum Operation;
  constexpr const char* of_blocks = "about a + (P-1)/P*n*b";
  for (const Operation each : {alltoall, alltoallv})
    add(each, of_blocks, alltoall_on_channels_cost, alltoall_on_channels);
  for (const Operation each : {gather, gatherv})
    add(each, of_blocks, rooted_on_channels_cost, gather_on_channels);
  for (const Operation each : {scatter, scatterv})
    add(each, of_blocks, rooted_on_channels_cost, scatter_on_channels);
  add(sendrecv, "about a + n*b", sendrecv_on_channels_cost, sendrecv_on_channels);
}

}  // namespace collsim
