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

  // A matched probe names the communicator, and its receive does not.
  void note_matched(MPI_Message message, MPI_Comm comm) { matched_[message] = comm; }
  MPI_Comm take_matched(MPI_Message message);

 private:
  struct Operation {
    enum Kind : std::uint8_t { send, receive, collective };
    Kind kind = send;
    Recorder::Message message{};  // a receive's peer is the start of the remote group
    Recorder::Collective call{};
    std::uint64_t number = 0;

    // Moving its data can make a poll slow.
    [[nodiscard]] bool is_large() const { return kind == collective || message.bytes > 16384; }
  };

  // Unset if nothing is sent, or the communicator is unknown.
  std::optional<Operation> describe(Direction direction, const Envelope& envelope) const;
  void start(MPI_Request request, Operation operation);
  void add_active(MPI_Request request, const Operation& operation);
  std::optional<Operation> take_active(MPI_Request request);

  Recorder& recorder_;
  const Communicators& communicators_;
  std::function<void()> on_unrecorded_;
  // Libraries give all sends that complete at once the same handle.
  std::multimap<MPI_Request, Operation> active_;
  int large_operations_ = 0;  // among those
  std::map<MPI_Request, Operation> persistent_;
  std::map<MPI_Message, MPI_Comm> matched_;
};

}  // namespace collsim::mpi
