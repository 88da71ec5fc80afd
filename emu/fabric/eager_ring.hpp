#pragma once

#include <list>

#include "emu/fabric/fabric_endpoint.hpp"

namespace collsim::emu {

struct EagerLimits {
  std::size_t message_size;
  int window;  // messages from one sender that may be unread; at least 2
};

// Eager messages: they need no posted receive, and arrive in order between any two ranks.
//
// Providers hang or fail beyond a limit of unexpected messages. So messages land in a ring of
// pre-posted buffers, and credits limit each sender to a window.
class EagerRing {
 public:
  struct EagerMessage {
    int sender;
    std::uint64_t tag;
    const std::byte* data;  // valid until the next poll
    std::size_t size;
  };
  static constexpr unsigned tag_bits = 35;

  EagerRing(FabricEndpoint& endpoint, Arena& arena, int rank, int ranks, const EagerLimits& limits);

  void send(int peer, std::uint64_t tag, const Span& data, const Done& done);
  void send_copy(int peer, std::uint64_t tag, const void* data, std::size_t size);

  // True if any operation completed. `take` all arrived messages before polling again.
  bool poll();
  std::optional<EagerMessage> take();

 private:
  struct Slot {
    Span buffer;
    FabricEndpoint::EagerCompletion completion;
  };
  struct Deferred {
    std::uint64_t tag;
    Span data;
    Done done;
  };
  struct Peer {
    int unacknowledged = 0;  // messages sent to the peer
    int consumed = 0;        // messages from the peer since the last credit return
    std::list<Deferred> deferred{};
  };

  [[nodiscard]] std::uint64_t header_for(std::uint64_t tag) const;
  bool try_inject(int peer, std::uint64_t tag, const void* data, std::size_t size);
  void send_deferred(int peer);

  FabricEndpoint& endpoint_;
  Arena& arena_;
  int rank_;
  int half_window_;
  std::vector<Peer> peers_;
  std::vector<Slot> ring_;
  std::size_t head_ = 0;      // slots read so far
  std::size_t reposted_ = 0;  // slots reposted so far
  std::vector<int> owed_credits_;
};

}  // namespace collsim::emu
