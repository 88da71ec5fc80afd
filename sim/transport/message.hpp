#pragma once

#include "sim/host/thread_blocks.hpp"
#include "sim/nic/work_request.hpp"

namespace collsim::sim {

class MessageProtocol;

// A message's stages, in order. Each protocol passes through some of them.
enum class Stage : std::uint8_t {
  posted,                // the initiator's core or thread block has handed the message over
  qp_ready,              // the initiator has a queue pair for it
  first_packet_arrived,  // the first packet has reached the responder's NIC
  rts_arrived,           // rendezvous: the receiver can see the request to send
  rts_handled,           // rendezvous: the receiver has matched the RTS and registered its buffer
  read_posted,           // rendezvous: the receiver has a queue pair for its RDMA READ
  read_arrived,          // rendezvous and get: the request for the data has reached the source
  first_byte,
  last_byte,
  unexpected,  // the RTS or the data waits for a matching receive
};

// One message. Whichever side posts first creates it.
struct Message final : WorkRequest {
  MessageProtocol* protocol = nullptr;
  Message* next_queued = nullptr;      // among the unmatched messages
  Message* followers = nullptr;        // see ChannelCopies
  detail::Action* outgoing = nullptr;  // the initiator's action, until that completes
  detail::Action* incoming = nullptr;  // the receive, once it is posted
  detail::Action::Kind kind = detail::Action::unused;  // `unused` until the send is posted
  Stage stage = Stage::posted;  // the stage that begins when the message next fires
  bool uses_nic = false;        // it passes through a NIC

  bool is_back_to_back = false;  // the next message of its connection follows with no gap
  ThreadBlocks::BlockId sender_block = ThreadBlocks::no_block;
  Time receive_start{};  // the later of the first byte and the posting of the receive
  // Copied from `outgoing`, which may complete before the message is matched.
  Buffer payload;
  Where where;

  void fire() override;
  [[nodiscard]] Successor successor() const override;
  void prefetch_actions() const override {
    detail::prefetch(outgoing);
    detail::prefetch(incoming, sizeof(detail::Action));
  }
  void prefetch_fibers() const override {
    if (outgoing != nullptr) detail::prefetch(outgoing->waiter);
    if (incoming != nullptr) detail::prefetch(incoming->waiter);
  }
};

}  // namespace collsim::sim
