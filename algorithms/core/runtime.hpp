#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "algorithms/core/collective_offload.hpp"
#include "algorithms/core/pool.hpp"
#include "algorithms/core/transport.hpp"

namespace collsim::detail {

// A thread of control: a rank's main coroutine, or one forked branch.
struct Fiber {
  std::coroutine_handle<> next;
  Fiber* next_ready = nullptr;
  int waits = 0;  // incomplete actions that the fiber is suspended on
  WorldRank rank{};
  std::uint32_t call_id = 0;  // for the back end; actions and forks inherit it
  // Forks inherit the next three.
  std::int8_t channel = -1;         // of the Comm that forked it
  std::uint8_t depth = 0;           // the number of followed loops that it is in
  std::uint64_t weight = 1;         // the iterations that its current one represents
  std::uint64_t bytes_sent = 0;     // by this fiber itself; only differences mean anything
  const Action* awaited = nullptr;  // the latest, for prefetching
  Action* join = nullptr;
  Task task;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> contexts_taken;  // per parent context
};

[[noreturn]] void throw_too_much_traffic();

// The algorithm's own sends, puts and gets.
struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t payload_bytes = 0;

  // Throws an InputError on overflow.
  [[nodiscard]] Traffic times(std::uint64_t copies) const;
};

// Runs the ranks of one process. The back end spawns them, then calls `run` after completing
// actions, until `finished`. `run` throws an algorithm's faults as RunErrors, worded to follow the
// algorithm's name.
class Runtime {
 public:
  static constexpr std::size_t max_loop_depth = 4;
  using PostsByDepth = std::array<std::uint64_t, max_loop_depth + 1>;
  // What each channel adds to a message's context, once channels are interchangeable.
  static constexpr std::uint64_t channel_stride = 0xd6e8feb86659fd93U;
  Runtime(const Layout& layout, Wire& wire, Executor& executor,
          CollectiveOffload* collective_offload = nullptr, OrderHook* order_hook = nullptr)
      : rank_groups_{{layout}},
        wire_(wire),
        executor_(executor),
        collective_offload_(collective_offload),
        order_hook_(order_hook) {}
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  // For back ends and drivers.
  [[nodiscard]] Comm world(WorldRank rank);
  // Unless they give the contexts, all processes must add the same groups in the same order.
  std::uint32_t add_rank_group(RankGroup rank_group, std::optional<std::uint64_t> context = {});
  [[nodiscard]] const RankGroup& rank_group(std::uint32_t index) const {
    return rank_groups_[index];
  }
  [[nodiscard]] Comm on_rank_group(std::uint32_t rank_group, int place);
  [[nodiscard]] static std::uint32_t rank_group_index(const Comm& comm) { return comm.rank_group_; }
  Fiber& spawn(WorldRank rank, Task task);
  // A driver gives each collective call a context of its own.
  [[nodiscard]] static Comm for_next_call(const Comm& comm) { return comm.next_context(); }
  // Null turns tracing off. No action may be in flight.
  void set_trace_hook(TraceHook* trace_hook) { trace_hook_ = trace_hook; }
  // The next three must be called before any rank runs.
  void set_loop_hook(LoopHook* loop_hook) { loop_hook_ = loop_hook; }
  // Makes the contexts of two channels' branches differ only by a multiple of `channel_stride`.
  void make_channels_interchangeable() { channel_stride_ = channel_stride; }
  // A branch that is forked onto any later channel does nothing.
  void run_only_channels(int count) { channels_run_ = count; }
  void run();
  void complete(Action& action) {
    action.done = true;
    const bool wakes = action.waiter != nullptr && --action.waiter->waits == 0;
    if (wakes) make_ready(*action.waiter);
    if (trace_hook_ != nullptr) [[unlikely]]
      trace_hook_->completed(action, wakes ? action.waiter : nullptr);
  }
  [[nodiscard]] bool finished() const { return live_fibers_ == 0; }
  // Who waits for whom, one line each.
  [[nodiscard]] std::string describe_waits() const;
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  // Unlike the traffic, these two count only what was really posted.
  [[nodiscard]] std::uint64_t messages_posted() const { return messages_posted_; }
  [[nodiscard]] const PostsByDepth& actions_posted() const { return actions_posted_; }
  // True if a fiber in fewer than `depth` loops has work under way, other than waiting for a
  // message or for a branch.
  [[nodiscard]] bool has_work_outside_loops(std::size_t depth) const;
  [[nodiscard]] Fiber& running() const { return *running_; }
  // False if the run would have been the same on any other layout of as many ranks.
  [[nodiscard]] bool layout_mattered() const { return layout_mattered_; }

