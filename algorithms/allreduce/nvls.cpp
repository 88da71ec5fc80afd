#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/nvls_channels.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// Each GPU has the NVSwitches sum its share, and then multicast it. Beyond one NVLink domain, the
// shares are allreduced between nodes in the meantime.
Task allreduce_nvls(Comm comm, Call call) {
  if (comm.offers(Offload::nvls)) {
    co_await comm.offload_allreduce(Offload::nvls, call.input, into(call.output), call.op);
    co_return;
  }
  const NodeGrid grid(comm);
  const int heads = grid.min_slots();
  const Buffer share =
      grid.has_full_rail() ? call.output.split(heads)[grid.node.rank()] : call.output.first(0);
  co_await grid.node.offload_reduce_scatter(Offload::nvls, call.input, into(share), call.op, heads);
  if (grid.has_full_rail())
    co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(share, share));
  co_await grid.node.offload_allgather(Offload::nvls, share, into(call.output), heads);
}

// One channel of NCCL's NVLS. Each chunk is copied in, summed by the NVSwitches for the heads,
// summed across the domains, multicast by the heads, and copied out. These stages work at the same
// time.
class NvlsAllreduce {
 public:
  enum class Across : std::uint8_t { tree, sharp };

  NvlsAllreduce(const Comm& comm, const Call& call, int channel, Across across)
      : comm_(comm),
        op_(call.op),
        plan_(*call.settings),
        inputs_(call.input.split(plan_.channels)[channel].segments(
            plan_.chunk * static_cast<std::uint64_t>(heads_))),
        outputs_(inputs_.over(call.output.split(plan_.channels)[channel])),
        uses_sharp_(across == Across::sharp && is_head_ && domains_.nodes() > 1 &&
                    domains_.rail.offers(Offload::sharp)),
        warps_(staging_warps(across == Across::tree, heads_)) {
    if (is_head_ && !uses_sharp_) tree_ = tree_across_domains(domains_, channel % 2);
  }

  Task run() {
    Request reducing = comm_.fork([this](Comm branch) { return copy_in_and_reduce(branch); });
    Request summing =
        uses_sharp_ ? comm_.fork([this](Comm branch) { return sum_by_sharp(branch); }) : Request();
    co_await bcast_and_copy_out();
    co_await reducing;
    co_await summing;
  }

 private:
  [[nodiscard]] Scratch staging() const {
    return comm_.scratch(inputs_.whole(), plan_.is_registered ? 0 : inputs_.whole().count());
  }
  [[nodiscard]] Blocks staged(const Blocks& user, const Scratch& scratch) const {
    return plan_.is_registered ? user : user.over(scratch);
  }
  [[nodiscard]] Buffer share_of(const Scratch& whole, int chunk) const {
    const Buffer all = inputs_.over(whole)[chunk];
    return is_head_ ? all.split(heads_)[domains_.node.rank()] : all.first(0);
  }

  Task copy_in_and_reduce(Comm branch) {
    const Scratch scratch = staging();
    const Blocks sources = staged(inputs_, scratch);
    Window sends(fifo_slots);
    for (const int chunk : branch.repeat(inputs_.size(), 2)) {
      Request copy =
          detail::Runtime::copy_by_warps(branch, inputs_[chunk], into(sources[chunk]), warps_);
      if (chunk > 0) co_await reduce(sources[chunk - 1], chunk - 1, &sends);
      co_await copy;
    }
    co_await reduce(sources[inputs_.size() - 1], inputs_.size() - 1, &sends);
    co_await sends.drain();
  }

  Task reduce(Buffer source, int chunk, Window* sends) {
    const Buffer sum = share_of(partial_, chunk);
    co_await reducers_.offload_reduce_scatter(Offload::nvls, source, into(sum), op_, heads_);
    for (const int child : tree_.children) co_await up_.recv_reduce(child, sum, into(sum), op_);
    if (!tree_.is_root()) {
      co_await sends->room();
      sends->post(up_.send(sum, tree_.parent));
    }
    co_await (uses_sharp_ ? to_sharp_ : up_).signal(up_.rank());
  }

