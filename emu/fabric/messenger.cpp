#include "emu/fabric/messenger.hpp"

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

// A letter's subject is whether it is a Control, and the low bits of its context.
constexpr std::uint64_t control_bit = std::uint64_t{1} << (Mailbox::subject_bits - 1);
constexpr std::uint64_t context_mask = control_bit - 1;

MatchKey as_labelled(const MatchKey& key) { return {key.context & context_mask, key.from, key.to}; }

void copy_bytes(const Span& to, const std::byte* from) {
  if (to.size > 0) std::memcpy(to.data(), from, to.size);
}

}  // namespace

void require_same_size(const MatchKey& key, std::size_t sent, std::size_t received) {
  if (sent == received) return;
  throw RunError("matches a send of {} bytes on rank {} with a receive of {} on rank {}", sent,
                 number(key.from), received, number(key.to));
}

Messenger::Messenger(Endpoint& endpoint, Arena& arena, int rank, int ranks, std::size_t eager_limit)
    : endpoint_(endpoint),
      arena_(arena),
      rank_(rank),
      eager_limit_(std::min(eager_limit, endpoint.largest_message())),
      mailbox_(endpoint, arena, rank, ranks, std::max(eager_limit_, sizeof(Control))),
      large_slots_(std::clamp<std::size_t>(endpoint.receive_slots() / 2, 1, 256)) {}

Messenger::Half& Messenger::queue(detail::Matcher<Half>& matcher, const MatchKey& key,
                                  const Span& data) {
  Half& half = halves_.take();
  half.key = as_labelled(key);
  half.data = data;
  matcher.push(half);
  return half;
}

Messenger::Taken Messenger::take(detail::Matcher<Half>& matcher, const MatchKey& key) {
  Half* half = matcher.front(as_labelled(key));
  if (half != nullptr) matcher.erase(*half);
  return {half, GiveBack{&halves_}};
}

void Messenger::send(const MatchKey& key, const Span& data, const Done& done) {
  const int peer = number(key.to);
  if (peer == rank_) {
    accept_data(key, data.data(), data.size);
    done();
  } else if (data.size > eager_limit_) {
    send_in_place(key, data, done);
  } else {
    mailbox_.send(peer, key.context & context_mask, data, done);
  }
}

void Messenger::receive(const MatchKey& key, const Span& data, const Done& done) {
  if (data.size > eager_limit_ && number(key.from) != rank_) {
    receive_in_place(key, data, done);
  } else if (const Taken early = take(early_messages_, key)) {
    require_same_size(key, early->data.size, data.size);
    copy_bytes(data, early->data.data());
    arena_.give_back(early->data);
    done();
  } else {
    queue(small_receives_, key, data).done = done;
  }
}

void Messenger::accept_data(const MatchKey& key, const std::byte* data, std::size_t size) {
  if (const Taken receive = take(small_receives_, key)) {
    require_same_size(key, size, receive->data.size);
    copy_bytes(receive->data, data);
    receive->done();
    return;
  }
  const Span copy = arena_.take(size, Space::host);
  copy_bytes(copy, data);
  queue(early_messages_, key, copy);
}

void Messenger::send_in_place(const MatchKey& key, const Span& data, const Done& done) {
  if (const Taken grant = take(early_grants_, key)) {
    start_sending(key, data, done, grant->grant);
  } else {
    queue(large_sends_, key, data).done = done;
  }
}

void Messenger::receive_in_place(const MatchKey& key, const Span& data, const Done& done) {
  const std::uint64_t call_id = next_ticket_++;
  const bool has_slot = large_posted_ < large_slots_ / 2;
  Transfer transfer{number(key.from), data, done};
  if (has_slot) {
    post_piece(call_id, std::move(transfer));
  } else {
    unposted_[call_id] = std::move(transfer);
  }
  send_control(
      number(key.from), key.context,
      {has_slot ? Control::Kind::grant : Control::Kind::grant_without_slot, call_id, data.size});
}

