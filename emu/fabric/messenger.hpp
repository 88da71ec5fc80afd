#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <map>

#include "algorithms/core/matcher.hpp"
#include "emu/fabric/mailbox.hpp"

namespace collsim::emu {

using detail::MatchKey;

// Moves messages that match first in, first out on a channel. Both ends give the same size, and a
// Done may be called at once.
class Carrier {
 public:
  virtual ~Carrier() = default;
  virtual void send(const MatchKey& key, const Span& data, const Done& done) = 0;
  virtual void receive(const MatchKey& key, const Span& data, const Done& done) = 0;
};

void require_same_size(const MatchKey& key, std::size_t sent, std::size_t received);

// Messages over libfabric. None is ever left waiting in the provider: a small one goes as a letter
// and is matched here, and a large one is sent only once its receiver has posted a buffer and said
// so.
class Messenger final : public Carrier {
 public:
  // Goes to the peer's `on_notice`, with no receive.
  using Notice = std::array<std::uint64_t, 5>;

  Messenger(Endpoint& endpoint, Arena& arena, int rank, int ranks, std::size_t eager_limit);

  void send(const MatchKey& key, const Span& data, const Done& done) override;
  void receive(const MatchKey& key, const Span& data, const Done& done) override;
  // As for a large message, whatever the size: the processor never touches the data.
  void send_in_place(const MatchKey& key, const Span& data, const Done& done);
  void receive_in_place(const MatchKey& key, const Span& data, const Done& done);

  template <class T>
  void send_value(const MatchKey& key, const T& value) {
    const Span copy = arena_.take(sizeof value, Space::host);
    std::memcpy(copy.data(), &value, sizeof value);
    send(key, copy, [this, copy] { arena_.give_back(copy); });
  }
  template <class T, class Use>
  void receive_value(const MatchKey& key, const Use& use) {
    const Span copy = arena_.take(sizeof(T), Space::host);
    receive(key, copy, [this, copy, use] {
      T value;
      std::memcpy(&value, copy.data(), sizeof value);
      arena_.give_back(copy);
      use(value);
    });
  }

  void notify(int peer, const Notice& notice);
  std::function<void(int peer, const Notice&)> on_notice;

  // True if anything happened.
  bool poll();

 private:
  struct Control {
    // A grant answers a receive. If the receiver had no slot for it, the sender asks once it is
    // ready.
    enum class Kind : std::uint8_t { grant, grant_without_slot, ask, go, notice };
    Kind kind;
    std::uint64_t call_id = 0;
    std::uint64_t size = 0;
    Notice notice{};
  };
  // One end of a message, waiting for the other.
  struct Half {
    MatchKey key;
    Half* next_queued = nullptr;
    Span data;
    Done done;
    Control grant{};
  };
  struct GiveBack {
    detail::Pool<Half>* pool;
    void operator()(Half* half) const { pool->give_back(*half); }
  };
  using Taken = std::unique_ptr<Half, GiveBack>;
  // A large message from its match on. It moves one piece at a time.
  struct Transfer {
    int peer = 0;
    Span rest;
    Done done;
  };

  Half& queue(detail::Matcher<Half>& matcher, const MatchKey& key, const Span& data);
  [[nodiscard]] Taken take(detail::Matcher<Half>& matcher, const MatchKey& key);
  void accept_data(const MatchKey& key, const std::byte* data, std::size_t size);
  void accept_control(int peer, std::uint64_t context, const Control& control);
  void send_control(int peer, std::uint64_t context, const Control& control);
  void start_sending(const MatchKey& key, const Span& data, const Done& done, const Control& grant);
  void send_piece(std::uint64_t call_id, Transfer transfer);
  void post_piece(std::uint64_t call_id, Transfer transfer);
  void serve_ready_senders();

  Endpoint& endpoint_;
  Arena& arena_;
  int rank_;
  std::size_t eager_limit_;
  Mailbox mailbox_;
  detail::Pool<Half> halves_;
  detail::Matcher<Half> small_receives_;
  detail::Matcher<Half> early_messages_;
  detail::Matcher<Half> large_sends_;
  detail::Matcher<Half> early_grants_;
  std::uint64_t next_ticket_ = 0;
  // Half of these are kept for senders that are known to be ready, which always free them again.
  std::size_t large_slots_;
  std::size_t large_posted_ = 0;
  std::map<std::uint64_t, Transfer> unposted_;
  std::deque<std::pair<std::uint64_t, Transfer>> ready_senders_;
  std::map<std::pair<int, std::uint64_t>, Transfer> awaiting_go_;
};

}  // namespace collsim::emu
