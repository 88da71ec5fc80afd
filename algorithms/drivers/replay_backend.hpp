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
  // A computation takes its turn on a stream; a pause occupies nothing.
  enum Kind : std::uint8_t { send, receive, compute, pause, collective };

  std::uint64_t amount = 0;  // bytes, picoseconds, or the number of a collective
  std::uint64_t tag = 0;     // of a collective: how many its group has had before it
  std::int32_t peer = 0;
  std::uint32_t line = 0;
  Kind kind = pause;
  std::uint8_t stream = 0;
  std::uint8_t nic = 0;

  [[nodiscard]] Time duration() const { return Time{static_cast<std::int64_t>(amount)}; }
};

class Listener;

// An errand that one rank is ready for.
struct PostedOp {
  const TraceOp* op = nullptr;
  Listener* listener = nullptr;
  WorldRank rank{};
  WorldRank peer{};
  // Of a send.
  bool is_buffered = false;  // whatever its size, it does not wait for its receive
  bool is_reserved = false;  // no wildcard takes it
};

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void started(const PostedOp& posted) = 0;
  // Of a send or a receive, once between the other two: it no longer waits for its partner.
  virtual void moves(const PostedOp& /*posting*/) {}
  // Of a computation between calls, as it ends: for so long, its rank's messages have only waited
  // to be noticed.
  virtual void was_quiet(const PostedOp& posted, Time span) = 0;
  virtual void finished(const PostedOp& posted) = 0;
  // True if a rank that computes does nothing for its messages until the computation ends.
  [[nodiscard]] virtual bool needs_calls() const = 0;
};

// True for work on the one thread that would otherwise move the rank's messages on.
inline bool is_between_calls(const PostedOp& posted) {
  return posted.op->stream == 0 && posted.listener->needs_calls();
}

// A send of so many bytes never waits for its receive. A limit of 0 leaves none such.
constexpr bool is_eager(Bytes bytes, Bytes eager_limit) {
  return eager_limit > 0 && bytes <= eager_limit;
}

inline Buffer bytes_of(detail::Region region, Bytes bytes, Memory memory) {
  return detail::BufferAccess::make(static_cast<detail::RegionId>(region), bytes, Datatype::u8,
                                    memory);
}

// One collective, with its algorithm chosen.
struct Selection {
  Variant variant{};
  Job job{};
  LibraryTraits library_traits{};
  std::uint32_t call_id = 0;  // for the strand that runs it
};

class ReplayBackend {
 public:
  virtual ~ReplayBackend() = default;

  [[nodiscard]] virtual detail::Runtime& runtime() = 0;
  // False for a rank of another process.
  [[nodiscard]] virtual bool hosts(WorldRank /*rank*/) const { return true; }
  [[nodiscard]] virtual Time now(WorldRank rank) const = 0;
  [[nodiscard]] virtual detail::MachineSummary summary(const RankGroup& rank_group) const = 0;

  // Once for each plan, before its first call.
  virtual void prepare(Selection& /*plan*/) {}
  // One rank's part in a collective, with all that its library does round the algorithm.
  [[nodiscard]] virtual Task call(Comm comm, const Selection* plan) {
    return plan->variant(comm, call_for(plan->job, comm.rank(), plan->variant.settings));
  }
  // Any errand but a collective. Messages match as MPI's do, by source and tag.
  virtual void post(const PostedOp& posted) = 0;

  // Until nothing more can happen.
  virtual void run() = 0;
  // The sends and receives that have met no partner.
  [[nodiscard]] virtual std::vector<PostedOp> unmatched() const = 0;
};

}  // namespace collsim::drivers
