#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <map>

#include "algorithms/core/matcher.hpp"
#include "emu/fabric/eager_ring.hpp"

namespace collsim::emu {

using detail::MatchKey;

// Moves messages, which match in order for each MatchKey. Both ends give the same size, and `done`
// may be called before the call returns.
class DataPath {
 public:
  virtual ~DataPath() = default;
  virtual void send(const MatchKey& key, const Span& data, const Done& done) = 0;
  virtual void receive(const MatchKey& key, const Span& data, const Done& done) = 0;
};

void require_same_size(const MatchKey& key, std::size_t sent, std::size_t received);

// The eager and rendezvous protocols over libfabric. No message waits in the provider: eager
// messages are matched here, and a large message is sent only after its receiver's CTS.
class FabricProtocol final : public DataPath {
 public:
  // Delivered to the peer's `on_active_message`, with no matching receive.
  using ActiveMessage = std::array<std::uint64_t, 6>;

  FabricProtocol(FabricEndpoint& endpoint, Arena& arena, int rank, int ranks,
                 const EagerLimits& limits);

  void send(const MatchKey& key, const Span& data, const Done& done) override;
  void receive(const MatchKey& key, const Span& data, const Done& done) override;
  // Rendezvous at any size, so that the CPU never touches the data.
  void send_rendezvous(const MatchKey& key, const Span& data, const Done& done);
  void receive_rendezvous(const MatchKey& key, const Span& data, const Done& done);

  // For bytes outside the arena, which are copied.
  void send_bytes(const MatchKey& key, std::string_view bytes, const Done& done);
  void receive_bytes(const MatchKey& key, std::size_t size,
                     const std::function<void(std::string_view)>& use);

  [[nodiscard]] std::size_t eager_limit() const { return eager_limit_; }

  void send_active_message(int peer, const ActiveMessage& active_message);
  std::function<void(int peer, const ActiveMessage&)> on_active_message;

  // True if any operation completed.
  bool poll();

 private:
  struct Control {
    // A receive sends a CTS. If it had no receive slot, the sender replies with an RTS once ready.
    // A piece_cts says that the buffer for the next piece is posted.
    enum class Kind : std::uint8_t { cts, cts_without_slot, rts, piece_cts, active_message };
    Kind kind;
    std::uint64_t message_id = 0;
    std::uint64_t size = 0;
    ActiveMessage active_message{};
  };
  // A send, a receive, a CTS or an unexpected message that waits for its match.
  struct QueuedOp {
    MatchKey key;
    QueuedOp* next_queued = nullptr;
    Span data;
    Done done;
    Control cts{};
  };
  struct GiveBack {
    detail::Pool<QueuedOp>* pool;
    void operator()(QueuedOp* op) const { pool->give_back(*op); }
  };
  using Dequeued = std::unique_ptr<QueuedOp, GiveBack>;
  // A matched large message. It moves in pieces of the provider's largest message size.
  struct Rendezvous {
    int peer = 0;
    Span rest;
    Done done;
  };

  QueuedOp& queue(detail::Matcher<QueuedOp>& matcher, const MatchKey& key, const Span& data);
  [[nodiscard]] Dequeued take(detail::Matcher<QueuedOp>& matcher, const MatchKey& key);
  void handle_eager(const MatchKey& key, const std::byte* data, std::size_t size);
  void handle_control(int peer, std::uint64_t context, const Control& control);
  void send_control(int peer, std::uint64_t context, const Control& control);
  void start_sending(const MatchKey& key, const Span& data, const Done& done, const Control& cts);
  void send_piece(std::uint64_t message_id, Rendezvous rendezvous);
  void post_piece(std::uint64_t message_id, Rendezvous rendezvous);
  void serve_ready_senders();

  FabricEndpoint& endpoint_;
  Arena& arena_;
  int rank_;
  std::size_t eager_limit_;
  EagerRing eager_ring_;
  detail::Pool<QueuedOp> queued_ops_;
  detail::Matcher<QueuedOp> eager_receives_;
  detail::Matcher<QueuedOp> unexpected_messages_;
  detail::Matcher<QueuedOp> rendezvous_sends_;
  detail::Matcher<QueuedOp> unexpected_cts_;
  std::uint64_t next_message_id_ = 0;
  // Half of the slots are reserved for senders known to be ready, which rules out deadlock.
  std::size_t rendezvous_slots_;
  std::size_t rendezvous_posted_ = 0;
  std::map<std::uint64_t, Rendezvous> unposted_;
  std::deque<std::pair<std::uint64_t, Rendezvous>> ready_senders_;
  std::map<std::pair<int, std::uint64_t>, Rendezvous> awaiting_piece_cts_;
};

}  // namespace collsim::emu
