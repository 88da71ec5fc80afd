// Parsers for a request's fields, which flags, study files, Python's keywords and collsim::Question
// all write in the same way. On bad text, each function throws an InputError that names the flag.
#pragma once

#include "models/base/errors.hpp"
#include "sim/plan/request.hpp"

namespace collsim::plan {

// `names` are in the order of the enumeration.
template <class Enum>
Enum parse_choice(std::string_view flag, std::string_view text, const Names& names,
                  std::string_view kind) {
  return static_cast<Enum>(reading(flag, [&] { return parse_name(text, names, kind); }));
}

int parse_count(std::string_view flag, std::string_view text, int min, int max);
// The range check of parse_count, for a value that is already a number.
void require_range(std::string_view flag, std::int64_t value, std::int64_t min, std::int64_t max);

// Lists with commas, whose items may be ranges such as 8:1G.
enum class Steps : std::uint8_t { doubling, by_one };
std::vector<int> parse_counts(std::string_view flag, std::string_view text, int max, Steps steps);
std::vector<Bytes> parse_sizes(std::string_view flag, std::string_view text);

Operation parse_operation(std::string_view text);
// Empty for "all".
std::vector<Operation> parse_operations(std::string_view text);
std::vector<Transport> parse_transports(std::string_view text);
Datatype parse_datatype(std::string_view text);
Op parse_op(std::string_view text);
Memory parse_memory(std::string_view text);
Timing parse_timing(std::string_view text);
std::uint64_t parse_seed(std::string_view text);
double parse_skew(std::string_view text);
int parse_in_flight(std::string_view text);
int parse_tests(std::string_view text);
// Unset, one for each core.
int parse_jobs(const std::optional<std::string>& text);
sim::Method parse_method(const std::optional<std::string>& sharing, bool is_exact);
ProgressMode parse_progress(std::string_view text, bool allows_adapter);
Bytes parse_bytes(std::string_view flag, std::string_view text);
Bytes parse_stride(std::string_view text);
FlopRate parse_rate(std::string_view flag, std::string_view text);
Placement parse_placement(std::string_view flag, const std::string& text);
// Such as "nccl:protocol=ll".
LibraryRequest parse_library(std::string_view text);

}  // namespace collsim::plan
