// The common form of all traces: for each rank, a dependency graph of operations.
#pragma once

#include <map>
#include <set>
#include <span>

#include "algorithms/core/counts.hpp"
#include "traces/replay/workload.hpp"

namespace collsim::replay {

using drivers::TraceOp;
using Step = std::uint32_t;  // an operation's index within its rank

constexpr std::uint64_t max_steps = 500'000'000;

struct Group {
  std::string name;
  std::vector<int> members;
};
Group whole_group(std::string name, int ranks);

struct Collective {
  Operation operation = Operation::barrier;
  std::uint32_t group = 0;
  Bytes bytes = 0;  // of the largest buffer, unless it has counts
  int root = 0;
  std::shared_ptr<const detail::Counts> counts{};  // of bytes
  std::optional<RoutingSpec> routing{};  // of a dispatch or combine, whose `bytes` are one token's

  auto operator<=>(const Collective&) const = default;
};

// The start or the end of a step.
class StepEvent {
 public:
  StepEvent() = default;
  static StepEvent start_of(Step step) { return StepEvent(2 * step + 1); }
  static StepEvent end_of(Step step) { return StepEvent(2 * step); }
  [[nodiscard]] Step step() const { return code_ / 2; }
  [[nodiscard]] bool is_start() const { return code_ % 2 == 1; }
  auto operator<=>(const StepEvent&) const = default;

 private:
  explicit StepEvent(std::uint32_t code) : code_(code) {}
  std::uint32_t code_ = 0;
};

// A trace's file, and the unit of its operations' `line`.
struct Origin {
  enum class Unit : std::uint8_t { line, record };
  std::string file;
  Unit unit = Unit::line;

  // "trace.goal:12", or "trace.0.et, record 12".
  [[nodiscard]] std::string cite(std::uint32_t position) const;
};

class RankGraph {
 public:
  struct Dependency {
    Step later = 0;
    StepEvent earlier;
  };

  // Throws an InputError on a cycle.
  RankGraph(int rank, Origin origin, std::vector<TraceOp> steps, std::vector<Dependency> order);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] const std::vector<TraceOp>& steps() const { return steps_; }
  [[nodiscard]] bool has_streams() const { return has_streams_; }
  // The steps that depend on `step`, in file order. `is_start` is true if they wait only for its
  // start.
  [[nodiscard]] std::span<const StepEvent> dependents(Step step) const {
    return std::span(dependents_).subspan(firsts_[step], firsts_[step + 1] - firsts_[step]);
  }
  // The number of events that each step waits for.
  [[nodiscard]] std::vector<std::uint32_t> wait_counts() const;
  // A topological order, with ties in file order.
  [[nodiscard]] std::vector<Step> in_order() const;

 private:
  [[noreturn]] void throw_cycle(int rank, const std::vector<Step>& ordered) const;

  Origin origin_;
  std::vector<TraceOp> steps_;
  std::vector<std::uint32_t> firsts_;
  std::vector<StepEvent> dependents_;
  bool has_streams_ = false;
};

class Graph final : public Workload {
 public:
  std::vector<std::shared_ptr<const RankGraph>> ranks;
  std::vector<Group> groups;
  std::vector<Collective> collectives;
  std::optional<FlopRate> flop_rate{};  // as in Traits
  bool is_mpi = false;
  bool buffers_sends = false;  // all sends are eager, whatever their size

  // The index in `collectives`, where equal collectives share one entry.
  std::uint64_t number_of(const Collective& collective);
  // Throws an InputError unless all members of each group make the same calls in the same order.
  void require_agreement() const;
  // The (receiver, sender, tag) of messages that wildcard receives must not match, because exact
  // receives need all of them. Converted MPI traces rely on this for their collectives.
  using Address = std::tuple<int, int, std::uint64_t>;
  [[nodiscard]] std::set<Address> reserved_messages() const;
  // Such as "send of 8 B to rank 1 with tag 0".
  [[nodiscard]] std::string describe(const TraceOp& op) const;

  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] std::unique_ptr<Replayer> start(ReplayContext context) const override;

 private:
  std::map<Collective, std::uint64_t> numbers_;
};

// A compute operation that lasts as long as `flops` take at `rate`.
TraceOp computation(double flops, FlopRate rate, std::uint32_t line = 0);

}  // namespace collsim::replay
