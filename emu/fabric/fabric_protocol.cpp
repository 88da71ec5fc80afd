#include "emu/fabric/fabric_protocol.hpp"

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

// An eager tag is a flag for Control messages, and the low bits of the context.
constexpr std::uint64_t control_bit = std::uint64_t{1} << (EagerRing::tag_bits - 1);
constexpr std::uint64_t context_mask = control_bit - 1;

MatchKey truncated(const MatchKey& key) { return {key.context & context_mask, key.from, key.to}; }

void copy_bytes(const Span& to, const std::byte* from) {
  if (to.size > 0) std::memcpy(to.data(), from, to.size);
}

}  // namespace

void require_same_size(const MatchKey& key, std::size_t sent, std::size_t received) {
  if (sent == received) return;
  throw RunError("matches a send of {} bytes on rank {} with a receive of {} on rank {}", sent,
                 number(key.from), received, number(key.to));
}

FabricProtocol::FabricProtocol(FabricEndpoint& endpoint, Arena& arena, int rank, int ranks,
                               const EagerLimits& limits)
    : endpoint_(endpoint),
      arena_(arena),
      rank_(rank),
      eager_limit_(std::min(limits.message_size, endpoint.largest_message())),
      eager_ring_(endpoint, arena, rank, ranks,
                  {std::max(eager_limit_, sizeof(Control)), limits.window}),
      rendezvous_slots_(std::clamp<std::size_t>(endpoint.receive_slots() / 2, 1, 256)) {}

FabricProtocol::QueuedOp& FabricProtocol::queue(detail::Matcher<QueuedOp>& matcher,
                                                const MatchKey& key, const Span& data) {
  QueuedOp& op = queued_ops_.take();
  op.key = truncated(key);
  op.data = data;
  matcher.push(op);
  return op;
}

FabricProtocol::Dequeued FabricProtocol::take(detail::Matcher<QueuedOp>& matcher,
                                              const MatchKey& key) {
  QueuedOp* op = matcher.front(truncated(key));
  if (op != nullptr) matcher.erase(*op);
  return {op, GiveBack{&queued_ops_}};
}

void FabricProtocol::send(const MatchKey& key, const Span& data, const Done& done) {
  const int peer = number(key.to);
  if (peer == rank_) {
    handle_eager(key, data.data(), data.size);
    done();
  } else if (data.size > eager_limit_) {
    send_rendezvous(key, data, done);
  } else {
    eager_ring_.send(peer, key.context & context_mask, data, done);
  }
}

void FabricProtocol::receive(const MatchKey& key, const Span& data, const Done& done) {
  if (data.size > eager_limit_ && number(key.from) != rank_) {
    receive_rendezvous(key, data, done);
  } else if (const Dequeued unexpected = take(unexpected_messages_, key)) {
    require_same_size(key, unexpected->data.size, data.size);
    copy_bytes(data, unexpected->data.data());
    arena_.give_back(unexpected->data);
    done();
  } else {
    queue(eager_receives_, key, data).done = done;
  }
}

void FabricProtocol::send_bytes(const MatchKey& key, std::string_view bytes, const Done& done) {
  const Span copy = arena_.take(bytes.size(), Space::host);
  copy_bytes(copy, reinterpret_cast<const std::byte*>(bytes.data()));
  send(key, copy, [this, copy, done] {
    arena_.give_back(copy);
    done();
  });
}

void FabricProtocol::receive_bytes(const MatchKey& key, std::size_t size,
                                   const std::function<void(std::string_view)>& use) {
  const Span copy = arena_.take(size, Space::host);
  receive(key, copy, [this, copy, use] {
    use({reinterpret_cast<const char*>(copy.data()), copy.size});
    arena_.give_back(copy);
  });
}

void FabricProtocol::handle_eager(const MatchKey& key, const std::byte* data, std::size_t size) {
  if (const Dequeued receive = take(eager_receives_, key)) {
    require_same_size(key, size, receive->data.size);
    copy_bytes(receive->data, data);
    receive->done();
    return;
  }
  const Span copy = arena_.take(size, Space::host);
  copy_bytes(copy, data);
  queue(unexpected_messages_, key, copy);
}

void FabricProtocol::send_rendezvous(const MatchKey& key, const Span& data, const Done& done) {
  if (const Dequeued cts = take(unexpected_cts_, key)) {
    start_sending(key, data, done, cts->cts);
  } else {
    queue(rendezvous_sends_, key, data).done = done;
  }
}

