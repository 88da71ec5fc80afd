// One rank's view of a group of ranks: all that an algorithm can do.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "collsim/buffer.hpp"
#include "collsim/repeat.hpp"

namespace collsim {

// Hardware that does part of a collective itself.
enum class Offload : std::uint8_t { sharp, multicast, nvls, core_direct };

// NCCL's protocols for signalling that data has arrived: a fence and a counter, a flag beside every
// 4 bytes, or a flag in every 128-byte line.
enum class Protocol : std::uint8_t { simple, ll, ll128 };
constexpr int max_channels = 64;

namespace detail {
struct Group;
struct GroupCall;
}  // namespace detail

// Uninitialised memory that lasts as long as this object.
class Scratch : public Buffer {
 public:
  Scratch(Scratch&& other) noexcept
      : Buffer(other), runtime_(std::exchange(other.runtime_, nullptr)) {}
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch();

 private:
  friend class Comm;
  Scratch(detail::Runtime& runtime, Buffer buffer) : Buffer(buffer), runtime_(&runtime) {}
  detail::Runtime* runtime_;
};

// A buffer that another rank has exposed, for put and get.
class Remote {
 public:
  [[nodiscard]] std::uint64_t count() const { return buffer_.count(); }
  [[nodiscard]] Remote slice(std::uint64_t first, std::uint64_t count,
                             Where where = Where::current()) const {
    Remote part = *this;
    part.buffer_ = buffer_.slice(first, count, where);
    return part;
  }

 private:
  friend class Comm;
  friend detail::Runtime;
  Buffer buffer_;
  int owner_ = -1;
};

// A communicator. Pass it by value. Ranks are numbered within the group, from 0.
//
// Each operation starts when called, and returns a Request to await. Messages from one rank to
// another match in the order posted, and both ends must give the same count and datatype. A send
// may or may not wait for its receive: completion means only that the buffer can be reused.
class Comm {
 public:
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // Two-sided messages.
  Request send(const Buffer& data, int to, Where where = Where::current()) const;
  Request recv(const Buffer& data, int from, Where where = Where::current()) const;
  Request sendrecv(const Buffer& outgoing, int to, const Buffer& incoming, int from,
                   Where where = Where::current()) const;
  // result = operand op message. The operand may be the result.
  Request recv_reduce(int from, const Buffer& operand, const Into& result, Op op,
                      Where where = Where::current()) const;
  Request sendrecv_reduce(const Buffer& outgoing, int to, int from, const Buffer& operand,
                          const Into& result, Op op, Where where = Where::current()) const;

  // One-sided transfers. `expose` and `attach` pair up as send and receive do, and pass a handle,
  // valid once the attach is awaited. The buffer must outlive the peer's use of it.
  Request expose(const Buffer& data, int to, Where where = Where::current()) const;
  Request attach(Remote& handle, int from, Where where = Where::current()) const;
  // Writes, then signals the owner, who must `wait_signal` before it touches the data.
  Request put(const Buffer& data, const Remote& target, Where where = Where::current()) const;
  Request get(const Remote& source, const Into& target, Where where = Where::current()) const;
  Request signal(int to, Where where = Where::current()) const;
  Request wait_signal(int from, Where where = Where::current()) const;

  // Local work. Copying a buffer onto itself is free.
  Request copy(const Buffer& source, const Into& target, Where where = Where::current()) const;
  // result = left op right. Either operand may be the result.
  Request reduce(const Buffer& left, const Buffer& right, const Into& result, Op op,
                 Where where = Where::current()) const;
  // `count` elements of the datatype of `like`, and in its memory unless another is named.
  [[nodiscard]] Scratch scratch(const Buffer& like, std::uint64_t count,
                                Where where = Where::current()) const;
  [[nodiscard]] Scratch scratch(const Buffer& like, std::uint64_t count, Memory memory,
                                Where where = Where::current()) const;

  // Runs `branch(comm, args...)` concurrently with the caller; await the result to join it. The
  // branch must use the Comm that it is given, whose messages match only those of the same fork on
  // other ranks. So all ranks of a group must fork in the same order.
  template <class Branch, class... Args>
  Request fork(Branch&& branch, Args&&... args) const {
    return start(std::forward<Branch>(branch)(next_context(), std::forward<Args>(args)...));
  }

  // Declares a loop that a simulation may shorten once its pace has settled:
  //
  //   for (const int step : comm.repeat(steps)) ...
  //
  // All iterations but the first `lead_in` and the last must be alike: they post the same
  // operations to the same peers, in sizes that differ by at most one element. The body must work
  // whichever of those are left out, and must not leave the loop early.
  Repeat repeat(int count, int lead_in = 1, Where where = Where::current()) const;

  // The same group, whose messages match only those with the same tag. Any branch may use it.
  [[nodiscard]] Comm tagged(std::uint64_t tag) const;

