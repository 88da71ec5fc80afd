#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "algorithms/core/runtime.hpp"
#include "mpi/pmpi/staging.hpp"
#include "mpi/pmpi/transfers.hpp"

namespace collsim::mpi {

// A context and a peer.
using Connection = std::pair<std::uint64_t, int>;

// The memory of one collective call, and how it reduces.
struct CallResources {
  std::array<std::byte*, static_cast<std::size_t>(detail::Region::first_scratch)> regions{};
  std::uint64_t bytes = 0;
  MPI_Datatype type = MPI_BYTE;
  MPI_Op op = MPI_BOR;
  // No Datatype is wider than 8 bytes. An element of `type` is this many times as wide as the
  // Datatype that stands for it.
  std::uint64_t width_factor = 1;
  std::vector<Connection>* connections = nullptr;  // collects those that the call opens
  std::map<std::pair<int, detail::RegionId>, std::byte*> attached{};  // addresses in peers
};

// The back end over MPI's point-to-point calls.
//
// A context has 64 bits and an MPI tag may have only 15, so a sender numbers the contexts that it
// uses with each peer, and announces each number once in a control message. Puts, gets and signals
// are control messages too, which the peer serves.
class Backend final : detail::Wire, detail::Executor {
 public:
  Backend(const Layout& layout, Transfers& transfers)
      : transfers_(transfers),
        next_tags_(static_cast<std::size_t>(layout.ranks()), first_announced_tag),
        runtime_(layout, *this, *this) {}

  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }
  // Returns the call_id for the call's fiber. The resources must last until `end_call`.
  std::uint32_t begin_call(CallResources& resources);
  void end_call(std::uint32_t call_id) { calls_[call_id] = nullptr; }
  // For connections that no call will use again.
  void forget(const std::vector<Connection>& connections);

 private:
  using Action = detail::Action;
  enum Tag : std::uint8_t { control_tag, put_tag, get_tag, world_tag, first_announced_tag };
  struct Control {
    enum Kind : std::uint8_t { announce, expose, put, get };
    Kind kind = announce;
    int tag = 0;
    std::uint64_t context = 0;
    std::byte* address = nullptr;  // in the owner's memory
    std::uint64_t bytes = 0;
    Buffer buffer{};
  };
  // An incoming put or signal. Signals count in the order sent, each once its data has landed.
  struct Write {
    Control control;
    bool has_landed = false;
  };
  struct AnnouncedTag {
    int tag = 0;
    bool is_in_use = false;  // a call has collected its connection
  };
  using MatchKey = std::pair<detail::MatchClass, Connection>;

  void send(Action& action) override;
  void receive(Action& action) override;
  void put(Action& action) override;
  void get(Action& action) override;
  void allocate(WorldRank rank, const Buffer& scratch, Where where) override;
  void release(WorldRank rank, const Buffer& scratch) override;
  void copy(Action& action) override;
  void reduce(Action& action) override;

  [[nodiscard]] CallResources& call_of(const Action& action) const {
    return *calls_[action.call_id];
  }
  [[nodiscard]] std::span<std::byte> memory_of(const Action& action, const Buffer& buffer) const;
  [[nodiscard]] std::byte* remote_address(const Action& action, const Buffer& buffer) const;
  Transfers::Done completion_of(Action& action) {
    return [this, &action](const MPI_Status& /*status*/) { runtime_.complete(action); };
  }
  // Unset if the sender must announce the tag.
  static std::optional<int> agreed_tag(std::uint64_t context);
  int tag_for_send(const Action& action);
  void receive_data(Action& action, int tag);
  void reduce_into(const Action& action, const std::byte* other, std::byte* result) const;

  // backend_control.cpp
  void send_control(int peer, const Control& control);
  void listen();
  void serve(int peer, const Control& control);
  void await_control(Action& action);
  void deliver(const MatchKey& key, const Control& control);
  void complete_with(Action& action, const Control& control);
  void release_signals(int peer);

  Transfers& transfers_;
  std::vector<CallResources*> calls_;
  std::unordered_map<detail::RegionId, OwnedBytes> scratch_;
  std::vector<int> next_tags_;  // by peer
  std::map<Connection, int> send_tags_;
  std::map<Connection, AnnouncedTag> receive_tags_;
  std::multimap<MatchKey, Action*> awaiting_control_;
  std::multimap<MatchKey, Control> unexpected_;
  std::map<int, std::list<Write>> writes_;  // by peer
  Control inbox_;
  bool is_listening_ = false;
  detail::Runtime runtime_;
};

}  // namespace collsim::mpi
