#pragma once

#include <list>

#include "emu/fabric/fabric_endpoint.hpp"

namespace collsim::emu {

// Small messages that need no receive, in order between any two ranks.
//
// Providers hold only so many unexpected messages, and hang or fail beyond that. So letters land in
// a ring of buffers that is always reposted, and a sender may have only a window of them unread.
class EagerRing {
 public:
  struct EagerMessage {
    int sender;
    std::uint64_t tag;
    const std::byte* data;  // until the next poll
    std::size_t size;
  };
  static constexpr unsigned tag_bits = 35;

  EagerRing(FabricEndpoint& endpoint, Arena& arena, int rank, int ranks,
            std::size_t max_message_size);

  void send(int peer, std::uint64_t tag, const Span& data, const Done& done);
  void send_copy(int peer, std::uint64_t tag, const void* data, std::size_t size);

  // True if anything happened. Take the letters that have come before the next call.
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
    int unacknowledged = 0;  // of the letters sent to it
    int consumed = 0;        // of those from it, since the last receipt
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
  std::size_t head_ = 0;      // counts the slots that have been read
  std::size_t reposted_ = 0;  // and those posted again since
  std::vector<int> owed_credits_;
};

}  // namespace collsim::emu
