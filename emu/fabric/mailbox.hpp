#pragma once

#include <list>

#include "emu/fabric/endpoint.hpp"

namespace collsim::emu {

// Small messages that need no receive, in order between any two ranks.
//
// Providers hold only so many unexpected messages, and hang or fail beyond that. So letters land in
// a ring of buffers that is always reposted, and a sender may have only a window of them unread.
class Mailbox {
 public:
  struct Letter {
    int sender;
    std::uint64_t subject;
    const std::byte* data;  // until the next poll
    std::size_t size;
  };
  static constexpr unsigned subject_bits = 35;

  Mailbox(Endpoint& endpoint, Arena& arena, int rank, int ranks, std::size_t largest_letter);

  void send(int peer, std::uint64_t subject, const Span& data, const Done& done);
  void send_copy(int peer, std::uint64_t subject, const void* data, std::size_t size);

  // True if anything happened. Take the letters that have come before the next call.
  bool poll();
  std::optional<Letter> take();

 private:
  struct Slot {
    Span buffer;
    Endpoint::Arrival arrival;
  };
  struct Held {
    std::uint64_t subject;
    Span data;
    Done done;
  };
  struct Peer {
    int unread = 0;  // of the letters sent to it
    int read = 0;    // of those from it, since the last receipt
    std::list<Held> held{};
  };

  [[nodiscard]] std::uint64_t label_for(std::uint64_t subject) const;
  bool try_inject(int peer, std::uint64_t subject, const void* data, std::size_t size);
  void release_held(int peer);

  Endpoint& endpoint_;
  Arena& arena_;
  int rank_;
  int half_window_;
  std::vector<Peer> peers_;
  std::vector<Slot> ring_;
  std::size_t head_ = 0;      // counts the slots that have been read
  std::size_t reposted_ = 0;  // and those posted again since
  std::vector<int> owed_receipts_;
};

}  // namespace collsim::emu