void FabricProtocol::receive_rendezvous(const MatchKey& key, const Span& data, const Done& done) {
  const std::uint64_t message_id = next_message_id_++;
  const bool has_slot = rendezvous_posted_ < rendezvous_slots_ / 2;
  Rendezvous rendezvous{number(key.from), data, done};
  if (has_slot) {
    post_piece(message_id, std::move(rendezvous));
  } else {
    unposted_[message_id] = std::move(rendezvous);
  }
  send_control(
      number(key.from), key.context,
      {has_slot ? Control::Kind::cts : Control::Kind::cts_without_slot, message_id, data.size});
}

void FabricProtocol::start_sending(const MatchKey& key, const Span& data, const Done& done,
                                   const Control& cts) {
  require_same_size(key, data.size, cts.size);
  const int peer = number(key.to);
  Rendezvous rendezvous{peer, data, done};
  if (cts.kind == Control::Kind::cts) {
    send_piece(cts.message_id, std::move(rendezvous));
  } else {
    awaiting_piece_cts_[{peer, cts.message_id}] = std::move(rendezvous);
    send_control(peer, 0, {Control::Kind::rts, cts.message_id});
  }
}

void FabricProtocol::send_piece(std::uint64_t message_id, Rendezvous rendezvous) {
  const Span piece = rendezvous.rest.part(0, endpoint_.largest_message());
  const int peer = rendezvous.peer;
  if (piece.size == rendezvous.rest.size) {
    endpoint_.send(peer, message_id, piece, std::move(rendezvous.done));
    return;
  }
  // The message is done when this piece and the rest both are, in either order.
  const Done one_of_two = [left = std::make_shared<int>(2), done = std::move(rendezvous.done)] {
    if (--*left == 0) done();
  };
  awaiting_piece_cts_[{peer, message_id}] = {
      peer, rendezvous.rest.part(piece.size, rendezvous.rest.size), one_of_two};
  endpoint_.send(peer, message_id, piece, one_of_two);
}

void FabricProtocol::post_piece(std::uint64_t message_id, Rendezvous rendezvous) {
  const Span piece = rendezvous.rest.part(0, endpoint_.largest_message());
  rendezvous.rest = rendezvous.rest.part(piece.size, rendezvous.rest.size);
  ++rendezvous_posted_;
  endpoint_.receive(message_id, piece, [this, message_id, left = std::move(rendezvous)] {
    --rendezvous_posted_;
    if (left.rest.size > 0) ready_senders_.emplace_back(message_id, left);
    serve_ready_senders();
    if (left.rest.size == 0) left.done();
  });
}

void FabricProtocol::serve_ready_senders() {
  for (; !ready_senders_.empty() && rendezvous_posted_ < rendezvous_slots_;
       ready_senders_.pop_front()) {
    const auto& [message_id, rendezvous] = ready_senders_.front();
    post_piece(message_id, rendezvous);
    send_control(rendezvous.peer, 0, {Control::Kind::piece_cts, message_id});
  }
}

void FabricProtocol::send_active_message(int peer, const ActiveMessage& active_message) {
  send_control(peer, 0, {.kind = Control::Kind::active_message, .active_message = active_message});
}

void FabricProtocol::send_control(int peer, std::uint64_t context, const Control& control) {
  eager_ring_.send_copy(peer, control_bit | (context & context_mask), &control, sizeof control);
}

void FabricProtocol::handle_control(int peer, std::uint64_t context, const Control& control) {
  if (control.kind == Control::Kind::active_message) {
    on_active_message(peer, control.active_message);
  } else if (control.kind == Control::Kind::rts) {
    ready_senders_.emplace_back(control.message_id,
                                std::move(unposted_.extract(control.message_id).mapped()));
    serve_ready_senders();
  } else if (control.kind == Control::Kind::piece_cts) {
    send_piece(control.message_id,
               std::move(awaiting_piece_cts_.extract({peer, control.message_id}).mapped()));
  } else {
    const MatchKey key{context, WorldRank{rank_}, WorldRank{peer}};
    if (const Dequeued send = take(rendezvous_sends_, key)) {
      start_sending(key, send->data, send->done, control);
    } else {
      queue(unexpected_cts_, key, {}).cts = control;
    }
  }
}

bool FabricProtocol::poll() {
  if (!eager_ring_.poll()) return false;
  while (const std::optional<EagerRing::EagerMessage> message = eager_ring_.take()) {
    if ((message->tag & control_bit) == 0) {
      handle_eager({message->tag, WorldRank{message->sender}, WorldRank{rank_}}, message->data,
                   message->size);
    } else {
      Control control{};
      std::memcpy(&control, message->data, sizeof control);
      handle_control(message->sender, message->tag & context_mask, control);
    }
  }
  return true;
}

}  // namespace collsim::emu
