#include "algorithms/patterns/nvls_channels.hpp"

#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// One channel's chunks of every rank's block, and a staging buffer that holds each set side by
// side.
class StagedBlocks {
 public:
  StagedBlocks(const Comm& comm, const Buffer& whole, const ChannelPlan& plan, int channel)
      : plan_(plan),
        channel_(channel),
        blocks_(whole.split(comm.size())),
        chunks_(chunks_of(blocks_[0])),
        scratch_(comm.scratch(whole, chunks_.whole().count() * ranks())) {}

  [[nodiscard]] int chunks() const { return chunks_.size(); }
  [[nodiscard]] Blocks chunks_of(const Buffer& block) const {
    return block.split(plan_.channels)[channel_].segments(plan_.chunk);
  }
  [[nodiscard]] Buffer staged(int chunk) const {
    return scratch_.slice(chunks_.largest() * ranks() * static_cast<std::uint64_t>(chunk),
                          chunks_[chunk].count() * ranks());
  }

  // With only two stages, each has half of the block's warps.
  Task copy(Comm branch, int chunk, bool is_inward) const {
    const detail::CopyWarps warps{static_cast<std::uint8_t>(plan_.is_registered ? 0 : 10)};
    for (int rank = 0; rank < blocks_.size(); ++rank) {
      const Buffer own = chunks_of(blocks_[rank])[chunk];
      const Buffer place = staged(chunk).split(blocks_.size())[rank];
      co_await detail::Runtime::copy_by_warps(branch, is_inward ? own : place,
                                              into(is_inward ? place : own), warps);
    }
  }

 private:
  [[nodiscard]] std::uint64_t ranks() const { return static_cast<std::uint64_t>(blocks_.size()); }

  ChannelPlan plan_;
  int channel_;
  Blocks blocks_;
  Blocks chunks_;
  Scratch scratch_;
};

Task allgather_on_nvls_channel(Comm comm, Call call, int channel) {
  const StagedBlocks blocks(comm, call.output, ChannelPlan(*call.settings), channel);
  const Blocks inputs = blocks.chunks_of(call.input);
  const auto copy_out = [&](Comm branch, int chunk) { return blocks.copy(branch, chunk, false); };
  const Comm copies = comm.tagged(0);
  for (const int chunk : comm.repeat(blocks.chunks(), 2)) {
    Request copy = chunk > 0 ? copies.fork(copy_out, chunk - 1) : Request();
    co_await comm.offload_allgather(Offload::nvls, inputs[chunk], into(blocks.staged(chunk)));
    co_await copy;
  }
  co_await copy_out(comm, blocks.chunks() - 1);
}

Task reduce_scatter_on_nvls_channel(Comm comm, Call call, int channel) {
  const StagedBlocks blocks(comm, call.input, ChannelPlan(*call.settings), channel);
  const Blocks outputs = blocks.chunks_of(call.output);
  const auto copy_in = [&](Comm branch, int chunk) { return blocks.copy(branch, chunk, true); };
  const auto reduce = [&](int chunk) {
    return comm.offload_reduce_scatter(Offload::nvls, blocks.staged(chunk), into(outputs[chunk]),
                                       call.op);
  };
  const Comm copies = comm.tagged(0);
  for (const int chunk : comm.repeat(blocks.chunks(), 2)) {
    Request copy = copies.fork(copy_in, chunk);
    if (chunk > 0) co_await reduce(chunk - 1);
    co_await copy;
  }
  co_await reduce(blocks.chunks() - 1);
}

Task allgather_on_nvls_channels(Comm comm, Call call) {
  if (!comm.offers(Offload::nvls)) return use<"allgather/nvls">()(comm, call);
  return on_each_channel(comm, call, allgather_on_nvls_channel);
}

Task reduce_scatter_on_nvls_channels(Comm comm, Call call) {
  if (!comm.offers(Offload::nvls)) return use<"reduce_scatter/nvls">()(comm, call);
  return on_each_channel(comm, call, reduce_scatter_on_nvls_channel);
}

std::string blocked_nvls_refusal(const Job& job, const Settings& settings) {
  const std::string reason = nvls_refusal(job, settings);
  return reason.empty() ? unless_blocks_are_equal(job, settings) : reason;
}

}  // namespace

Algorithm channel_nvls_entry(Operation operation, const char* formula,
                             decltype(Algorithm::refusal) refusal, Task (*run)(Comm, Call)) {
  return {.operation = operation,
          .name = "channel_nvls",
          .summary = "NCCL's: each channel pipelines chunks through the NVSwitches",
          .formula = formula,
          .source = sources::nccl,
          .parameters = ChannelPlan::parameters("128K"),
          .needs = Offload::nvls,
          .refusal = std::move(refusal),
          .run = run};
}

Algorithm blocked_channel_nvls_entry(Operation operation) {
  return channel_nvls_entry(operation, "about (P-1)*(a + n/P*b)", blocked_nvls_refusal,
                            operation == Operation::allgather ? allgather_on_nvls_channels
                                                              : reduce_scatter_on_nvls_channels);
}

}  // namespace collsim