  // For Comm, Request and Scratch.
  Action& prepare(Action::Kind kind, Where where) {
    Action& action = actions_.take();
    action.kind = kind;
    action.done = false;
    action.rank = running_->rank;
    action.call_id = running_->call_id;
    action.depth = running_->depth;
    action.channel = running_->channel;
    action.weight = static_cast<float>(running_->weight);
    ++actions_posted_[running_->depth];
    action.waiter = nullptr;
    action.sibling = nullptr;
    action.where = where;
    if (trace_hook_ != nullptr) [[unlikely]]
      trace_hook_->posted(action, *running_);
    return action;
  }
  Request request_for(Action& action) { return {*this, action}; }
  Wire& wire() { return wire_; }
  Executor& executor() { return executor_; }
  // Null if the back end has no offloads.
  CollectiveOffload* collective_offload() { return collective_offload_; }
  [[noreturn]] void throw_misuse(Where where, std::string_view what) const;
  void require_alike(const Buffer& a, const Buffer& b, Where where) const {
    if (a.count() != b.count() || (a.datatype() != b.datatype() && !a.empty()))
      throw_unequal(a, b, where);
  }
  const Layout& consult_layout(std::uint32_t rank_group) {
    layout_mattered_ = true;
    return rank_groups_[rank_group].layout;
  }
  // What a group is split by: its nodes, or the NVLink domains that NCCL treats as nodes.
  enum class Unit : std::uint8_t { node, domain };
  // Null for a group placed on its nodes in equal blocks or cyclically, and null by domain if each
  // node is a domain. The runtime owns the map.
  static const NodeMap* node_map_of(const Comm& comm, Unit unit = Unit::node);
  // For a group that has a node map: the ranks of node `index`; those in slot `index`; or on each
  // node the one in slot `index` modulo the node's size. The caller is among them.
  enum class NodeSplit : std::uint8_t { node, slot, leaders };
  static Comm split_by_node(const Comm& comm, NodeSplit split, int index, Unit unit = Unit::node);
  // Comm::ring_through_node on the group's fullest unit. A smaller one skips the slots it lacks.
  static std::vector<int> ring_through_slots(const Comm& comm, int ring, Unit unit = Unit::node);
  // The group, with its ranks in the order of their switches if they fill a box of a torus.
  static Comm in_torus_order(const Comm& comm);
  // The dimensions of that box, as in TorusBox. Empty unless the ranks are in that order.
  static std::span<const int> torus_grid(const Comm& comm);
  // Of the whole job, so that all ranks of a group agree.
  static bool has_one_rank_per_node(const Comm& comm) {
    return comm.runtime_->consult_layout(0).ranks_per_node == 1;
  }
  static bool has_pxn(const Comm& comm) {
    return comm.runtime_->consult_layout(comm.rank_group_).has_pxn;
  }
  // Hints for NCCL's kernels, which change only simulated times. Registered buffers are written in
  // place, with no FIFO between. Messages on their own warps leave the block free while they fence.
  static Comm on_registered_buffers(Comm comm) {
    comm.is_registered_ = true;
    return comm;
  }
  static Comm on_own_warps(Comm comm) {
    comm.has_own_warps_ = true;
    return comm;
  }
  // As under NVSHMEM, warps post the writes themselves, into registered buffers. They use no PXN,
  // and do not run in step, so a channel has no fixed share of an NVLink.
  static Comm initiated_by_gpu(Comm comm) {
    comm.is_registered_ = comm.has_own_warps_ = comm.is_gpu_initiated_ = true;
    return comm;
  }
  // A copy by some of a block's warps, which make it in `pieces` parts.
  static Request copy_by_warps(const Comm& comm, const Buffer& source, const Into& target,
                               CopyWarps warps, Where where = Where::current());
  // By default the message has the weight of the running fiber.
  void count_message(const Buffer& payload) {
    running_->bytes_sent += payload.bytes();
    count_message(payload, running_->weight);
  }
  void count_message(const Buffer& payload, std::uint64_t weight) {
    ++messages_posted_;
    std::uint64_t bytes = 0;
    if (__builtin_add_overflow(traffic_.messages, weight, &traffic_.messages) ||
        __builtin_mul_overflow(payload.bytes(), weight, &bytes) ||
        __builtin_add_overflow(traffic_.payload_bytes, bytes, &traffic_.payload_bytes)) {
      throw_too_much_traffic();
    }
  }
  Request fork(Task branch, std::int8_t channel);
  std::uint64_t take_context(std::uint64_t parent, std::int8_t channel);
  [[nodiscard]] std::uint64_t context_offset(int channel) const {
    return channel_stride_ * static_cast<std::uint64_t>(channel + 1);
  }
  // False if it is to be a plain loop.
  bool enter_loop(Loop& loop);
  void begin_iteration(Loop& loop);
  void leave_loop(const Loop& loop) noexcept;
  Buffer allocate(std::uint64_t count, Datatype datatype, Memory memory, Where where);
  void release(const Buffer& scratch) noexcept;
  void retire(Action& first);
  void abandon(const Action& action) noexcept;

