// How an algorithm describes itself. Listing, selection and checking all read this.
#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collsim/comm.hpp"

namespace collsim {

enum class Operation : std::uint8_t {
  allreduce,
  allgather,
  reduce_scatter,
  alltoall,
  bcast,
  reduce,
  barrier,
  pingpong,
  bandwidth,
  sendrecv,
  scatter,
  incast,
  bisection,
};

// By Offload.
using Offloads = std::bitset<8>;

// What all ranks are asked to do.
struct Job {
  Operation operation = Operation::allreduce;
  int nodes = 1;
  int ranks_per_node = 1;
  std::uint64_t count = 0;  // elements in the largest buffer of one rank
  Datatype datatype = Datatype::f32;
  Op op = Op::sum;
  int root = 0;
  bool in_place = false;
  Memory memory = Memory::host;
  Offloads offloads{};  // that the machine has

  [[nodiscard]] int ranks() const { return nodes * ranks_per_node; }
  [[nodiscard]] std::uint64_t bytes() const { return count * size_of(datatype); }
};

// Something the user can set, as in `--algorithm hierarchical:segments=4`.
struct Parameter {
  enum class Type : std::uint8_t { integer, size, choice };

  std::string name{};
  std::string help{};
  Type type = Type::integer;
  // The default, then the other values that `auto` and `check` try. A choice has no others.
  std::vector<std::string> values{};
  std::int64_t least = 1;
  std::int64_t most = INT32_MAX;
};

// The value of each parameter of one algorithm.
class Settings {
 public:
  struct Value {
    std::string name;
    std::string text;
    std::int64_t number = 0;
  };

  Settings() = default;
  explicit Settings(std::vector<Value> values) : values_(std::move(values)) {}
  // An integer, or a size in bytes.
  [[nodiscard]] std::int64_t number(std::string_view name) const { return find(name).number; }
  [[nodiscard]] const std::string& choice(std::string_view name) const { return find(name).text; }

 private:
  [[nodiscard]] const Value& find(std::string_view name) const;
  std::vector<Value> values_;
};

// One rank's arguments; docs/algorithms.md says what each operation's buffers hold.
struct Call {
  Buffer input{};  // read-only, unless in place
  Buffer output{};
  Op op = Op::sum;
  int root = 0;
  const Settings* settings = nullptr;

  // The same call on other buffers, for handing part of the work to another algorithm.
  [[nodiscard]] Call with_buffers(const Buffer& new_input, const Buffer& new_output) const {
    Call part = *this;
    part.input = new_input;
    part.output = new_output;
    return part;
  }
};

// An estimate, for choosing an algorithm without running it. Steps in sequence add up.
struct Cost {
  double seconds = 0;
  double messages = 0;  // over the whole job

  Cost& operator+=(Cost other) { return *this = *this + other; }
  friend Cost operator+(Cost a, Cost b) { return {a.seconds + b.seconds, a.messages + b.messages}; }
  friend Cost operator*(double steps, Cost a) { return {steps * a.seconds, steps * a.messages}; }
};

namespace detail {
struct MachineSummary;
}

// The terms of a cost formula, for one group of ranks on one machine.
class CostModel {
 public:
  CostModel(const detail::MachineSummary& machine, const Job& job);

  [[nodiscard]] int ranks() const { return ranks_; }
  // One step in which each rank r sends `bytes` to r + distance: alpha + bytes * beta.
  [[nodiscard]] Cost shift(int distance, double bytes) const;
  // The same to r xor distance, by only `senders` ranks of the group.
  [[nodiscard]] Cost exchange(int distance, double bytes, int senders) const;
  // The same to the `peers` ranks that differ from r in the digit of that distance, all at once.
  [[nodiscard]] Cost burst(int distance, int peers, double bytes, int senders) const;
  // One step in which one rank sends `bytes` to every other, or receives as much from each.
  [[nodiscard]] Cost fan(double bytes) const;
  // bytes * gamma. A reduction on receipt is cheaper where it overlaps the transfer.
  [[nodiscard]] Cost reduce(double bytes) const;
  [[nodiscard]] Cost reduce_on_receipt(double bytes) const;

  // The groups that Comm's methods of the same names make, all working at once.
  [[nodiscard]] CostModel within_node() const;
  [[nodiscard]] CostModel across_nodes() const;

 private:
  [[nodiscard]] Cost step(int distance, double bytes, int senders, bool wraps) const;

  const detail::MachineSummary* machine_;
  int nodes_;
  int ranks_per_node_;
  int ranks_;
  int stride_ = 1;
};

struct Algorithm {
  Operation operation = Operation::allreduce;
  std::string name{};
  std::string summary{};
  std::vector<Parameter> parameters{};
  std::optional<Offload> needs{};
  // Says why the algorithm cannot serve a job, or returns "". Unset, it serves every job.
  std::function<std::string(const Job&, const Settings&)> refusal{};
  // Unset, `auto` never picks the algorithm.
  std::function<Cost(const CostModel&, double bytes, const Settings&)> cost{};
  std::function<Task(Comm, Call)> run{};
};

// An algorithm with a value for each of its parameters. One algorithm runs another through this,
// and keeps it alive until that has ended.
struct Variant {
  const Algorithm* algorithm = nullptr;
  Settings settings;

  // With "key=value,key=value", or else the defaults. Throws std::runtime_error on a bad one.
  static Variant of(const Algorithm& algorithm, std::string_view assignments = {});

  Task operator()(Comm comm, Call call) const {
    call.settings = &settings;
    return algorithm->run(comm, call);
  }
  [[nodiscard]] Cost cost(const CostModel& model, double bytes) const {
    return algorithm->cost(model, bytes, settings);
  }
  // Why it cannot serve the job, or "".
  [[nodiscard]] std::string refusal(const Job& job) const;
  // As --algorithm takes it, without the parameters that have their default.
  [[nodiscard]] std::string name() const;
  // Such as "allreduce/ring".
  [[nodiscard]] std::string title() const;
};

class Registry {
 public:
  // Throws std::runtime_error if the entry is incomplete or its name is taken.
  void add(Algorithm algorithm);
  // In the order added. The pointers last as long as the registry.
  [[nodiscard]] std::vector<const Algorithm*> algorithms(Operation operation) const;
  // Reads "name" or "name:key=value,key=value". Throws std::runtime_error if there is no such
  // thing.
  [[nodiscard]] Variant find(Operation operation, std::string_view text) const;

 private:
  std::deque<Algorithm> algorithms_;
};

void register_builtin_algorithms(Registry& registry);

struct CheckResult {
  bool passed = true;
  int runs = 0;        // jobs that the algorithm accepted
  std::string report;  // the first fault: its job, ranks, ranges and source line
};

// Runs the algorithm symbolically at each rank count, over sizes, roots, node shapes and
// parameter values, both in place and out of place.
CheckResult check(const Algorithm& algorithm, int fewest_ranks = 1, int most_ranks = 33);

}  // namespace collsim
