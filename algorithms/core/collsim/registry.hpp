// How an algorithm describes itself. Listing, selection and checking all read this.
#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collsim/comm.hpp"
#include "collsim/token_routing.hpp"

namespace collsim {

enum class Operation : std::uint8_t {
  allreduce,
  allgather,
  allgatherv,
  reduce_scatter,
  alltoall,
  alltoallv,
  bcast,
  reduce,
  gather,
  gatherv,
  scatter,
  scatterv,
  scan,
  exscan,
  barrier,
  pingpong,
  bandwidth,
  sendrecv,
  incast,
  bisection,
  dispatch,
  combine,
};

// Indexed by Offload.
using Offloads = std::bitset<8>;

namespace detail {
class Counts;
class NodeMap;
struct MachineSummary;
}  // namespace detail
struct Variant;

// What all ranks are asked to do.
struct Job {
  Operation operation = Operation::allreduce;
  int nodes = 1;
  int ranks_per_node = 1;   // on the fullest node
  std::uint64_t count = 0;  // elements in the largest buffer of one rank, or in its tokens
  Datatype datatype = Datatype::f32;
  Op op = Op::sum;
  int root = 0;
  bool in_place = false;
  Memory memory = Memory::host;
  Offloads offloads{};                             // the machine's offloads
  std::shared_ptr<const detail::Counts> counts{};  // of a v operation; unset, its blocks are equal
  // Set if the ranks are neither in equal blocks on their nodes, nor cyclic.
  std::shared_ptr<const detail::NodeMap> node_map{};
  bool is_cyclic = false;  // the ranks are dealt to the nodes in turn
  // Of a dispatch or a combine, whose count is a multiple of its tokens. Unset, a default serves.
  std::shared_ptr<const TokenRouting> routing{};

  [[nodiscard]] int ranks() const;
  [[nodiscard]] int min_ranks_per_node() const;
  [[nodiscard]] std::uint64_t bytes() const { return count * size_of(datatype); }
};

// Something the user can set, as in `--algorithm hierarchical:segments=4`.
struct Parameter {
  enum class Type : std::uint8_t { integer, size, choice, text, algorithm };

  std::string name{};
  std::string help{};
  Type type = Type::integer;
  // The default, then the other values that `auto` and `check` try. A choice allows only these.
  std::vector<std::string> values{};
  std::int64_t least = 1;
  std::int64_t most = INT32_MAX;
  Operation operation = Operation::allreduce;  // for Type::algorithm
};

// The value of each parameter of one algorithm.
class Settings {
 public:
  struct Value {
    std::string name;
    std::string text;
    std::int64_t number = 0;
    std::shared_ptr<const Variant> variant{};
  };

  Settings() = default;
  explicit Settings(std::vector<Value> values) : values_(std::move(values)) {}
  // An integer, a size in bytes, or the position of a choice.
  [[nodiscard]] std::int64_t number(std::string_view name) const { return find(name).number; }
  [[nodiscard]] const std::string& choice(std::string_view name) const { return find(name).text; }
  [[nodiscard]] int integer(std::string_view name) const { return static_cast<int>(number(name)); }
  [[nodiscard]] std::uint64_t size(std::string_view name) const {
    return static_cast<std::uint64_t>(number(name));
  }
  [[nodiscard]] const Variant& algorithm(std::string_view name) const;
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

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
  const std::uint64_t* input_offsets = nullptr;
  const std::uint64_t* output_offsets = nullptr;
  const TokenRouting* routing = nullptr;  // of a dispatch or a combine

