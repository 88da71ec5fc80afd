// What every trace is read into: for each rank, errands and the order that they must keep.
#pragma once

#include <map>
#include <set>
#include <span>

#include "algorithms/core/counts.hpp"
#include "traces/replay/workload.hpp"

namespace collsim::replay {

using drivers::TraceOp;
using Step = std::uint32_t;  // an errand's number within its rank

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

  auto operator<=>(const Collective&) const = default;
};

// A step, and whether its start or its end is meant.
class Moment {
 public:
  Moment() = default;
  static Moment start_of(Step step) { return Moment(2 * step + 1); }
  static Moment end_of(Step step) { return Moment(2 * step); }
  [[nodiscard]] Step step() const { return code_ / 2; }
  [[nodiscard]] bool is_start() const { return code_ % 2 == 1; }
  auto operator<=>(const Moment&) const = default;

 private:
  explicit Moment(std::uint32_t code) : code_(code) {}
  std::uint32_t code_ = 0;
};

// A file, and what its errands' `line` counts.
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
    Moment earlier;
  };

  // Throws an InputError on a cycle.
  RankGraph(int rank, Origin origin, std::vector<TraceOp> steps, std::vector<Dependency> order);

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] const std::vector<TraceOp>& steps() const { return steps_; }
  [[nodiscard]] bool has_streams() const { return has_streams_; }
  // The steps that wait for that one, in file order. `is_start` is of what they wait for.
  [[nodiscard]] std::span<const Moment> followers(Step step) const {
    return std::span(followers_).subspan(firsts_[step], firsts_[step + 1] - firsts_[step]);
  }
  // How many moments each step waits for.
  [[nodiscard]] std::vector<std::uint32_t> needs() const;
  // Each step after all that it waits for, and otherwise as early as the file has it.
  [[nodiscard]] std::vector<Step> in_order() const;

 private:
  [[noreturn]] void throw_cycle(int rank, const std::vector<Step>& ordered) const;

  Origin origin_;
  std::vector<TraceOp> steps_;
  std::vector<std::uint32_t> firsts_;
  std::vector<Moment> followers_;
  bool has_streams_ = false;
};

class Graph final : public Workload {
 public:
  std::vector<std::shared_ptr<const RankGraph>> ranks;
  std::vector<Group> groups;
  std::vector<Collective> collectives;
  int ranks_together = 1;               // as in Traits
  std::optional<FlopRate> flop_rate{};  // that turned operations into time, if any did
  bool is_mpi = false;
  bool buffers_sends = false;  // of any size, so that none waits for its receive

  // Its number among the collectives, which is the same for equal ones.
  std::uint64_t number_of(const Collective& collective);
  // Throws an InputError unless all members of each group make the same calls in the same order.
  void require_agreement() const;
  // The receiver, sender and tag of messages that must be kept from wildcards, since the receives
  // that name them need them all. Converted MPI traces rely on this for their collectives.
  using Address = std::tuple<int, int, std::uint64_t>;
  [[nodiscard]] std::set<Address> reserved_messages() const;
  // Such as "send of 8 B to rank 1 with tag 0".
  [[nodiscard]] std::string describe(const TraceOp& op) const;

  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] std::unique_ptr<Replayer> start(ReplayContext context) const override;

 private:
  std::map<Collective, std::uint64_t> numbers_;
};

// The time of so many operations, as an errand.
TraceOp computation(double flops, FlopRate rate, std::uint32_t line = 0);

}  // namespace collsim::replay
