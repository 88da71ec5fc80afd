#pragma once

#include <unordered_set>

#include "mpi/core/choices.hpp"
#include "mpi/pmpi/arguments.hpp"
#include "mpi/pmpi/communicators.hpp"

namespace collsim::mpi {

// Runs collsim's algorithms for the program's collective calls. Non-blocking calls advance only
// inside `poll`, `wait_any` and blocking calls.
class CollectiveEngine {
 public:
  CollectiveEngine(Backend& backend, Transfers& transfers);
  void close() { PMPI_Comm_free(&self_); }

  // Blocks if `request` is null. Returns the choice that it made.
  std::shared_ptr<const Choices::Choice> run(const std::shared_ptr<Communicator>& communicator,
                                             Arguments arguments, MPI_Request* request);
  // A rank that blocks in a collective of the MPI library cannot advance its non-blocking calls,
  // for which a peer may be waiting. So all ranks first meet in this barrier, which advances them.
  // An unknown communicator, which is null, gets none: it may have members that run without
  // collsim.
  void barrier(const std::shared_ptr<Communicator>& communicator, MPI_Comm handle);

  [[nodiscard]] bool has_pending_calls() const { return !pending_.empty(); }
  void poll() {
    while (has_pending_calls() && transfers_.test()) backend_.runtime().run();
  }
  // As MPI_Waitany and MPI_Wait.
  int wait_any(std::span<MPI_Request> requests, int* index, MPI_Status* status);
  int wait(MPI_Request* request, MPI_Status* status);
  // As MPI_Type_free, but a pending call may still need the datatype to unpack its result.
  int free_type(MPI_Datatype* type);

 private:
  const Layout& layout_of(Communicator& communicator);
  void post(const std::shared_ptr<CollectiveCall>& call, MPI_Request* request);
  void start(const std::shared_ptr<CollectiveCall>& call);
  Task execute(std::shared_ptr<CollectiveCall> call);
  void complete_request(const CollectiveCall& call);

  Backend& backend_;
  Transfers& transfers_;
  // The program's request for a non-blocking call is a receive on this communicator. The call's end
  // sends it an empty message, so every MPI_Wait and MPI_Test works on it.
  MPI_Comm self_ = MPI_COMM_NULL;
  int next_request_tag_ = 0;
  std::unordered_set<MPI_Request> pending_;
  std::vector<MPI_Datatype> freed_types_;
};

}  // namespace collsim::mpi
