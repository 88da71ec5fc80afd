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
  // `enter` returns the outer call's function, which `leave` takes back.
  const Function* enter(const Function& function) {
    const std::thread::id own = std::this_thread::get_id();
    const Function* outer = function_.load(std::memory_order_acquire);
    if (outer != nullptr && thread_ != own) throw_two_threads();
    thread_ = own;
    function_.store(&function, std::memory_order_release);
    environment::pause_computation();
    if (recorder_) recorder_->enter(function);
    if (recorder_ && !function.is_recorded()) summary_.count_unrecorded(function.name);
    return outer;
  }
  void leave(const Function* outer) {
    if (recorder_) recorder_->leave();
    function_.store(outer, std::memory_order_release);
    environment::resume_computation();
  }
  [[nodiscard]] const Function& function() const { return *function_; }
  // Marks the current call as one of which a recording holds only the duration.
  void note_unrecorded();

  [[nodiscard]] Communicators& communicators() { return communicators_; }
  [[nodiscard]] CollectiveEngine& engine() { return engine_; }
  [[nodiscard]] CallSummary& summary() { return summary_; }
  // Both are null unless the run is recorded.
  [[nodiscard]] Recorder* recorder() { return recorder_.get(); }
  [[nodiscard]] MessageLog* log() { return log_.get(); }

 private:
  [[noreturn]] static void throw_two_threads();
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
  std::atomic<const Function*> function_ = nullptr;
  std::thread::id thread_;  // that is inside it
};

// Prints the error, and ends all ranks.
[[noreturn]] void fail(const char* function, const std::exception& error);

}  // namespace collsim::mpi