  // Creating a group sends no message, and messages of different groups never match. `subgroup` has
  // `size` ranks, first, first + stride, ..., and must include the caller.
  [[nodiscard]] Comm subgroup(int first, int stride, int size,
                              Where where = Where::current()) const;
  // The ranks of this group on the caller's node. Nodes may have different numbers of them.
  [[nodiscard]] Comm within_node() const;
  // The ranks of this group with the caller's local rank. Only local rank 0 is sure to exist on
  // every node.
  [[nodiscard]] Comm across_nodes() const;
  // The node that `rank` runs on, counted over the whole job.
  [[nodiscard]] int node_of(int rank, Where where = Where::current()) const;

  // The lengths of the dimensions of a torus or hypercube, and the coordinates of the switch that
  // `rank` is on. Both are empty on any other fabric, and on real hardware.
  [[nodiscard]] std::vector<int> torus_dimensions() const;
  [[nodiscard]] std::vector<int> torus_coordinates(int rank, Where where = Where::current()) const;
  // The group of a dragonfly that `rank` is in; 0 on any other fabric, and on real hardware.
  [[nodiscard]] int dragonfly_group(int rank, Where where = Where::current()) const;

  // A rail is one adapter of every node. Without a hint, a rank uses the adapter nearest to it.
  // Both ends of a message must give the same hint.
  [[nodiscard]] int rails() const;
  [[nodiscard]] Comm on_rail(int rail, Where where = Where::current()) const;

  // A channel is one thread block of every GPU. Channels work at once, each at its own limited
  // rate. The hint changes only simulated times, and only of GPU buffers.
  [[nodiscard]] Comm on_channel(int channel, Protocol protocol,
                                Where where = Where::current()) const;
  // The ranks of `within_node()`, in an order that follows the NVLinks. Different rings share as
  // few links and entry adapters as the node allows.
  [[nodiscard]] std::vector<int> ring_through_node(int ring) const;
  // The number of nodes in the largest NVLink domain.
  [[nodiscard]] int nodes_in_domain() const;

  // Offloads, for a group that `offers` them. All ranks post the same offloads in the same order,
  // and an offload may wait until all have posted it. SHARP does allreduce, multicast does bcast,
  // and NVLS does all four operations. Blocks are those of `split`.
  [[nodiscard]] bool offers(Offload engine) const;
  Request offload_allreduce(Offload engine, const Buffer& input, const Into& output, Op op,
                            Where where = Where::current()) const;
  Request offload_reduce_scatter(Offload engine, const Buffer& input, const Into& output, Op op,
                                 Where where = Where::current()) const;
  Request offload_allgather(Offload engine, const Buffer& input, const Into& output,
                            Where where = Where::current()) const;
  // As above, but only the group's first `heads` ranks have a block. The other ranks pass an empty
  // buffer for theirs.
  Request offload_reduce_scatter(Offload engine, const Buffer& input, const Into& output, Op op,
                                 int heads, Where where = Where::current()) const;
  Request offload_allgather(Offload engine, const Buffer& input, const Into& output, int heads,
                            Where where = Where::current()) const;
  Request offload_bcast(Offload engine, const Buffer& data, int root,
                        Where where = Where::current()) const;
  // CORE-Direct: the adapter starts each message of the returned Comm without the host, once the
  // messages that the caller awaited before it have completed.
  [[nodiscard]] Comm on_adapter(Where where = Where::current()) const;

 private:
  friend detail::Runtime;
  Comm() = default;
  [[nodiscard]] bool is_grid() const;
  [[nodiscard]] Comm next_context() const;
  [[nodiscard]] Comm restricted_to(int world_first, int world_stride, int size) const;
  Request start(Task branch) const;
  Request offload(const detail::GroupCall& call, const Buffer& source, const Buffer& target,
                  Where where) const;
  [[nodiscard]] Buffer block_of_head(const Buffer& whole, int heads, Where where) const;
  [[nodiscard]] detail::Group as_group() const;
  [[nodiscard]] int place_of(int rank, Where where) const;
  [[nodiscard]] int world_rank(int rank, Where where) const;
  [[nodiscard]] detail::Action& message(std::uint8_t kind, int world_peer, Where where) const;

  detail::Runtime* runtime_ = nullptr;
  std::uint64_t context_ = 0;
  std::uint32_t rank_group_ = 0;
  int first_ = 0;  // index into the rank group
  int stride_ = 1;
  int size_ = 0;
  int rank_ = 0;
  std::int8_t rail_ = -1;
  std::int8_t channel_ = -1;
  Protocol protocol_ = Protocol::simple;
  bool by_adapter_ : 1 = false;
  bool is_registered_ : 1 = false;
  bool has_own_warps_ : 1 = false;
  bool is_gpu_initiated_ : 1 = false;
};

}  // namespace collsim
