#pragma once

#include <otf2/otf2.h>

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "collsim/registry.hpp"
#include "mpi/core/function.hpp"

namespace collsim::mpi {

// Writes one rank's part of an OTF2 archive. Every method throws a RunError if it cannot.
class Recorder {
 public:
  using CommRef = OTF2_CommRef;
  struct Process {
    int rank = 0;
    std::string host;
    std::uint64_t (*nanoseconds)() = nullptr;
    std::function<OTF2_ErrorCode(OTF2_Archive*)> set_collective_callbacks;
    // Rank 0 gets every rank's text; every rank gets the text of rank 0.
    std::function<std::vector<std::string>(const std::string&)> gather;
    std::function<std::string(std::string)> broadcast;
  };
  struct Message {
    CommRef communicator = 0;
    std::uint32_t peer = 0;
    std::uint32_t tag = 0;
    std::uint64_t bytes = 0;
  };
  struct Collective {
    CommRef communicator = 0;
    Operation operation = Operation::barrier;
    int root = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
  };

  // All ranks construct it together, and call `close` together.
  Recorder(std::string folder, Process process);
  void close();

  // `id` is the same on all members, and only one of them gives `members`, as world ranks.
  CommRef define(std::uint64_t id, std::string_view name, std::span<const int> members);

  void enter(const Function& function) {
    constexpr std::uint64_t max_untimed = 15;
    if (function.role == Function::poll && unwritten_poll_ == nullptr && polls_.period != 0 &&
        polls_.untimed < max_untimed && !polls_can_be_slow_) {
      unwritten_poll_ = &function;
      is_timed_ = false;
    } else {
      enter_timed(function);
    }
  }
  void leave() {
    if (is_timed_) {
      leave_timed();
      return;
    }
    unwritten_poll_ = nullptr;
    is_timed_ = true;
    ++polls_.untimed;
  }
  // While no poll can be slow, a loop of polls is timed only now and then: reading the clock takes
  // longer than such a poll.
  void set_polls_can_be_slow(bool can_be_slow) { polls_can_be_slow_ = can_be_slow; }

  // The rest go between `enter` and `leave`. Those that start a request return its number.
  void mark_unrecorded();
  void send(const Message& message);
  void receive(const Message& message);
  std::uint64_t start_send(const Message& message);
  std::uint64_t start_receive();
  void end_send(std::uint64_t request);
  void end_receive(std::uint64_t request, const Message& message);
  void cancel(std::uint64_t request);
  void begin_collective();
  void end_collective(const Collective& collective);
  std::uint64_t start_collective();
  void end_collective(std::uint64_t request, const Collective& collective);
  // After the beginning or start of an alltoallv: the P + 1 offsets of the blocks that it sends.
  void note_blocks(std::span<const std::uint64_t> offsets);

 private:
  struct CommunicatorDefinition {
    std::uint64_t id = 0;
    std::string name;
    std::vector<int> members;
  };
  // Consecutive polls that found nothing, with hardly any time between them.
  struct PollRun {
    const Function* function = nullptr;
    std::uint64_t start = 0;
    std::uint64_t end = 0;      // of the latest timed poll
    std::uint64_t period = 0;   // of the loop; 0 if every poll is to be timed
    std::uint64_t untimed = 0;  // polls since `end`
  };

  void enter_timed(const Function& function);
  void leave_timed();
  void check(OTF2_ErrorCode code) const;
  OTF2_RegionRef region_of(const Function& function);
  void write_enter(const Function& function, std::uint64_t time);
  [[nodiscard]] bool continues_poll_run(std::uint64_t time) const;
  void end_poll_run();
  void write_pending_poll();
  // The time of an event at the start, or at the end, of the current call.
  [[nodiscard]] std::uint64_t at_start() const { return start_; }
  std::uint64_t at_end();
  [[nodiscard]] std::string own_definitions(std::uint64_t events) const;
  void write_mappings(const std::string& global_numbers);

  std::string folder_;
  Process process_;
  OTF2_Archive* archive_;
  OTF2_EvtWriter* events_ = nullptr;
  std::uint64_t first_time_;
  std::uint64_t tight_gap_;
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;  // 0 until the current call's end has been timed
  const Function* unwritten_poll_ = nullptr;
  bool is_timed_ = true;  // the current call
  bool polls_can_be_slow_ = false;
  PollRun polls_;
  std::vector<OTF2_RegionRef> open_regions_;
  std::uint64_t requests_ = 0;
  std::vector<const Function*> functions_;  // by local region number
  std::vector<CommunicatorDefinition> communicators_;
};

}  // namespace collsim::mpi
