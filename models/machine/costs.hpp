// What a message costs, as plain values. sim/ plays them.
#pragma once

#include "models/fabric/route.hpp"
#include "models/system/system.hpp"

namespace collsim {

enum class Reach : std::uint8_t { same_rank, same_node, other_node };
enum class Verb : std::uint8_t { send, put, get };

// The stages of one message, in order.
struct Passage {
  Time post{};           // on the initiator's processor
  Time issue{};          // on its adapter
  Time control{};        // one way, for each request or notice
  Time answer{};         // on the receiver's processor, before it asks for the data
  Time latency{};        // of the data's first byte
  Bytes wire_bytes = 0;  // flow over the route; none if processors do the moving
  Time deliver{};        // on the receiver's processor
  // Data waits for the receive: request, answer, read request, data, then a notice to the sender.
  bool rendezvous = false;
  bool buffered = false;  // the sender is done once it has posted
  bool in_order = false;  // flows after earlier messages of its connection
};

// A message's time on an idle machine, with its receive already posted.
Time idle_time(const Passage& passage, const Route& route);

class Costs {
 public:
  explicit Costs(const System& system);

  [[nodiscard]] Passage passage(Verb verb, Reach reach, bool on_gpu, Bytes bytes,
                                Time route_latency) const;
  // Zero if no message is eager.
  [[nodiscard]] Bytes eager_limit(Reach reach, bool on_gpu) const;

  [[nodiscard]] Time launch(bool on_gpu) const { return on_gpu ? launch_latency_ : Time{}; }
  [[nodiscard]] Time staging() const { return staging_latency_; }
  [[nodiscard]] Bandwidth copying(bool on_gpu) const {
    return on_gpu ? gpu_memory_ * (1.0 / 2) : copy_bandwidth_;
  }
  [[nodiscard]] Bandwidth reducing(bool on_gpu) const {
    return on_gpu ? gpu_memory_ * (1.0 / 3) : reduce_bandwidth_;
  }

 private:
  void add_wire(Passage& passage, Bytes bytes) const;
  void add_host_protocol(Passage& passage, Verb verb, Reach reach, Bytes bytes) const;

  Time nic_latency_;
  Time message_gap_;
  Bytes mtu_;
  Bytes header_;
  Bytes inline_limit_;
  Time fetch_latency_;
  Bytes eager_limit_;
  bool instant_handshake_;
  bool in_order_;
  Time send_overhead_;
  Time recv_overhead_;
  Time rendezvous_overhead_;
  Bandwidth copy_bandwidth_;
  Bandwidth reduce_bandwidth_;
  Time shared_memory_latency_;
  Bytes shared_memory_eager_limit_;
  Time launch_latency_;
  Time gpu_message_overhead_;
  Time sync_latency_;
  Time proxy_latency_;
  Time staging_latency_;
  Bytes gpu_eager_limit_;
  Bandwidth gpu_memory_;
};

}  // namespace collsim
