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
// Queued calls are as many as nccl-tests times by default.
constexpr int calls_in(Timing timing) { return timing == Timing::queued ? 20 : 1; }

// What moves a non-blocking call on while its caller computes.
enum class ProgressMode : std::uint8_t { calls, thread, adapter };

// How a driver makes its calls.
struct Overlap {
  int in_flight = 1;
  bool computes = false;  // between start and wait, for as long as the calls take by themselves
  ProgressMode progress = ProgressMode::calls;
  int tests = 0;  // evenly spaced in the computation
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
  int transfers = 1;  // the time of a call is divided by this
};
const OperationTraits& traits_of(Operation operation);

// The elements that a size comes to: whole ones, and equally many in each rank's block.
std::uint64_t count_for(const Job& job, std::uint64_t bytes);
// The two buffers of one rank. In place, one lies within the other.
Call call_for(const Job& job, int rank, const Settings& settings);
// busbw / algbw, as nccl-tests defines it.
double bus_factor(const Job& job);
// False for a rank whose own clock says nothing, such as the one that answers a ping.
bool is_timed(const Job& job, int rank);
// Such as "2 ranks, 8 x f32, root 1".
std::string describe(const Job& job);

}  // namespace collsim
