// The interface of a workload that can be replayed, and the results of a replay.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/drivers/replay_backend.hpp"

namespace collsim::replay {

struct RankTimes {
  Time computation{};
  Time overlapped{};  // computation with communication in flight
  Time exposed{};     // communication with no computation beside it
  Time finish{};
};

// The calls of one operation and algorithm, in all groups of one name.
struct Row {
  std::string group;
  std::string operation;
  std::string algorithm;
  int group_size = 0;
  std::uint64_t members = 0;  // of all those groups
  std::uint64_t calls = 0;
  Bytes bytes = 0;         // the sizes of those calls
  double seconds = 0;      // in the calls, summed over the members
  bool is_chosen = false;  // by ReplayContext::choose, not by the workload
};

struct Outcome {
  std::vector<RankTimes> ranks;
  std::vector<Row> rows;
  detail::Traffic traffic{};         // of all workloads on the back end
  std::vector<double> link_bytes{};  // likewise, if the back end counts them
  std::string shortcuts{};

  [[nodiscard]] Time finish() const;
  // Adds what another process saw of its own ranks.
  void merge(const Outcome& part);
};

// Where and how a workload is to be played.
struct ReplayContext {
  using Choose =
      std::function<drivers::Selection(const Job&, const detail::MachineSummary&, const Layout&)>;

  drivers::ReplayBackend* backend = nullptr;
  std::vector<WorldRank> members;  // for each rank of the workload, in rising order
  Memory memory = Memory::host;
  bool needs_progress_calls = false;  // no asynchronous progress during computation
  Choose choose{};
  LibraryTraits default_traits{};                  // of the messages that a workload sends itself
  std::atomic<std::uint64_t>* progress = nullptr;  // counts up to the workload's `steps`

  void note_steps(std::uint64_t steps = 1) const {
    if (progress != nullptr)
      progress->store(progress->load(std::memory_order_relaxed) + steps, std::memory_order_relaxed);
  }
};

// The constructor posts the workload's first operations to the back end.
class Replayer {
 public:
  virtual ~Replayer() = default;
  // Call after the back end has run. Throws a RunError that describes any deadlock.
  [[nodiscard]] virtual Outcome outcome() const = 0;
};

class Workload {
 public:
  struct Traits {
    int ranks = 0;
    bool is_mpi = false;       // one thread both computes and communicates
    bool has_streams = false;  // uses a stream other than 0
    std::uint64_t steps = 0;
    int ranks_per_group = 1;  // this many consecutive ranks should share a node
    // Some ranks may be copies of others. Only a CoroutineReplayer can then leave them out.
    bool has_copies = false;
    std::optional<FlopRate> flop_rate{};  // used to turn flops into time, if any
  };

  virtual ~Workload() = default;
  [[nodiscard]] virtual Traits traits() const = 0;
  // The workload and the back end must outlive the replayer.
  [[nodiscard]] virtual std::unique_ptr<Replayer> start(ReplayContext context) const = 0;
};

// Starts all workloads on their common back end, and runs it.
using Part = std::pair<const Workload*, ReplayContext>;
std::vector<Outcome> play(std::vector<Part> parts);

}  // namespace collsim::replay