void Messenger::start_sending(const MatchKey& key, const Span& data, const Done& done,
                              const Control& grant) {
  require_same_size(key, data.size, grant.size);
  const int peer = number(key.to);
  Transfer transfer{peer, data, done};
  if (grant.kind == Control::Kind::grant) {
    send_piece(grant.call_id, std::move(transfer));
  } else {
    awaiting_go_[{peer, grant.call_id}] = std::move(transfer);
    send_control(peer, 0, {Control::Kind::ask, grant.call_id});
  }
}

void Messenger::send_piece(std::uint64_t call_id, Transfer transfer) {
  const Span piece = transfer.rest.part(0, endpoint_.largest_message());
  const int peer = transfer.peer;
  if (piece.size == transfer.rest.size) {
    endpoint_.send(peer, call_id, piece, std::move(transfer.done));
    return;
  }
  // The message is done when this piece and the rest both are, in either order.
  const Done one_of_two = [left = std::make_shared<int>(2), done = std::move(transfer.done)] {
    if (--*left == 0) done();
  };
  awaiting_go_[{peer, call_id}] = {peer, transfer.rest.part(piece.size, transfer.rest.size),
                                   one_of_two};
  endpoint_.send(peer, call_id, piece, one_of_two);
}

void Messenger::post_piece(std::uint64_t call_id, Transfer transfer) {
  const Span piece = transfer.rest.part(0, endpoint_.largest_message());
  transfer.rest = transfer.rest.part(piece.size, transfer.rest.size);
  ++large_posted_;
  endpoint_.receive(call_id, piece, [this, call_id, left = std::move(transfer)] {
    --large_posted_;
    if (left.rest.size > 0) ready_senders_.emplace_back(call_id, left);
    serve_ready_senders();
    if (left.rest.size == 0) left.done();
  });
}

void Messenger::serve_ready_senders() {
  for (; !ready_senders_.empty() && large_posted_ < large_slots_; ready_senders_.pop_front()) {
    const auto& [call_id, transfer] = ready_senders_.front();
    post_piece(call_id, transfer);
    send_control(transfer.peer, 0, {Control::Kind::go, call_id});
  }
}

void Messenger::notify(int peer, const Notice& notice) {
  send_control(peer, 0, {.kind = Control::Kind::notice, .notice = notice});
}

void Messenger::send_control(int peer, std::uint64_t context, const Control& control) {
  mailbox_.send_copy(peer, control_bit | (context & context_mask), &control, sizeof control);
}

void Messenger::accept_control(int peer, std::uint64_t context, const Control& control) {
  if (control.kind == Control::Kind::notice) {
    on_notice(peer, control.notice);
  } else if (control.kind == Control::Kind::ask) {
    ready_senders_.emplace_back(control.call_id,
                                std::move(unposted_.extract(control.call_id).mapped()));
    serve_ready_senders();
  } else if (control.kind == Control::Kind::go) {
    send_piece(control.call_id, std::move(awaiting_go_.extract({peer, control.call_id}).mapped()));
  } else {
    const MatchKey key{context, WorldRank{rank_}, WorldRank{peer}};
    if (const Taken send = take(large_sends_, key)) {
      start_sending(key, send->data, send->done, control);
    } else {
      queue(early_grants_, key, {}).grant = control;
    }
  }
}

bool Messenger::poll() {
  if (!mailbox_.poll()) return false;
  while (const std::optional<Mailbox::Letter> letter = mailbox_.take()) {
    if ((letter->subject & control_bit) == 0) {
      accept_data({letter->subject, WorldRank{letter->sender}, WorldRank{rank_}}, letter->data,
                  letter->size);
    } else {
      Control control{};
      std::memcpy(&control, letter->data, sizeof control);
      accept_control(letter->sender, letter->subject & context_mask, control);
    }
  }
  return true;
}

}  // namespace collsim::emu