 private:
  struct UnevenGroup {
    struct Part {
      std::uint32_t rank_group = 0;
      std::map<int, int> places;  // index in the part, by rank in the group
    };
    NodeMap map;
    std::map<std::pair<NodeSplit, int>, Part> parts{};
  };

  UnevenGroup& uneven_group(const Comm& comm, Unit unit);
  struct TorusGroup {
    std::vector<int> dimensions;
    // If the ranks are not in order: the rank group in which they are, and each one's index there.
    std::uint32_t rank_group = 0;
    std::vector<int> places;
  };
  // Null on any other fabric.
  const TorusGroup* torus_group(const Comm& comm);
  void make_ready(Fiber& fiber) {
    fiber.next_ready = nullptr;
    (first_ready_ != nullptr ? last_ready_->next_ready : first_ready_) = &fiber;
    last_ready_ = &fiber;
  }
  static void prefetch_after(const Fiber& next);
  void advance(Fiber& fiber);
  // Destructors cannot throw, so their faults wait until the coroutine next suspends.
  template <class Step>
  void deferring_faults(const Step& step) noexcept;
  [[noreturn]] void throw_unequal(const Buffer& a, const Buffer& b, Where where) const;

  std::deque<RankGroup> rank_groups_;    // the whole job comes first
  std::uint64_t rank_groups_added_ = 0;  // by add_rank_group
  // Keyed by rank group, first, stride, size and unit.
  std::map<std::tuple<std::uint32_t, int, int, int, Unit>, UnevenGroup> uneven_groups_;
  std::map<std::tuple<std::uint32_t, int, int, int>, TorusGroup> torus_groups_;  // likewise
  Wire& wire_;
  Executor& executor_;
  CollectiveOffload* collective_offload_;
  OrderHook* order_hook_;
  TraceHook* trace_hook_ = nullptr;
  LoopHook* loop_hook_ = nullptr;
  std::uint64_t channel_stride_ = 0;
  int channels_run_ = INT8_MAX;
  Pool<Action> actions_;
  Pool<Fiber> fibers_;
  Fiber* first_ready_ = nullptr;
  Fiber* last_ready_ = nullptr;
  Fiber* running_ = nullptr;
  std::size_t live_fibers_ = 0;
  RegionId next_region_ = static_cast<RegionId>(Region::first_scratch);
  Traffic traffic_;
  std::uint64_t messages_posted_ = 0;
  PostsByDepth actions_posted_{};
  std::exception_ptr fault_;
  bool layout_mattered_ = false;
  bool tearing_down_ = false;
};

}  // namespace collsim::detail
