#pragma once

#include <memory>

#include "sim/host/processors.hpp"
#include "sim/nic/work_request.hpp"

namespace collsim::sim {

// The network adapters of a job. Each network technology is one class with this interface,
// and the transport calls it only for messages that pass through a NIC.
class Nic {
 public:
  struct Connection {
    QpType qp_type = QpType::rc;
    RouteSpec route_spec{};
    Time ready{};  // in a cold run, when the cores have set the connection up
  };

  virtual ~Nic() = default;

  // The next six functions are the steps of one message, in order.
  virtual Connection connect(const SendDescriptor& send) = 0;
  // Returns the time at which the buffer is registered, or 0 if the core has nothing to do.
  virtual Time register_buffer(WorkRequest& request, WorldRank owner, const Buffer& buffer,
                               bool is_written) = 0;
  // Returns the time at which the initiator has a queue pair for the request. If its pool is
  // exhausted, returns EventQueue::never and schedules the request when one is released.
  virtual Time acquire_qp(WorkRequest& request) = 0;
  // Returns the time at which the first packet leaves the initiator's NIC.
  virtual Time transmit(WorkRequest& request) = 0;
  // The first packet reaches the responder's NIC now. Returns the time at which it is accepted.
  virtual Time receive(WorkRequest& request) = 0;
  // Returns the request's `shared_qp` to its pool. It is not called for a request that holds none.
  virtual void release_qp(WorkRequest& request, Time acknowledged) = 0;

  // A warm run needs the NIC state that an earlier call would have left. `begin_warmup` returns
  // false if no such state can matter. Otherwise the caller passes each action of one untimed call
  // to `warm_up`, and then calls `end_warmup`.
  virtual bool begin_warmup() = 0;
  virtual void warm_up(const detail::Action& action) = 0;
  virtual void end_warmup() = 0;
  // Replaces the warm-up in a replay, which has no single call to repeat. Unless the run is cold,
  // connections cost no set-up, but no queue pair context is cached yet.
  virtual void start_with_empty_caches() = 0;

  // After the warm-up: true if a message's cost can depend on which messages came before it, as
  // with a cache that overflows. No message may then be left out, since even a few random misses
  // can put the ranks out of step, and so make them contend.
  [[nodiscard]] virtual bool depends_on_history() const = 0;
  // A rank with more peers than this has them compete for a pool of queue pairs. It may be
  // `no_limit`.
  [[nodiscard]] virtual int queue_pair_pool() const = 0;

  [[nodiscard]] virtual NicUsage usage() const = 0;
};

// The only place that chooses the network technology.
std::unique_ptr<Nic> make_nic(const RankMap& rank_map, EventQueue& queue, Processors& processors);

}  // namespace collsim::sim
