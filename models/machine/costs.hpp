// What a message costs, as plain values. sim/ plays them.
#pragma once

#include "models/fabric/route.hpp"
#include "models/machine/cost_params.hpp"

namespace collsim {

// The GPUs of one NVLink domain count as being on one node.
enum class PeerLocality : std::uint8_t { same_rank, same_node, other_node };
enum class Verb : std::uint8_t { send, put, get };
// The kind of queue pair that carries one message.
enum class QpType : std::uint8_t { rc, xrc, ud, dc };
// What a job asks for, in the order of nic.transport's choices.
enum class Transport : std::uint8_t { rc, xrc, ud, dc, hybrid, automatic, rdm };

// The software that posts a message. Under MPI a core posts it, even for a GPU's buffer. Bare verbs
// add no protocol of their own.
enum class Stack : std::uint8_t { native, mpi, mpi_blocking, verbs };

const Names& transport_names();
Transport default_transport(const System& system);
// Resolves `automatic` for a job of that size. Throws an InputError if the network lacks the
// transport.
Transport transport_for(const System& system, Transport wanted, int ranks);

// All that a message's costs depend on, apart from its route.
struct Transfer {
  Verb verb = Verb::send;
  PeerLocality locality = PeerLocality::other_node;
  bool on_gpu = false;
  QpType qp_type = QpType::rc;
  bool by_adapter = false;    // the NIC posts it from a schedule, as in CORE-Direct
  std::int8_t protocol = -1;  // on a GPU's channel: Simple, LL or LL128
  bool is_eager = false;      // even above the eager limit
  Stack stack = Stack::native;
  float uncached = 0;  // the share of the call's buffers that outgrows the cache
  Bytes bytes = 0;
  Bytes block = 0;  // of strided data; 0 for contiguous

  bool operator==(const Transfer&) const = default;

  [[nodiscard]] bool is_by_kernel() const { return on_gpu && stack == Stack::native; }
  [[nodiscard]] bool is_strided() const { return block != 0 && bytes > block; }
};

// What that many bytes come to with a protocol's flags.
constexpr Bytes with_flags(Bytes bytes, int protocol) {
  if (protocol == 1) return 2 * bytes;
  return protocol == 2 ? (bytes + 119) / 120 * 128 : bytes;
}

constexpr Bytes pieces_in(Bytes bytes, Bytes piece) {
  return std::max<Bytes>(1, (bytes + piece - 1) / piece);
}

// With bcopy an eager message is copied into a buffer of the library's, so its send completes at
// once. With zcopy the send completes only after the data has arrived.
enum class ProtocolKind : std::uint8_t { eager_bcopy, eager_zcopy, rendezvous, one_sided };

// Which earlier messages a message's data must wait for.
enum class Ordering : std::uint8_t {
  none,
  per_connection,
  half_duplex,  // those between the same two ranks, in either direction
};

// What each stage of one message takes on an idle machine, in the order of the stages.
struct MessageCosts {
  Time post{};                // on the initiator's core
  Time write{};               // on a channel: the thread block's time to write the data
  Time fence{};               // on a channel: the thread block's time to signal the peer
  Time flush{};               // on a channel between nodes: the connection is idle for this long
  Time proxy{};               // on a channel between nodes: the sender's proxy thread is busy
  Time issue_time{};          // on the initiator's NIC, for each packet that the host posts
  Time control_latency{};     // one-way latency of an RTS, a read request or a FIN
  Time rts_handling{};        // on the receiver's core, before it asks for the data
  Time sender_copy{};         // on the sender's core, while the data flows
  Time latency{};             // of the data's first byte
  Bytes wire_bytes = 0;       // that load the route; none if cores move the data within a cache
  Bandwidth limit{};          // on the rate of the flow
  Time receiver_copy{};       // on the receiver's core, while the data flows
  Time deliver{};             // on the receiver's core, after the last byte
  Time rtt{};                 // between the two NICs
  std::uint32_t packets = 1;  // that the host posts to the NIC
  ProtocolKind protocol = ProtocolKind::eager_zcopy;
  Ordering ordering = Ordering::none;
  bool uses_rdma = false;   // NICs read or write the caller's own buffers, which must be registered
  bool uses_umr = false;    // the NIC gathers strided data
  bool on_channel = false;  // a GPU's thread block writes it into the peer's FIFO, as in NCCL

  [[nodiscard]] bool is_rendezvous() const { return protocol == ProtocolKind::rendezvous; }
  [[nodiscard]] bool is_buffered() const { return protocol == ProtocolKind::eager_bcopy; }
  // The whole message's time, with its receive already posted.
  [[nodiscard]] Time idle_time(const Route& route) const;

