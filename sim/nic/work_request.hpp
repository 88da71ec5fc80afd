#pragma once

#include "algorithms/core/matcher.hpp"
#include "sim/engine/flow.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {

struct WorkRequest;

// A work request's place in a FIFO queue. A request waits in at most one queue at a time.
struct QueueEntry {
  detail::MatchKey key;  // names the queue
  QueueEntry* next_queued = nullptr;
  WorkRequest* request = nullptr;
};

// The part of a message that a NIC sees.
struct WorkRequest : Flow {
  detail::MatchKey key;  // the data moves from rank `key.from` to rank `key.to`
  MessageCosts costs;

  QueueEntry queue_entry;
  WorldRank relay{-1};          // see SendDescriptor
  std::int16_t shared_qp = -1;  // its queue pair from a pool, such as a DC initiator; -1 if none
  QpType qp_type = QpType::rc;
  bool is_read = false;  // the receiver is fetching the data by RDMA READ

  [[nodiscard]] MessageEnd initiator() const {
    if (relay >= WorldRank{0}) return relay_end(relay, from, to);
    return is_read ? MessageEnd{key.to, to} : MessageEnd{key.from, from};
  }
  [[nodiscard]] MessageEnd responder() const {
    return is_read ? MessageEnd{key.from, from} : MessageEnd{key.to, to};
  }
};

}  // namespace collsim::sim
