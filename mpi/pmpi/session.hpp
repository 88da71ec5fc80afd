#pragma once

#include <atomic>
#include <thread>

#include "mpi/pmpi/collective_engine.hpp"
#include "mpi/pmpi/environment.hpp"
#include "mpi/pmpi/message_log.hpp"

namespace collsim::mpi {

// One rank's state, from MPI_Init to MPI_Finalize.
class Session {
 public:
  // All ranks construct it together, and call `close` together.
  Session();
  void close();

  // Around each intercepted call. A callback of the program's may make a call within another.
  void enter(const Function& function);
  void leave();
  [[nodiscard]] const Function& function() const { return *functions_.back(); }
  // Marks the current call as one of which a recording holds only the duration.
  void note_unrecorded();

  [[nodiscard]] Communicators& communicators() { return communicators_; }
  [[nodiscard]] CollectiveEngine& engine() { return engine_; }
  [[nodiscard]] CallSummary& summary() { return summary_; }
  // Both are null unless the run is recorded.
  [[nodiscard]] Recorder* recorder() { return recorder_.get(); }
  [[nodiscard]] MessageLog* log() { return log_.get(); }

 private:
  [[nodiscard]] environment::World join_world() const;
  std::unique_ptr<Recorder> open_recorder();
  [[nodiscard]] std::vector<std::string> gather(const std::string& own) const;
  [[nodiscard]] std::string broadcast(std::string text) const;

  int rank_;
  Transfers transfers_;
  environment::World world_ = join_world();
  CallSummary summary_;
  std::unique_ptr<Recorder> recorder_ = open_recorder();
  Backend backend_{world_.layout, transfers_};
  Communicators communicators_{backend_, recorder_.get()};
  CollectiveEngine engine_{backend_, transfers_};
  std::unique_ptr<MessageLog> log_;
  std::vector<const Function*> functions_;
  std::atomic<std::thread::id> thread_inside_;
};

// Prints the error, and ends all ranks.
[[noreturn]] void fail(const char* function, const std::exception& error);

}  // namespace collsim::mpi
