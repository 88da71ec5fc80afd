#pragma once

#include "mpi/core/call_summary.hpp"
#include "mpi/pmpi/communicators.hpp"

namespace collsim::mpi {

// Records the program's messages, and follows its requests from their start to their completion.
class MessageLog {
 public:
  struct Envelope {
    MPI_Comm comm = MPI_COMM_NULL;
    int peer = 0;
    int tag = 0;
    std::int64_t count = 0;
    MPI_Datatype type = MPI_BYTE;
  };
  enum class Direction : std::uint8_t { send, receive };

  MessageLog(Recorder& recorder, const Communicators& communicators,
             std::function<void()> on_unrecorded)
      : recorder_(recorder),
        communicators_(communicators),
        on_unrecorded_(std::move(on_unrecorded)) {}

  void send(const Envelope& envelope);
  void receive(MPI_Comm comm, const MPI_Status& status);

  void start(MPI_Request request, Direction direction, const Envelope& envelope);
  void start(MPI_Request request, std::uint64_t number, const Recorder::Collective& collective);
  void define_persistent(MPI_Request request, Direction direction, const Envelope& envelope);
  void start_persistent(MPI_Request request);
  // `request` is the handle as it was before its completion.
  void complete(MPI_Request request, const MPI_Status& status);
  void free(MPI_Request request);

  // A request whose completion needs no event, such as that of a receive from MPI_PROC_NULL.
  void start_idle(MPI_Request request) { add_active(request, {Kind::idle}); }

  // A replay has no probes, so a message counts as received once a probe has found it. Unless the
  // probe matches it, the receive that follows is left out.
  void probe(MPI_Comm comm, const MPI_Status& status, bool matches);
  // For MPI_Request_get_status, which leaves the request for a later wait.
  void complete_early(MPI_Request request, const MPI_Status& status);

 private:
  enum class Kind : std::uint8_t { send, receive, collective, idle };
  struct Posted {
    Kind kind = Kind::send;
    Recorder::Message message{};  // a receive's peer is the start of the remote group
    Recorder::Collective call{};
    std::uint64_t number = 0;

    // Moving its data can make a poll slow.
    [[nodiscard]] bool is_large() const {
      return kind == Kind::collective || message.bytes > 16384;
    }
  };

  // Unset if the communicator is unknown.
  [[nodiscard]] std::optional<Posted> describe(Direction direction, const Envelope& envelope) const;
  void start(MPI_Request request, Posted posted);
  void add_active(MPI_Request request, const Posted& posted);
  std::optional<Posted> take_active(MPI_Request request);

  Recorder& recorder_;
  const Communicators& communicators_;
  std::function<void()> on_unrecorded_;
  // Libraries give all sends that complete at once the same handle.
  std::multimap<MPI_Request, Posted> active_;
  int large_operations_ = 0;  // among those
  std::map<MPI_Request, Posted> persistent_;
  std::set<std::array<std::uint32_t, 3>> probed_;  // communicator, peer and tag
};

}  // namespace collsim::mpi
