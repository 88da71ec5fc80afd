#include "emu/fabric/eager_ring.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "algorithms/core/layout.hpp"

namespace collsim::emu {
namespace {

// A header is, from the top bit: a flag for credit returns, the sender's rank, and the tag.
constexpr std::uint64_t tag_mask = (std::uint64_t{1} << EagerRing::tag_bits) - 1;
constexpr std::uint64_t credit_bit = std::uint64_t{max_ranks_in_job} << EagerRing::tag_bits;
static_assert(credit_bit == std::uint64_t{1} << (FabricEndpoint::header_bits - 1));

}  // namespace

EagerRing::EagerRing(FabricEndpoint& endpoint, Arena& arena, int rank, int ranks,
                     const EagerLimits& limits)
    : endpoint_(endpoint),
      arena_(arena),
      rank_(rank),
      half_window_(limits.window / 2),
      peers_(static_cast<std::size_t>(ranks)),
      ring_(std::bit_floor(std::clamp<std::size_t>(endpoint.receive_slots() / 4, 1, 8))) {
  for (Slot& slot : ring_) {
    slot.buffer = arena_.take(limits.message_size, Space::host);
    endpoint_.receive_eager(slot.buffer, slot.completion);
  }
}

std::uint64_t EagerRing::header_for(std::uint64_t tag) const {
  return (static_cast<std::uint64_t>(rank_) << tag_bits) | tag;
}

bool EagerRing::try_inject(int peer, std::uint64_t tag, const void* data, std::size_t size) {
  int& unacknowledged = peers_[static_cast<std::size_t>(peer)].unacknowledged;
  if (unacknowledged == 2 * half_window_ ||
      !endpoint_.try_inject_eager(peer, header_for(tag), data, size))
    return false;
  ++unacknowledged;
  return true;
}

void EagerRing::send(int peer, std::uint64_t tag, const Span& data, const Done& done) {
  if (try_inject(peer, tag, data.data(), data.size)) {
    done();
    return;
  }
  peers_[static_cast<std::size_t>(peer)].deferred.push_back({tag, data, done});
  send_deferred(peer);
}

void EagerRing::send_copy(int peer, std::uint64_t tag, const void* data, std::size_t size) {
  if (try_inject(peer, tag, data, size)) return;
  const Span copy = arena_.take(size, Space::host);
  std::memcpy(copy.data(), data, size);
  send(peer, tag, copy, [this, copy] { arena_.give_back(copy); });
}

// Messages are deferred only while the window is full, so none can be overtaken.
void EagerRing::send_deferred(int peer) {
  Peer& state = peers_[static_cast<std::size_t>(peer)];
  for (; !state.deferred.empty() && state.unacknowledged < 2 * half_window_;
       state.deferred.pop_front()) {
    Deferred& message = state.deferred.front();
    endpoint_.send_eager(peer, header_for(message.tag), message.data, std::move(message.done));
    ++state.unacknowledged;
  }
}

// Buffers are reposted and credits returned only here, so that neither delays a reply.
bool EagerRing::poll() {
  for (; reposted_ != head_; ++reposted_) {
    Slot& slot = ring_[reposted_ & (ring_.size() - 1)];
    endpoint_.receive_eager(slot.buffer, slot.completion);
  }
  for (; !owed_credits_.empty(); owed_credits_.pop_back()) {
    endpoint_.send_eager(owed_credits_.back(), credit_bit | header_for(0), {}, [] {});
  }
  return endpoint_.poll();
}

// Providers match in order but may complete out of it, so the ring is read in the order posted.
std::optional<EagerRing::EagerMessage> EagerRing::take() {
  for (;;) {
    Slot& slot = ring_[head_ & (ring_.size() - 1)];
    if (!std::exchange(slot.completion.is_complete, false)) return std::nullopt;
    ++head_;
    const std::uint64_t header = slot.completion.header;
    const auto sender = static_cast<int>((header & (credit_bit - 1)) >> tag_bits);
    Peer& state = peers_[static_cast<std::size_t>(sender)];
    if ((header & credit_bit) != 0) {
      state.unacknowledged -= half_window_;
      send_deferred(sender);
      continue;
    }
    if (++state.consumed == half_window_) {
      state.consumed = 0;
      owed_credits_.push_back(sender);
    }
    return EagerMessage{sender, header & tag_mask, slot.buffer.data(), slot.completion.size};
  }
}

}  // namespace collsim::emu
