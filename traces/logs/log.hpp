// Benchmark logs, each row turned into the call that collsim would make.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/core/operations.hpp"
#include "algorithms/libraries/nccl_settings.hpp"

namespace collsim::logs {

// Library names in addition to those of --library: an unnamed MPI, and plain verbs.
constexpr std::string_view some_mpi = "mpi";
constexpr std::string_view bare_verbs = "verbs";

struct Measurement {
  int line = 0;
  Job job{};              // without offloads
  bool cyclic = false;    // consecutive ranks are on different nodes
  std::string library{};  // empty for collsim's own algorithms
  std::string algorithm = "auto";
  std::string transport{};                              // empty for the system's
  std::optional<NcclSettings::Buffers> nccl_buffers{};  // likewise
  Timing timing = Timing::slowest;
  int queued_calls = calls_in(Timing::queued);
  int gpus_per_thread = 0;         // 0 if the log does not say
  bool on_first_rank = false;      // only rank 0's clock counts
  int in_flight = 1;               // calls started together, which share the time
  bool is_cold = false;            // the first call, with nothing connected or registered
  std::uint64_t stride_block = 0;  // 0 for contiguous data
  bool may_be_on_gpu = false;      // host memory is only assumed, as the log would look the same
  std::uint64_t bytes = 0;         // of the largest buffer of one rank, before rounding to elements
  double seconds = 0;              // as `sim` would report it

  [[nodiscard]] bool is_collective_of_unnamed_mpi() const {
    return library == some_mpi && !traits_of(job.operation).point_to_point;
  }
};

struct Log {
  std::string name{};  // of the file, safe to print
  std::string_view tool{};
  std::string nccl_version{};  // such as "2.16.5", where the log has it
  // The hardware that the log names, each with its first line.
  std::map<std::string, int> gpu_models{};
  std::map<std::string, int> software_networks{};  // such as "TCP", where no RDMA adapter was used
  std::map<int, int> rails{};                      // of `emu` between nodes, as are the stripes
  std::map<int, int> stripes{};
  std::vector<Measurement> rows{};
  int empty_rows = 0;   // of collectives with no elements, which are left out
  int crash_line = 0;   // where a run says that it died, if one does
  int broken_line = 0;  // of the first row that is cut off or cannot be read
  std::vector<std::string> warnings{};
};

// "osu.txt@nodes=4,ranks=32", taken apart. A file whose own name has an @ is taken whole.
struct Source {
  std::string path;
  std::string hints;
};
Source source_of(const std::string& argument);

// Throws an InputError that names the file, the line and the cause.
Log read_log(const Source& source, std::string_view text);

}  // namespace collsim::logs
