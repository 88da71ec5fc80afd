#include "emu/fabric/messenger.hpp"

#include "models/units/errors.hpp"

namespace collsim::emu {
namespace {

// A letter's subject is whether it is a Control, and the low bits of its context.
constexpr std::uint64_t control_bit = std::uint64_t{1} << (Mailbox::subject_bits - 1);
constexpr std::uint64_t context_mask = control_bit - 1;

Channel as_labelled(const Channel& channel) {
  return {channel.context & context_mask, channel.from, channel.to};
}

void copy_bytes(const Span& to, const std::byte* from) {
  if (to.size > 0) std::memcpy(to.data(), from, to.size);
}

}  // namespace

void require_same_size(const Channel& channel, std::size_t sent, std::size_t received) {
  if (sent == received) return;
  throw RunError("matches a send of {} bytes on rank {} with a receive of {} on rank {}", sent,
                 number(channel.from), received, number(channel.to));
}

Messenger::Messenger(Endpoint& endpoint, Arena& arena, int rank, int ranks, std::size_t eager_limit)
    : endpoint_(endpoint),
      arena_(arena),
      rank_(rank),
      eager_limit_(std::min(eager_limit, endpoint.largest_message())),
      mailbox_(endpoint, arena, rank, ranks, std::max(eager_limit_, sizeof(Control))),
      large_slots_(std::clamp<std::size_t>(endpoint.receive_slots() / 2, 1, 256)) {}

Messenger::Half& Messenger::queue(detail::Matcher<Half>& matcher, const Channel& channel,
                                  const Span& data) {
  Half& half = halves_.take();
  half.channel = as_labelled(channel);
  half.data = data;
  matcher.push(half);
  return half;
}

Messenger::Taken Messenger::take(detail::Matcher<Half>& matcher, const Channel& channel) {
  Half* half = matcher.front(as_labelled(channel));
  if (half != nullptr) matcher.erase(*half);
  return {half, GiveBack{&halves_}};
}

void Messenger::send(const Channel& channel, const Span& data, const Done& done) {
  const int peer = number(channel.to);
  if (peer == rank_) {
    accept_data(channel, data.data(), data.size);
    done();
  } else if (data.size > eager_limit_) {
    send_in_place(channel, data, done);
  } else {
    mailbox_.send(peer, channel.context & context_mask, data, done);
  }
}

void Messenger::receive(const Channel& channel, const Span& data, const Done& done) {
  if (data.size > eager_limit_ && number(channel.from) != rank_) {
    receive_in_place(channel, data, done);
  } else if (const Taken early = take(early_messages_, channel)) {
    require_same_size(channel, early->data.size, data.size);
    copy_bytes(data, early->data.data());
    arena_.give_back(early->data);
    done();
  } else {
    queue(small_receives_, channel, data).done = done;
  }
}

void Messenger::accept_data(const Channel& channel, const std::byte* data, std::size_t size) {
  if (const Taken receive = take(small_receives_, channel)) {
    require_same_size(channel, size, receive->data.size);
    copy_bytes(receive->data, data);
    receive->done();
    return;
  }
  const Span copy = arena_.take(size, Space::host);
  copy_bytes(copy, data);
  queue(early_messages_, channel, copy);
}

void Messenger::send_in_place(const Channel& channel, const Span& data, const Done& done) {
  if (const Taken grant = take(early_grants_, channel)) {
    start_sending(channel, data, done, grant->grant);
  } else {
    queue(large_sends_, channel, data).done = done;
  }
}

void Messenger::receive_in_place(const Channel& channel, const Span& data, const Done& done) {
  const std::uint64_t ticket = next_ticket_++;
  const bool has_slot = large_posted_ < large_slots_ / 2;
  Transfer transfer{number(channel.from), data, done};
  if (has_slot) {
    post_piece(ticket, std::move(transfer));
  } else {
    unposted_[ticket] = std::move(transfer);
  }
  send_control(
      number(channel.from), channel.context,
      {has_slot ? Control::Kind::grant : Control::Kind::grant_without_slot, ticket, data.size});
}

void Messenger::start_sending(const Channel& channel, const Span& data, const Done& done,
                              const Control& grant) {
  require_same_size(channel, data.size, grant.size);
  const int peer = number(channel.to);
  Transfer transfer{peer, data, done};
  if (grant.kind == Control::Kind::grant) {
    send_piece(grant.ticket, std::move(transfer));
  } else {
    awaiting_go_[{peer, grant.ticket}] = std::move(transfer);
    send_control(peer, 0, {Control::Kind::ask, grant.ticket});
  }
}

void Messenger::send_piece(std::uint64_t ticket, Transfer transfer) {
  const Span piece = transfer.rest.part(0, endpoint_.largest_message());
  const int peer = transfer.peer;
  if (piece.size == transfer.rest.size) {
    endpoint_.send(peer, ticket, piece, std::move(transfer.done));
    return;
  }
  // The message is done when this piece and the rest both are, in either order.
  const Done one_of_two = [left = std::make_shared<int>(2), done = std::move(transfer.done)] {
    if (--*left == 0) done();
  };
  awaiting_go_[{peer, ticket}] = {peer, transfer.rest.part(piece.size, transfer.rest.size),
                                  one_of_two};
  endpoint_.send(peer, ticket, piece, one_of_two);
}

void Messenger::post_piece(std::uint64_t ticket, Transfer transfer) {
  const Span piece = transfer.rest.part(0, endpoint_.largest_message());
  transfer.rest = transfer.rest.part(piece.size, transfer.rest.size);
  ++large_posted_;
  endpoint_.receive(ticket, piece, [this, ticket, left = std::move(transfer)] {
    --large_posted_;
    if (left.rest.size > 0) ready_senders_.emplace_back(ticket, left);
    serve_ready_senders();
    if (left.rest.size == 0) left.done();
  });
}

void Messenger::serve_ready_senders() {
  for (; !ready_senders_.empty() && large_posted_ < large_slots_; ready_senders_.pop_front()) {
    const auto& [ticket, transfer] = ready_senders_.front();
    post_piece(ticket, transfer);
    send_control(transfer.peer, 0, {Control::Kind::go, ticket});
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
    ready_senders_.emplace_back(control.ticket,
                                std::move(unposted_.extract(control.ticket).mapped()));
    serve_ready_senders();
  } else if (control.kind == Control::Kind::go) {
    send_piece(control.ticket, std::move(awaiting_go_.extract({peer, control.ticket}).mapped()));
  } else {
    const Channel channel{context, WorldRank{rank_}, WorldRank{peer}};
    if (const Taken send = take(large_sends_, channel)) {
      start_sending(channel, send->data, send->done, control);
    } else {
      queue(early_grants_, channel, {}).grant = control;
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
