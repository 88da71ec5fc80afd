// What a message costs, as plain values. sim/ plays them.
#pragma once

#include "models/fabric/route.hpp"
#include "models/machine/cost_params.hpp"

namespace collsim {

// GPUs of one NVLink domain count as being on one node.
enum class PeerLocality : std::uint8_t { same_rank, same_node, other_node };
enum class Verb : std::uint8_t { send, put, get };
// What carries a message; and what a job asks for, in the order of nic.transport's choices.
enum class QpType : std::uint8_t { rc, xrc, ud, dc };
enum class Transport : std::uint8_t { rc, xrc, ud, dc, hybrid, automatic };

// What starts a message. Under MPI a core does, even for a GPU's buffer. Bare verbs have no
// protocol.
enum class Stack : std::uint8_t { own, mpi, mpi_blocking, verbs };

const Names& transport_names();
Transport default_transport(const System& system);
// Settles `automatic`.
Transport transport_for(const System& system, Transport wanted, int ranks);

struct Transfer {
  Verb verb = Verb::send;
  PeerLocality locality = PeerLocality::other_node;
  bool on_gpu = false;
  QpType qp_type = QpType::rc;
  bool by_adapter = false;    // it follows a schedule, with no host
  std::int8_t protocol = -1;  // on a GPU's channel: Simple, LL or LL128
  bool is_eager = false;      // whatever its size
  Stack stack = Stack::own;
  float uncached = 0;  // the share of the call's buffers that outgrows the cache
  Bytes bytes = 0;
  Bytes block = 0;  // of strided data; 0 for contiguous

  bool operator==(const Transfer&) const = default;

  [[nodiscard]] bool is_by_kernel() const { return on_gpu && stack == Stack::own; }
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

// The stages of one message, in order.
struct MessageCosts {
  Time post{};                // on the initiator's processor
  Time write{};               // on a GPU's channel, instead
  Time fence{};               // which then tells the peer
  Time flush{};               // between nodes, for which its share of the connection stands idle
  Time issue{};               // on its adapter, for each packet that the adapter is handed
  Time control{};             // one way, for each request or notice
  Time answer{};              // on the receiver's processor, before it asks for the data
  Time push{};                // on the sender's processor, while the data flows
  Time latency{};             // of the data's first byte
  Bytes wire_bytes = 0;       // flow over the route; none if processors do the moving
  Bandwidth limit{};          // on that flow
  Time drain{};               // on the receiver's processor, while the data flows
  Time deliver{};             // on the receiver's processor, afterwards
  std::uint32_t packets = 1;  // that the host hands over
  // Data waits for the receive: request, answer, read request, data, then a notice to the sender.
  bool rendezvous = false;
  bool buffered = false;    // the sender is done once it has posted
  bool holds_slot = false;  // the sender is done only once the receiver has taken the data
  bool in_order = false;    // flows after earlier messages of its connection
  bool in_turn = false;     // and after those that go the other way
};

// A message's time on an idle machine, with its receive already posted.
Time idle_time(const MessageCosts& costs, const Route& route);

// Lengthens a flow by time in which it sends nothing. That caps its mean rate, and leaves the links
// free for others.
void add_idle_time(MessageCosts& costs, const Route& route, Time idle);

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
  [[nodiscard]] bool uses_umr(const Transfer& transfer) const {
    return transfer.is_strided() && uses_rdma(transfer) && params_.has_umr();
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
  // At which one thread block writes, flags included.
  [[nodiscard]] Bandwidth channel_rate(int protocol, bool is_remote) const;
  // Of so many of its bytes, by a core, packing them if they are strided.
  [[nodiscard]] Time host_copy(const Transfer& transfer, Bytes bytes) const;

 private:
  // True for GPU data under MPI that is too long for a core to copy.
  [[nodiscard]] bool outgrows_gdrcopy(const Transfer& transfer) const {
    return transfer.on_gpu && !transfer.is_by_kernel() && transfer.bytes > params_.gdrcopy_limit();
  }
  void add_wire(MessageCosts& costs, const Transfer& transfer) const;
  void add_channel(MessageCosts& costs, const Transfer& transfer) const;
  void add_kernel_send(MessageCosts& costs, const Transfer& transfer) const;
  void add_own_copy(MessageCosts& costs, const Transfer& transfer) const;
  [[nodiscard]] Time staging(const Route& route, Bytes bytes) const;

  // host_costs.cpp
  void add_host_protocol(MessageCosts& costs, const Transfer& transfer, const Route& route) const;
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
