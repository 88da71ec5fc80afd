// One posted operation, as a back end receives it.
#pragma once

#include <cstdint>
#include <string>

#include "algorithms/core/layout.hpp"
#include "collsim/comm.hpp"

namespace collsim::detail {

// One allocation of one rank. Scratch counts up from `first_scratch`.
enum class Region : std::uint8_t { input, output, in_place, first_scratch };
using RegionId = std::uint32_t;

struct BufferAccess {
  static Buffer make(RegionId region, std::uint64_t count, Datatype datatype, Memory memory) {
    Buffer buffer;
    buffer.region_ = region;
    buffer.count_ = count;
    buffer.datatype_ = datatype;
    buffer.memory_ = memory;
    return buffer;
  }
  static RegionId region(const Buffer& buffer) { return buffer.region_; }
  static std::uint64_t offset(const Buffer& buffer) { return buffer.offset_; }
};

// Actions match only within their class.
enum class MatchClass : std::uint8_t { data, handle, signal };

// The part of a thread block that makes a copy. With no warps, the whole GPU makes it.
struct CopyWarps {
  std::uint8_t count = 0;
  std::uint8_t pieces = 1;
};

struct Action {
  enum Kind : std::uint8_t {
    unused,
    send,         // source
    recv,         // target
    recv_reduce,  // target = operand op message
    expose,       // source
    attach,       // the back end stores the exposed buffer in target
    put,          // source, to the peer's target
    signal,
    wait_signal,
    get,      // the peer's source, to target
    copy,     // source, to target
    reduce,   // target = source op operand
    offload,  // source, with those of the group, to target
    join,     // the end of a forked branch
    pause,    // a driver's wait, which its back end ends
  };

  Kind kind = unused;
  Op op = Op::sum;
  bool done : 1 = false;
  bool by_adapter : 1 = false;
  bool is_registered : 1 = false;
  bool has_own_warps : 1 = false;
  bool is_gpu_initiated : 1 = false;
  std::int8_t rail = -1;
  std::int8_t channel = -1;
  Protocol protocol = Protocol::simple;  // of a channel
  std::uint8_t depth = 0;                // the posting fiber's
  WorldRank rank{};
  WorldRank peer{};
  std::uint32_t call_id = 0;  // free for the back end's use
  float weight = 1;           // the posting fiber's
  std::uint64_t context = 0;
  Fiber* waiter = nullptr;
  Action* sibling = nullptr;  // the other half of a sendrecv
  Where where;
  Buffer source;
  Buffer target;
  Buffer operand;
  Remote* handle = nullptr;
  CopyWarps warps;  // of a copy

  // False for local work, whose peer and hints are left unset.
  [[nodiscard]] bool has_peer() const { return (kind >= send && kind <= get) || kind == offload; }
  // The buffer whose size decides the action's cost. It is empty if no data moves.
  [[nodiscard]] Buffer data() const {
    if (kind == send || kind == put || kind == offload) return source;
    const bool writes =
        kind == recv || kind == recv_reduce || kind == get || kind == copy || kind == reduce;
    return writes ? target : Buffer{};
  }
  [[nodiscard]] MatchClass match_class() const {
    if (kind <= recv_reduce) return MatchClass::data;
    return kind <= attach ? MatchClass::handle : MatchClass::signal;
  }
};

// Wording shared by all reports.
std::string describe(Where where);
std::string describe(const Buffer& buffer);
// Such as "send data[0, 8) to rank 1".
std::string describe(const Action& action);

[[noreturn]] void throw_mismatch(const Action& outgoing, const Action& incoming);

// A back end calls this on each send and receive that it matches.
inline void require_same_shape(const Action& outgoing, const Action& incoming) {
  if (outgoing.kind == Action::send &&
      (outgoing.source.count() != incoming.target.count() ||
       (outgoing.source.datatype() != incoming.target.datatype() && !outgoing.source.empty()))) {
    throw_mismatch(outgoing, incoming);
  }
}

}  // namespace collsim::detail
