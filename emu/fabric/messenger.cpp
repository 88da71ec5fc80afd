#include "emu/fabric/messenger.hpp"

#include "models/units/errors.hpp"

namespace collsim::emu {
namespace {

// A label is, from the top: whether the letter is a Control, its sender, and part of its context.
constexpr unsigned context_bits = 35;
constexpr std::uint64_t context_mask = (std::uint64_t{1} << context_bits) - 1;
constexpr std::uint64_t control_bit = std::uint64_t{most_ranks_in_job} << context_bits;
static_assert(control_bit == std::uint64_t{1} << (Endpoint::label_bits - 1));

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

Messenger::Messenger(Endpoint& endpoint, Arena& arena, int rank, std::size_t eager_limit)
    : endpoint_(endpoint),
      arena_(arena),
      rank_(rank),
      eager_limit_(std::min(eager_limit, endpoint.largest_message())),
      ring_(std::clamp<std::size_t>(endpoint.receive_slots() / 4, 1, 16)),
      large_slots_(std::clamp<std::size_t>(endpoint.receive_slots() / 2, 1, 256)) {
  for (Slot& slot : ring_) {
    slot.buffer = arena_.take(std::max(eager_limit_, sizeof(Control)), Space::host);
    endpoint_.receive_letter(slot.buffer, slot.arrival);
  }
}

std::uint64_t Messenger::label_for(std::uint64_t context) const {
  return (static_cast<std::uint64_t>(rank_) << context_bits) | (context & context_mask);
}

void Messenger::queue(detail::Matcher<Half>& matcher, Half half) {
  half.channel = as_labelled(half.channel);
  matcher.push(halves_.take() = std::move(half));
}

std::optional<Messenger::Half> Messenger::take(detail::Matcher<Half>& matcher,
                                               const Channel& channel) {
  Half* half = matcher.front(as_labelled(channel));
  if (half == nullptr) return std::nullopt;
  matcher.erase(*half);
  halves_.give_back(*half);
  return std::move(*half);
}

void Messenger::send(const Channel& channel, const Span& data, Done done) {
  const int peer = number(channel.to);
  const std::uint64_t label = label_for(channel.context);
  if (peer == rank_) {
    accept_data(channel, data.data(), data.size);
    done();
  } else if (data.size > eager_limit_) {
    send_in_place(channel, data, std::move(done));
  } else if (endpoint_.try_inject_letter(peer, label, data.data(), data.size)) {
    done();
  } else {
    endpoint_.send_letter(peer, label, data, std::move(done));
  }
}

void Messenger::receive(const Channel& channel, const Span& data, Done done) {
  if (data.size > eager_limit_ && number(channel.from) != rank_) {
    receive_in_place(channel, data, std::move(done));
  } else if (const std::optional<Half> early = take(early_messages_, channel)) {
    require_same_size(channel, early->data.size, data.size);
    copy_bytes(data, early->data.data());
    arena_.give_back(early->data);
    done();
  } else {
    queue(small_receives_, {channel, nullptr, data, std::move(done)});
  }
}

void Messenger::accept_data(const Channel& channel, const std::byte* data, std::size_t size) {
  if (const std::optional<Half> receive = take(small_receives_, channel)) {
    require_same_size(channel, size, receive->data.size);
    copy_bytes(receive->data, data);
    receive->done();
    return;
  }
  const Span copy = arena_.take(size, Space::host);
  copy_bytes(copy, data);
  queue(early_messages_, {channel, nullptr, copy, {}});
}

void Messenger::send_in_place(const Channel& channel, const Span& data, Done done) {
  Half send{channel, nullptr, data, std::move(done)};
  if (const std::optional<Half> grant = take(early_grants_, channel)) {
    start_sending(std::move(send), *grant);
  } else {
    queue(large_sends_, std::move(send));
  }
}

void Messenger::receive_in_place(const Channel& channel, const Span& data, Done done) {
  const std::uint64_t ticket = next_ticket_++;
  const bool has_slot = large_posted_ < large_slots_ / 2;
  Transfer transfer{number(channel.from), data, std::move(done)};
  if (has_slot) {
    post_piece(ticket, std::move(transfer));
  } else {
    unposted_[ticket] = std::move(transfer);
  }
  send_control(
      number(channel.from), channel.context,
      {has_slot ? Control::Kind::grant : Control::Kind::grant_without_slot, ticket, data.size});
}

void Messenger::start_sending(Half send, const Half& grant) {
  require_same_size(send.channel, send.data.size, grant.data.size);
  const int peer = number(send.channel.to);
  Transfer transfer{peer, send.data, std::move(send.done)};
  if (grant.is_posted) {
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
  if (peer == rank_) {
    on_notice(peer, notice);
  } else {
    send_control(peer, 0, {.kind = Control::Kind::notice, .notice = notice});
  }
}

void Messenger::send_control(int peer, std::uint64_t context, const Control& control) {
  const std::uint64_t label = control_bit | label_for(context);
  if (endpoint_.try_inject_letter(peer, label, &control, sizeof control)) return;
  const Span copy = arena_.take(sizeof control, Space::host);
  std::memcpy(copy.data(), &control, sizeof control);
  endpoint_.send_letter(peer, label, copy, [this, copy] { arena_.give_back(copy); });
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
    const Half grant{channel, nullptr,        {.size = control.size},
                     {},      control.ticket, control.kind == Control::Kind::grant};
    if (std::optional<Half> send = take(large_sends_, channel)) {
      start_sending(std::move(*send), grant);
    } else {
      queue(early_grants_, grant);
    }
  }
}

void Messenger::accept(const Slot& slot) {
  const std::uint64_t label = slot.arrival.label;
  const auto peer = static_cast<int>((label & (control_bit - 1)) >> context_bits);
  if ((label & control_bit) == 0) {
    accept_data({label & context_mask, WorldRank{peer}, WorldRank{rank_}}, slot.buffer.data(),
                slot.arrival.size);
    return;
  }
  Control control{};
  std::memcpy(&control, slot.buffer.data(), sizeof control);
  accept_control(peer, label & context_mask, control);
}

// Providers match in order but may complete out of it, so the ring is read in the order posted.
// Reposting waits for the next poll, which puts it after the reply that a message may call for.
bool Messenger::poll() {
  for (; reposted_ != head_; ++reposted_) {
    Slot& slot = ring_[reposted_ % ring_.size()];
    endpoint_.receive_letter(slot.buffer, slot.arrival);
  }
  if (!endpoint_.poll()) return false;
  while (std::exchange(ring_[head_ % ring_.size()].arrival.has_come, false))
    accept(ring_[head_++ % ring_.size()]);
  return true;
}

}  // namespace collsim::emu