  Task sum_by_sharp(Comm branch) {
    for (const int chunk : branch.repeat(inputs_.size(), 2)) {
      const Buffer sum = share_of(partial_, chunk);
      co_await to_sharp_.wait_signal(up_.rank());
      co_await domains_.rail.offload_allreduce(Offload::sharp, sum, into(sum), op_);
      co_await up_.signal(up_.rank());
    }
  }

  Task bcast_and_copy_out() {
    const Scratch scratch = staging();
    const Blocks targets = staged(outputs_, scratch);
    const auto copy_out = [&](int chunk) {
      return detail::Runtime::copy_by_warps(comm_, targets[chunk], into(outputs_[chunk]), warps_);
    };
    Window sends(2 * fifo_slots);
    for (const int chunk : comm_.repeat(outputs_.size(), 2)) {
      Request copy = chunk > 0 ? copy_out(chunk - 1) : Request();
      co_await bcast(targets[chunk], chunk, &sends);
      co_await copy;
    }
    co_await copy_out(outputs_.size() - 1);
    co_await sends.drain();
  }

  Task bcast(Buffer target, int chunk, Window* sends) {
    const Buffer total = share_of(tree_.is_root() ? partial_ : total_, chunk);
    co_await up_.wait_signal(up_.rank());
    if (!tree_.is_root()) co_await down_.recv(total, tree_.parent);
    for (const int child : tree_.children) {
      co_await sends->room();
      sends->post(down_.send(total, child));
    }
    co_await receivers_.offload_allgather(Offload::nvls, total, into(target), heads_);
  }

  Comm comm_;
  Op op_;
  ChannelPlan plan_;
  NodeGrid domains_ = NodeGrid::of_domains(comm_);
  int heads_ = std::min(domains_.min_slots(), max_nvls_heads);
  bool is_head_ = domains_.node.rank() < heads_;
  Blocks inputs_;
  Blocks outputs_;
  bool uses_sharp_;
  detail::CopyWarps warps_;
  TreeNeighbors tree_;
  Scratch partial_ = comm_.scratch(inputs_.whole(), inputs_.whole().count());
  Scratch total_ = comm_.scratch(inputs_.whole(), inputs_.whole().count());
  Comm reducers_ = domains_.node.tagged(0);
  Comm receivers_ = domains_.node.tagged(1);
  Comm up_ = comm_.tagged(2);
  Comm down_ = comm_.tagged(3);
  Comm to_sharp_ = comm_.tagged(4);
};

template <NvlsAllreduce::Across Across>
Task allreduce_on_nvls_channel(Comm comm, Call call, int channel) {
  NvlsAllreduce allreduce(comm, call, channel, Across);
  co_await allreduce.run();
}

}  // namespace

void add_allreduce_nvls(Registry& registry) {
  constexpr const char* of_tree = "about (3*lg(P)+2*c-3)*(a + n/c*b)";
  registry.add(nvls_entry(Operation::allreduce, "NVSwitches reduce and multicast", "rabenseifner",
                          allreduce_nvls));
  registry.add(
      channel_nvls_entry(Operation::allreduce, of_tree, nvls_refusal,
                         on_channels<allreduce_on_nvls_channel<NvlsAllreduce::Across::sharp>>));
  registry.add(
      {.operation = Operation::allreduce,
       .name = "nvls_tree",
       .summary = "NCCL's: NVSwitches within domains, and a double binary tree for each head",
       .formula = of_tree,
       .source = sources::nccl,
       .parameters = ChannelPlan::parameters("128K"),
       .needs = Offload::nvls,
       .refusal = nvls_refusal,
       .run = on_channels<allreduce_on_nvls_channel<NvlsAllreduce::Across::tree>>});
}

}  // namespace collsim
