// The interface of a workload that can be replayed, and the results of a replay.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/drivers/replay_backend.hpp"

namespace collsim::replay {

enum class Parallelism : std::uint8_t { tensor, context, expert, data, pipeline };
constexpr std::size_t kinds_of_parallelism = 5;

struct RankTimes {
  Time computation{};
  Time overlapped{};  // computation with communication in flight
  Time exposed{};     // communication with no computation beside it
  Time finish{};
  std::array<Time, kinds_of_parallelism> exposed_by{};  // in a training step; by Parallelism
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

// What a stretch of a rank's time goes to. The calls of Outcome::rows[i] are `first_row` + i.
struct Activity {
  enum Fixed : std::uint8_t { computation, send, receive, pause, overhead, skipped, first_row };
};

// One operation of one rank, for a timeline.
struct Span {
  int rank = 0;
  std::uint32_t activity = 0;
  int peer = 0;  // of a message
  Bytes bytes = 0;
  Time start{};
  Time end{};
};

struct Outcome {
  std::vector<RankTimes> ranks;
  std::vector<Row> rows;
  detail::Traffic traffic{};         // of all workloads on the back end
  std::vector<double> link_bytes{};  // likewise, if the back end counts them
  std::string shortcuts{};
  // These are kept only on request.
  std::vector<Time> critical_path{};  // by Activity
  std::vector<Span> spans{};
  bool lacks_spans = false;  // some were dropped, as there were too many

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
  bool finds_critical_path = false;
  bool keeps_spans = false;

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

// What a report on a training step needs, beside its times.
struct TrainingFigures {
  double tokens = 0;
  double model_flops = 0;
  FlopRate peak{0};  // of one GPU, at the step's precision; 0 if unknown
  double memory_bytes = 0;
  std::optional<Bytes> capacity{};
  // The parallel degrees.
  int tensor = 1;
  int context = 1;
  int data = 1;
  int pipeline = 1;

  [[nodiscard]] double tokens_per_second(Time step) const { return tokens / to_seconds(step); }
  [[nodiscard]] std::optional<double> mfu(Time step) const;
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
    std::optional<TrainingFigures> training{};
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
