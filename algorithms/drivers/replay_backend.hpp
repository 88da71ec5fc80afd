// What a whole workload needs of a back end, beyond Comm.
#pragma once

#include "algorithms/core/machine_summary.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/libraries/library_traits.hpp"
#include "models/base/units.hpp"

namespace collsim::drivers {

constexpr std::int32_t any_rank = -1;
constexpr std::uint64_t any_tag = UINT64_MAX;

// One operation of a trace. Millions are held at once.
struct TraceOp {
  // A computation occupies its stream; a pause occupies nothing.
  enum Kind : std::uint8_t { send, receive, compute, pause, collective };

  std::uint64_t amount = 0;  // bytes, picoseconds, or the number of a collective
  std::uint64_t tag = 0;     // for a collective, its sequence number in the group
  std::int32_t peer = 0;
  std::uint32_t line = 0;
  Kind kind = pause;
  std::uint8_t stream = 0;
  std::uint8_t nic = 0;

  [[nodiscard]] Time duration() const { return Time{static_cast<std::int64_t>(amount)}; }
};

class Listener;

// An operation that a rank has posted.
struct PostedOp {
  const TraceOp* op = nullptr;
  Listener* listener = nullptr;
  WorldRank rank{};
  WorldRank peer{};
  // For sends only.
  bool is_buffered = false;  // never waits for its receive, whatever the size
  bool is_reserved = false;  // no wildcard receive may match it
  std::uint32_t weight = 1;  // the iterations of a loop that it represents
};

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void started(const PostedOp& posted) = 0;
  // Called between `started` and `finished`, once a send or receive stops waiting for its match.
  virtual void matched(const PostedOp& /*posting*/) {}
  // Called as a computation between calls ends: for the last `span`, the rank's messages have
  // needed only a progress call.
  virtual void awaited_progress(const PostedOp& posted, Time span) = 0;
  virtual void finished(const PostedOp& posted) = 0;
  // True if messages make no progress while their rank computes.
  [[nodiscard]] virtual bool needs_progress_calls() const = 0;
};

// True for work on the thread that would otherwise make progress on the rank's messages.
inline bool is_between_calls(const PostedOp& posted) {
  return posted.op->stream == 0 && posted.listener->needs_progress_calls();
}

// An eager send never waits for its receive. A limit of 0 disables eager sends.
constexpr bool is_eager(Bytes bytes, Bytes eager_limit) {
  return eager_limit > 0 && bytes <= eager_limit;
}

inline Buffer bytes_of(detail::Region region, Bytes bytes, Memory memory) {
  return detail::BufferAccess::make(static_cast<detail::RegionId>(region), bytes, Datatype::u8,
                                    memory);
}

constexpr std::size_t max_block_sets = 8;

// One collective, with its algorithm chosen.
struct Selection {
  Variant variant{};
  Job job{};
  LibraryTraits library_traits{};
  std::uint32_t call_id = 0;  // for the fiber that runs the collective
  // For "auto": the variants among which a simulation may choose. `variant` is the first.
  std::vector<Variant> shortlist{};
  // Kernels of different communicators run side by side, each on its own set of thread blocks.
  std::uint8_t block_set = 0;
};

// Iterations of a workload's loop that a rank leaves out, after the one that it now begins.
struct LoopSkip {
  // At least so many remain to be run, including that one.
  static constexpr int iterations_left = 3;

  int iterations = 0;
  Time duration{};  // that they would have taken
};

struct LoopMembers {
  int hosted = 0;
  bool are_all_ranks = false;  // of their workload
};

// Whether a rank will make the same call again. A simulation can skip calls only if it will be told
// of the last.
enum class Recurrence : std::uint8_t { unknown, again, last };

class ReplayBackend {
 public:
  virtual ~ReplayBackend() = default;

  [[nodiscard]] virtual detail::Runtime& runtime() = 0;
  // False for a rank of another process, or one that another rank represents.
  [[nodiscard]] virtual bool hosts(WorldRank /*rank*/) const { return true; }
  // In a folded run, each hosted rank represents this many, including itself.
  [[nodiscard]] virtual int copies() const { return 1; }
  [[nodiscard]] virtual WorldRank representative_of(WorldRank rank) const { return rank; }
  // True if the run only compares the ranks' programs. A rank may then post each kind of operation
  // once, weighted by its count, if its computation tells it from ranks with another program.
  [[nodiscard]] virtual bool wants_outline() const { return false; }
  [[nodiscard]] virtual Time now(WorldRank rank) const = 0;
  [[nodiscard]] virtual detail::MachineSummary summary(const RankGroup& rank_group) const = 0;

  // Called once for each selection, before its first call.
  virtual void prepare(Selection& /*plan*/) {}
  // One rank's part in a collective, including the library's work before and after the algorithm.
  [[nodiscard]] virtual Task call(Comm comm, const Selection* plan) {
    return plan->variant(comm, call_for(plan->job, comm.rank(), plan->variant.settings));
  }
  // The workload computes for at least this long, which sets the error that skipped calls may
  // cause. Returns false if no call will be skipped.
  virtual bool allow_skipped_calls(Time /*computation*/) { return false; }
  [[nodiscard]] virtual Task recurring_call(Comm comm, const Selection* plan, bool /*is_last*/) {
    return call(comm, plan);
  }
  // Posts any operation but a collective. Messages match as in MPI, by source and tag.
  virtual void post(const PostedOp& posted) = 0;

  // Each member of a loop calls this before each iteration.
  virtual LoopSkip skip_from(detail::Loop& /*loop*/, LoopMembers /*members*/) { return {}; }

  // Runs until no event is left.
  virtual void run() = 0;
  // Of all ranks, including those that others represent.
  [[nodiscard]] virtual detail::Traffic traffic() { return runtime().traffic(); }
  // Those that the run took, in words.
  [[nodiscard]] virtual std::string shortcuts() const { return {}; }
  [[nodiscard]] virtual std::vector<PostedOp> unmatched() const = 0;
};

}  // namespace collsim::drivers