  // Splits a buffer into one block for each rank. The blocks of a v operation differ in size.
  [[nodiscard]] Blocks input_blocks(int ranks) const {
    return input_offsets != nullptr ? Blocks(input, ranks, input_offsets) : input.split(ranks);
  }
  [[nodiscard]] Blocks output_blocks(int ranks) const {
    return output_offsets != nullptr ? Blocks(output, ranks, output_offsets) : output.split(ranks);
  }
  // The same call on other buffers, for handing part of the work to another algorithm.
  [[nodiscard]] Call with_buffers(const Buffer& new_input, const Buffer& new_output) const {
    return {new_input, new_output, op, root, settings, nullptr, nullptr, routing};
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

// The terms of a cost formula, for one group of ranks on one machine.
class CostModel {
 public:
  CostModel(const detail::MachineSummary& machine, const Job& job);

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int rails() const;
  // The rails that are left to a rank alone: all if it has its node to itself, and otherwise 1. Off
  // a torus, a GPU keeps to its nearest adapter.
  [[nodiscard]] int own_rails() const;
  // If the group fills a box of a torus, its dimensions; the ranks of one switch are the first.
  [[nodiscard]] std::vector<int> torus_grid() const;
  // The ranks of the group in one NVLink domain, or else on one node.
  [[nodiscard]] int ranks_in_domain() const;
  // Only for a dispatch or a combine.
  [[nodiscard]] const TokenRouting& routing() const { return *routing_; }
  // The seconds that a rank spends on sending and receiving one empty message.
  [[nodiscard]] double overhead() const;
  // True if a message of this size leaves before its receive is posted.
  [[nodiscard]] bool is_eager(double bytes) const;
  // The job's total messages, if `senders` ranks of each group send one each.
  [[nodiscard]] double messages(double senders) const;
  // One step in which each rank r sends `bytes` to r + distance: alpha + bytes * beta.
  [[nodiscard]] Cost shift(int distance, double bytes) const;
  // As `shift`, but to r xor distance, and only `senders` ranks of the group send.
  [[nodiscard]] Cost exchange(int distance, double bytes, int senders) const;
  // As `exchange`, but at once to `peers` ranks, at multiples of the distance.
  [[nodiscard]] Cost burst(int distance, int peers, double bytes, int senders) const;
  // `giving`: each sender sends `messages` over the distance, `at_once` at a time. `taking`: each
  // receiver receives as many, one after another.
  [[nodiscard]] Cost giving(int distance, double messages, double at_once, double bytes,
                            int senders) const;
  [[nodiscard]] Cost taking(int distance, double messages, double bytes, int senders) const;
  // One step in which one rank sends `bytes` to every other, or receives as much from each.
  [[nodiscard]] Cost fan(double bytes) const;
  // One step in which each rank sends `near` bytes within its NVLink domain and `far` bytes beyond
  // it, in `messages` that are all in flight at once.
  [[nodiscard]] Cost spread(double near, double far, double messages) const;
  // bytes * gamma. A reduction on receipt is cheaper where it overlaps the transfer.
  [[nodiscard]] Cost reduce(double bytes) const;
  [[nodiscard]] Cost reduce_on_receipt(double bytes) const;
  [[nodiscard]] Cost copy(double bytes) const;

  // The groups that Comm's methods of the same names make, all working at once.
  [[nodiscard]] CostModel within_node() const;
  [[nodiscard]] CostModel across_nodes() const;
  // One group across the nodes, while the other ranks are idle.
  [[nodiscard]] CostModel leaders() const;
  // Divides each step's bytes among `channels`, which leave a node by different adapters. Each
  // channel sends its share in `slices` messages.
  [[nodiscard]] CostModel on_channels(int channels, Protocol protocol, double slices = 1) const;

 private:
  [[nodiscard]] Cost step(int distance, double bytes, int senders, bool wraps) const;
  [[nodiscard]] double channel_step(double bytes) const;

  const detail::MachineSummary* machine_;
  const TokenRouting* routing_;
  int nodes_;
  int ranks_per_node_;
  int ranks_;
  int stride_ = 1;
  int channels_ = 0;
  double slices_ = 1;
  Protocol protocol_ = Protocol::simple;
};

struct Algorithm {
  Operation operation = Operation::allreduce;
  std::string name{};
  std::string summary{};
  // The time on the `ideal` system, in the terms of docs/algorithms.md.
  std::string formula{};
  std::string source{};
  std::vector<Parameter> parameters{};
  std::optional<Offload> needs{};
  // Says why the algorithm cannot serve a job, or returns "". Unset, it serves every job.
  std::function<std::string(const Job&, const Settings&)> refusal{};
  // Unset, `auto` never picks the algorithm.
  std::function<Cost(const CostModel&, double bytes, const Settings&)> cost{};
  std::function<Task(Comm, Call)> run{};
  // Sizes round down to a multiple of this many elements.
  std::uint64_t granule = 1;
  // Every rank has messages in flight to many peers, so `auto` uses it only for small groups.
  bool all_at_once = false;

  // Set by Registry::add.
  const std::deque<Algorithm>* siblings = nullptr;
  bool is_builtin = false;
};

// An algorithm with a value for each of its parameters. An algorithm runs another by calling its
// Variant, which must outlive the call.
struct Variant {
  const Algorithm* algorithm = nullptr;
  Settings settings;

  // Parses "key=value,key=value" over the defaults. Throws std::runtime_error on a bad assignment.
  static Variant of(const Algorithm& algorithm, std::string_view assignments = {});

  Task operator()(Comm comm, Call call) const {
    call.settings = &settings;
    return algorithm->run(comm, call);
  }
  [[nodiscard]] Cost cost(const CostModel& model, double bytes) const {
    return algorithm->cost(model, bytes, settings);
  }
  // True if `test` holds for the algorithm, or for any algorithm that its parameters name.
  [[nodiscard]] bool involves(const std::function<bool(const Algorithm&)>& test) const;
  // Why the variant cannot serve the job, or "".
  [[nodiscard]] std::string refusal(const Job& job) const;
  // The name as --algorithm takes it, without parameters that have their default.
  [[nodiscard]] std::string name() const;
  // Such as "allreduce/ring".
  [[nodiscard]] std::string title() const;
};

class Registry {
 public:
  // Throws std::runtime_error if the entry is incomplete, its name is taken, or a parameter names
  // an algorithm that has not been added.
  void add(Algorithm algorithm);
  // In the order added. The pointers last as long as the registry.
  [[nodiscard]] std::vector<const Algorithm*> algorithms(Operation operation) const;
  // Parses "name" or "name:key=value,key=value". Throws std::runtime_error if there is no match.
  [[nodiscard]] Variant find(Operation operation, std::string_view text) const;

 private:
  friend void register_builtin_algorithms(Registry& registry);
  std::unique_ptr<std::deque<Algorithm>> algorithms_ = std::make_unique<std::deque<Algorithm>>();
};

void register_builtin_algorithms(Registry& registry);
const Registry& builtin_algorithms();

struct CheckResult {
  bool passed = true;
  int runs = 0;        // jobs that the algorithm accepted
  std::string report;  // the first fault: its job, ranks, ranges and source line
};

// Runs the algorithm symbolically at each rank count, over sizes, roots, node shapes and
// parameter values, both in place and out of place.
CheckResult check(const Algorithm& algorithm, int fewest_ranks = 1, int max_ranks = 33);

}  // namespace collsim
