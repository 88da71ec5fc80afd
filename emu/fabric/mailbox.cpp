#include "emu/fabric/mailbox.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "algorithms/core/layout.hpp"

namespace collsim::emu {
namespace {

// A label is, from the top: whether the letter is a receipt, its sender, and its subject.
constexpr std::uint64_t subject_mask = (std::uint64_t{1} << Mailbox::subject_bits) - 1;
constexpr std::uint64_t receipt_bit = std::uint64_t{max_ranks_in_job} << Mailbox::subject_bits;
static_assert(receipt_bit == std::uint64_t{1} << (Endpoint::label_bits - 1));

}  // namespace

// The windows of all senders together stay below the thousand that shm can hold.
Mailbox::Mailbox(Endpoint& endpoint, Arena& arena, int rank, int ranks, std::size_t largest_letter)
    : endpoint_(endpoint),
      arena_(arena),
      rank_(rank),
      half_window_(std::clamp(256 / ranks, 1, 64)),
      peers_(static_cast<std::size_t>(ranks)),
      ring_(std::bit_floor(std::clamp<std::size_t>(endpoint.receive_slots() / 4, 1, 8))) {
  for (Slot& slot : ring_) {
    slot.buffer = arena_.take(largest_letter, Space::host);
    endpoint_.receive_letter(slot.buffer, slot.arrival);
  }
}

std::uint64_t Mailbox::label_for(std::uint64_t subject) const {
  return (static_cast<std::uint64_t>(rank_) << subject_bits) | subject;
}

bool Mailbox::try_inject(int peer, std::uint64_t subject, const void* data, std::size_t size) {
  int& unread = peers_[static_cast<std::size_t>(peer)].unread;
  if (unread == 2 * half_window_ ||
      !endpoint_.try_inject_letter(peer, label_for(subject), data, size))
    return false;
  ++unread;
  return true;
}

void Mailbox::send(int peer, std::uint64_t subject, const Span& data, const Done& done) {
  if (try_inject(peer, subject, data.data(), data.size)) {
    done();
    return;
  }
  peers_[static_cast<std::size_t>(peer)].held.push_back({subject, data, done});
  release_held(peer);
}

void Mailbox::send_copy(int peer, std::uint64_t subject, const void* data, std::size_t size) {
  if (try_inject(peer, subject, data, size)) return;
  const Span copy = arena_.take(size, Space::host);
  std::memcpy(copy.data(), data, size);
  send(peer, subject, copy, [this, copy] { arena_.give_back(copy); });
}

// Letters are held only while the window is full, so none can be overtaken.
void Mailbox::release_held(int peer) {
  Peer& state = peers_[static_cast<std::size_t>(peer)];
  for (; !state.held.empty() && state.unread < 2 * half_window_; state.held.pop_front()) {
    Held& letter = state.held.front();
    endpoint_.send_letter(peer, label_for(letter.subject), letter.data, std::move(letter.done));
    ++state.unread;
  }
}

// Reposting and receipts wait until here, which puts them after the reply that a letter may call
// for.
bool Mailbox::poll() {
  for (; reposted_ != head_; ++reposted_) {
    Slot& slot = ring_[reposted_ & (ring_.size() - 1)];
    endpoint_.receive_letter(slot.buffer, slot.arrival);
  }
  for (; !owed_receipts_.empty(); owed_receipts_.pop_back()) {
    endpoint_.send_letter(owed_receipts_.back(), receipt_bit | label_for(0), {}, [] {});
  }
  return endpoint_.poll();
}

// Providers match in order but may complete out of it, so the ring is read in the order posted.
std::optional<Mailbox::Letter> Mailbox::take() {
  for (;;) {
    Slot& slot = ring_[head_ & (ring_.size() - 1)];
    if (!std::exchange(slot.arrival.has_come, false)) return std::nullopt;
    ++head_;
    const std::uint64_t label = slot.arrival.label;
    const auto sender = static_cast<int>((label & (receipt_bit - 1)) >> subject_bits);
    Peer& state = peers_[static_cast<std::size_t>(sender)];
    if ((label & receipt_bit) != 0) {
      state.unread -= half_window_;
      release_held(sender);
      continue;
    }
    if (++state.read == half_window_) {
      state.read = 0;
      owed_receipts_.push_back(sender);
    }
    return Letter{sender, label & subject_mask, slot.buffer.data(), slot.arrival.size};
  }
}

}  // namespace collsim::emu
