// What each operation means for buffers, sizes and reported figures.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "collsim/registry.hpp"
#include "models/base/text.hpp"

namespace collsim {

// In the order of their enumerations.
const Names& operation_names();
const Names& datatype_names();
const Names& op_names();
const Names& memory_names();
const Names& timing_names();
const Names& protocol_names();
std::string_view name_of(Operation operation);
std::string_view name_of(Datatype datatype);
std::string_view name_of(Op op);
std::string_view name_of(Memory memory);

constexpr int bandwidth_window = 64;

enum class Timing : std::uint8_t { slowest, mean, queued };
// `queued` times 20 calls back to back, as nccl-tests does by default.
constexpr int calls_in(Timing timing) { return timing == Timing::queued ? 20 : 1; }

// What makes progress on a non-blocking call while its caller computes.
enum class ProgressMode : std::uint8_t { calls, thread, adapter };

// How a driver makes its calls.
struct Overlap {
  int in_flight = 1;
  bool computes = false;  // between start and wait, for as long as the calls take alone
  ProgressMode progress = ProgressMode::calls;
  int tests = 0;  // MPI_Test calls, evenly spaced in the computation
};

// OSU's figures, as means over ranks.
struct OverlapTimes {
  double overall_seconds = 0;
  double compute_seconds = 0;
};

struct OperationTraits {
  std::string_view name;
  bool blocked = false;  // the largest buffer holds one block for each rank
  bool varies = false;   // those blocks may differ in size
  bool rooted = false;
  bool reduces = false;
  bool has_in_place = false;
  bool point_to_point = false;
  bool routed = false;  // tokens travel to their experts, or back
  int transfers = 1;    // the time of a call is divided by this
};
const OperationTraits& traits_of(Operation operation);

// The element count for a size, rounded down so that all ranks' blocks, or all tokens, are equal.
std::uint64_t count_for(const Job& job, std::uint64_t bytes);
// The two buffers of one rank. In place, one lies within the other.
Call call_for(const Job& job, int rank, const Settings& settings);
// busbw / algbw, as nccl-tests defines it.
double bus_factor(const Job& job);
// False for a rank whose time is not reported, such as the responder in a ping-pong.
bool is_timed(const Job& job, int rank);
// Such as "top 8 of 256 experts, skew 0.5".
std::string describe(const RoutingSpec& spec);
// Such as "2 ranks, 8 x f32, root 1".
std::string describe(const Job& job);

// False if the job reduces in a way that the instruction multimem.ld_reduce lacks.
inline bool nvls_can_reduce(const Job& job) {
  using enum Datatype;
  if (!traits_of(job.operation).reduces) return true;
  if (job.op == Op::prod || job.datatype == i8 || job.datatype == u8) return false;
  return job.op == Op::sum || (job.datatype != f32 && job.datatype != f64);
}

}  // namespace collsim