  // The rest adjust the costs to what only a run can know.
  void add_latency(Time delay) { latency += delay; }
  // A pause in the flow caps its mean rate, and leaves the links free for other flows.
  void add_pause(const Route& route, Time pause);
  // The receiver's core, which copies at `core_rate`, runs at only `speed` times that.
  void slow_receiver(Bandwidth core_rate, double speed) {
    limit = std::min(limit, core_rate) * speed;
  }
  // A slow or interrupted core needs `duration` for the sender's copy, and the flow waits for it.
  void stretch_sender_copy(Time duration);
  // Within a node the flow is the thread block's write. That takes `duration` in all, of which
  // `remaining` is still to come.
  void pace_by_write(Time duration, Time remaining, Time fence_time);
  // A send on a channel completes once it is written, but only if the peer's FIFO has room.
  void set_fifo_has_room(bool has_room);
};

class Costs {
 public:
  // The system must outlive it. `adapter_bus` is the usable rate of an adapter's PCIe link.
  Costs(const System& system, Bandwidth adapter_bus) : params_{system}, adapter_bus_(adapter_bus) {}

  [[nodiscard]] const CostParams& params() const { return params_; }
  [[nodiscard]] MessageCosts message_costs(const Transfer& transfer, const Route& route) const;
  // Zero if no message is eager.
  [[nodiscard]] Bytes eager_limit(PeerLocality locality, bool on_gpu) const {
    if (on_gpu) return params_.gpu_eager_limit();
    return locality == PeerLocality::other_node ? params_.eager_limit()
                                                : params_.shared_memory_eager_limit();
  }
  [[nodiscard]] bool waits_for_receive(const Transfer& transfer) const {
    if (transfer.verb != Verb::send || transfer.by_adapter || transfer.is_eager) return false;
    const Bytes limit = eager_limit(transfer.locality, transfer.is_by_kernel());
    if (limit == 0) return true;
    if (transfer.stack == Stack::verbs) return false;
    if (outgrows_gdrcopy(transfer)) return true;
    // Between GPUs of a node, UCX turns to the copy engine whether or not the send blocks.
    const bool may_stay_eager = transfer.stack == Stack::mpi_blocking &&
                                (!transfer.on_gpu || transfer.locality == PeerLocality::other_node);
    return transfer.bytes > limit &&
           (!may_stay_eager || transfer.bytes >= params_.blocking_rendezvous());
  }
  // True if adapters read and write the caller's own host buffers.
  [[nodiscard]] bool uses_rdma(const Transfer& transfer) const {
    return transfer.locality == PeerLocality::other_node && !transfer.on_gpu &&
           transfer.qp_type != QpType::ud && transfer.bytes > 0 &&
           (transfer.verb != Verb::send || transfer.by_adapter || waits_for_receive(transfer));
  }
  [[nodiscard]] Time rtt_over(const Route& route) const {
    return 2 * (route.fabric_latency + params_.nic_latency());
  }

  // The share of a call's two buffers of that size that is not in cache.
  [[nodiscard]] float uncached_share(Bytes bytes) const;
  // A core's rates, with that share of the data outside its cache.
  [[nodiscard]] Bandwidth host_copying(float uncached) const;
  [[nodiscard]] Bandwidth host_reducing(float uncached) const;
  [[nodiscard]] Bandwidth copying(bool on_gpu) const {
    return on_gpu ? params_.gpu_memory() * (1.0 / 2) : params_.copy_bandwidth();
  }
  [[nodiscard]] Bandwidth reducing(bool on_gpu) const {
    return on_gpu ? params_.gpu_memory() * (1.0 / 3) : params_.reduce_bandwidth();
  }
  // The rate at which one thread block writes, flags included.
  [[nodiscard]] Bandwidth channel_rate(int protocol, bool is_remote) const;
  // The time that so many warps of a block take to copy within their GPU, in so many pieces.
  [[nodiscard]] Time copy_by_warps(Bytes bytes, int warps, int pieces) const;
  // A core's time to copy so many of a message's bytes, and to pack them if they are strided.
  [[nodiscard]] Time host_copy(const Transfer& transfer, Bytes bytes) const;

 private:
  // True for GPU data under MPI that is too long for a core to copy.
  [[nodiscard]] bool outgrows_gdrcopy(const Transfer& transfer) const {
    return transfer.on_gpu && !transfer.is_by_kernel() && transfer.bytes > params_.gdrcopy_limit();
  }
  void add_wire(MessageCosts& costs, const Transfer& transfer) const;
  void add_channel(MessageCosts& costs, const Transfer& transfer) const;
  void add_plugin(MessageCosts& costs, const Transfer& transfer) const;
  void add_kernel_send(MessageCosts& costs, const Transfer& transfer) const;
  void add_own_copy(MessageCosts& costs, const Transfer& transfer) const;
  [[nodiscard]] Time staging(const Route& route, Bytes bytes) const;

  // host_costs.cpp
  void add_host_protocol(MessageCosts& costs, const Transfer& transfer, const Route& route) const;
  void add_host_copies(MessageCosts& costs, const Transfer& transfer, const Route& route) const;
  void add_eager_copies(MessageCosts& costs, const Transfer& transfer, const Route& route) const;
  void add_single_copy(MessageCosts& costs, const Transfer& transfer, const Route& route) const;
  [[nodiscard]] Time copy_out(const Transfer& transfer, Bytes bytes) const;
  [[nodiscard]] Time copy_in(const Transfer& transfer, Bytes bytes) const;
  void add_datagrams(MessageCosts& costs, const Transfer& transfer) const;
  [[nodiscard]] Bandwidth gathering(const Transfer& transfer) const;

  CostParams params_;
  Bandwidth adapter_bus_;
};

}  // namespace collsim
