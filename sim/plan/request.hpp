// The parts of a request to collsim's library. An error names a field by its command-line flag.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "algorithms/libraries/library.hpp"
#include "models/base/diagnostics.hpp"
#include "sim/point/point.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::plan {

struct LibraryRequest {
  Library::Name name = Library::Name::nccl;
  std::vector<std::string> overrides{};  // of the system's library.* keys, each "key=value"
};

// One of a library's environment variables.
struct Variable {
  std::string name;
  Library::Name library;
  std::vector<std::string> overrides{};  // each "key=value"
  std::string warning{};
};

struct SystemRequest {
  std::string name{};                    // of a preset or a file
  std::vector<std::string> overrides{};  // each "key=value"
  std::optional<LibraryRequest> library{};
  std::vector<Variable> environment{};
};

struct Placement {
  enum Kind : std::uint8_t { block, cyclic, random, host_list };
  Kind kind = block;
  std::string path{};  // of a host list
};

// Whatever is unset takes the system's default.
struct JobRequest {
  std::vector<int> nodes{};  // a job for each count
  std::optional<int> ranks_per_node{};
  Placement placement{};
  std::optional<Memory> memory{};
  std::uint64_t seed = 1;
};

struct AlgorithmRequest {
  // "auto", "all", a name with its parameters, or the path of an MSCCL program or a selection
  // table.
  std::string name = "auto";
  std::vector<std::string> plugins{};
  std::vector<Algorithm> own{};  // the caller's own algorithms, which `name` may select
  bool unchecked = false;        // skips the symbolic check of plug-ins and of `own`
};

struct OverlapRequest {
  int in_flight = 1;
  bool computes = false;
  std::optional<ProgressMode> progress{};
  std::optional<int> tests{};
};

// Of a dispatch or a combine. Whatever is unset takes its default.
struct RoutingRequest {
  std::optional<int> tokens{};
  std::optional<int> experts{};
  std::optional<int> top_k{};
  std::optional<int> max_nodes{};
  std::optional<double> skew{};
  std::uint64_t seed = 1;
};

struct CallRequest {
  std::vector<Operation> operations{};  // empty for all that the algorithm serves
  std::vector<Bytes> sizes{};           // may be empty if `counts` is set
  std::optional<std::string> counts{};  // the path of a file of block sizes
  Datatype datatype = Datatype::f32;
  Op op = Op::sum;
  int root = 0;
  bool in_place = false;
  std::optional<Timing> timing{};
  OverlapRequest overlap{};
  std::optional<std::string> rival{};  // a second algorithm, to rank against the first
  RoutingRequest routing{};
};

struct SimOptions {
  std::vector<Transport> transports{};  // empty for the default of the system or its library
  bool is_cold = false;
  Bytes stride_block = 0;  // 0 for contiguous data
  sim::Method method{};
  bool allows_offloads = true;
};

// Every combination of its lists is one point.
struct CollectiveRequest {
  SystemRequest system{};
  JobRequest job{};
  AlgorithmRequest algorithms{};
  CallRequest calls{};
  SimOptions options{};
  int workers = sim::in_process;
  bool must_be_small = false;  // make_plan throws NotSmall unless it should take only milliseconds
};

}  // namespace collsim::plan
