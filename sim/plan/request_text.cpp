#include "sim/plan/request_text.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "algorithms/core/operations.hpp"
#include "models/base/thousands.hpp"

#include "models/machine/library_params.hpp"

namespace collsim::plan {
namespace {

constexpr std::size_t longest_list = 4096;

template <class Number, class Parse>
std::vector<Number> parse_list(std::string_view text, Steps steps, const Parse& parse) {
  std::vector<Number> numbers;
  const Names items = split(text, ',');
  refuse_thousands_separators(items);
  for (const std::string_view item : items) {
    const Names ends = split(item, ':');
    const Number first = parse(ends.front());
    const Number last = parse(ends.back());
    if (ends.size() > 2 || first > last) {
      throw InputError("has {}, which is not a range.\n  Write it as lowest:highest.",
                       in_quotes(item));
    }
    for (Number at = first; at <= last; at += steps == Steps::doubling && at > 0 ? at : 1) {
      if (numbers.size() == longest_list)
        throw InputError("has more than the limit of {} values.", longest_list);
      numbers.push_back(at);
    }
  }
  return numbers;
}

}  // namespace

Datatype parse_datatype(std::string_view text) {
  return parse_choice<Datatype>("--datatype", text, datatype_names(), "a datatype");
}

int parse_count(std::string_view flag, std::string_view text, int min, int max) {
  return static_cast<int>(reading(flag, [&] { return parse_integer(text, min, max); }));
}

void require_range(std::string_view flag, std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value < min || value > max)
    throw InputError("{} is {}, but must be from {} to {}.", flag, value, min, max);
}

std::vector<int> parse_counts(std::string_view flag, std::string_view text, int max, Steps steps) {
  const auto parse = [&](std::string_view item) {
    return static_cast<int>(parse_integer(item, 1, max));
  };
  return reading(flag, [&] { return parse_list<int>(text, steps, parse); });
}

std::vector<Bytes> parse_sizes(std::string_view flag, std::string_view text) {
  const auto parse = [](std::string_view item) { return parse_size(item, BareNumber::is_bytes); };
  return reading(flag, [&] { return parse_list<Bytes>(text, Steps::doubling, parse); });
}

Operation parse_operation(std::string_view text) {
  return parse_choice<Operation>("the operation", text, operation_names(), "one that collsim has");
}

std::vector<Operation> parse_operations(std::string_view text) {
  std::vector<Operation> operations;
  if (lowercase(text) != "all")
    std::ranges::transform(split(text, ','), std::back_inserter(operations), parse_operation);
  return operations;
}

std::vector<Transport> parse_transports(std::string_view text) {
  std::vector<Transport> transports;
  for (const std::string_view name : split(text, ','))
    transports.push_back(
        parse_choice<Transport>("--transport", name, transport_names(), "a transport"));
  return transports;
}

Op parse_op(std::string_view text) {
  return parse_choice<Op>("--op", text, op_names(), "a reduction");
}

Memory parse_memory(std::string_view text) {
  return parse_choice<Memory>("--memory", text, memory_names(), "a memory");
}

Timing parse_timing(std::string_view text) {
  return parse_choice<Timing>("--timing", text, timing_names(), "a timing");
}

std::uint64_t parse_seed(std::string_view text) {
  return static_cast<std::uint64_t>(
      reading("--seed", [&] { return parse_integer(text, 0, INT64_MAX); }));
}

double parse_skew(std::string_view text) {
  double skew = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), skew);
  if (error != std::errc() || end != text.data() + text.size())
    throw InputError("--skew is {}, which is not a number such as 0.3.", in_quotes(text));
  return skew;
}

int parse_in_flight(std::string_view text) { return parse_count("--in-flight", text, 1, 1024); }

int parse_tests(std::string_view text) { return parse_count("--tests", text, 0, 100'000); }

int parse_jobs(const std::optional<std::string>& text) {
  return text ? parse_count("--jobs", *text, 1, sim::max_jobs) : sim::one_per_core;
}

sim::Method parse_method(const std::optional<std::string>& sharing, bool is_exact) {
  sim::Method method;
  if (sharing)
    method = sim::method_with(parse_choice<sim::Solver>(
        "--sharing", *sharing, {"fast", "simgrid", "batched"}, "a sharing model"));
  if (!is_exact) return method;
  if (method.solver == sim::Solver::batched)
    throw InputError("--exact and --sharing batched exclude each other.");
  return {method.solver, sim::no_shortcuts};
}

ProgressMode parse_progress(std::string_view text, bool allows_adapter) {
  Names names{"calls", "thread"};
  if (allows_adapter) names.emplace_back("adapter");
  return parse_choice<ProgressMode>("--progress", text, names, "a kind of progress");
}

Bytes parse_bytes(std::string_view flag, std::string_view text) {
  return reading(flag, [&] { return parse_size(text, BareNumber::is_bytes); });
}

Bytes parse_stride(std::string_view text) {
  const Bytes block = parse_bytes("--strided", text);
  if (block == 0) throw InputError("--strided is 0, but a block has at least one byte.");
  return block;
}

FlopRate parse_rate(std::string_view flag, std::string_view text) {
  return reading(flag, [&] { return parse_flop_rate(text); });
}

Placement parse_placement(std::string_view flag, const std::string& text) {
  const Names names{"block", "cyclic", "random"};
  std::error_code ignored;
  if (std::ranges::count(names, lowercase(text)) == 0 &&
      (text.find_first_of("./") != std::string::npos || std::filesystem::exists(text, ignored)))
    return {Placement::host_list, text};
  return {parse_choice<Placement::Kind>(flag, text, names, "a placement or a file")};
}

LibraryRequest parse_library(std::string_view text) {
  const std::size_t colon = text.find(':');
  LibraryRequest library{parse_choice<Library::Name>("--library", text.substr(0, colon),
                                                     library_names(), "a library")};
  if (colon == std::string::npos) return library;

  const std::string_view name = library_names().at(static_cast<std::size_t>(library.name));
  const std::string group = fmt::format("library.{}.", name);
  Names settings;
  for (const AnyParam& key : param::of_libraries) {
    if (key_of(key).starts_with(group)) settings.push_back(key_of(key).substr(group.size()));
  }
  for (const std::string_view assignment : split(text.substr(colon + 1), ',')) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos)
      throw InputError("--library has {}; write settings as name=value. {} has {}.",
                       in_quotes(assignment), name, join(settings));
    const std::string key = group + std::string(settings[parse_choice<std::size_t>(
                                        "--library: the setting", assignment.substr(0, equals),
                                        settings, fmt::format("one of {}'s", name))]);
    const std::string value(trim(assignment.substr(equals + 1)));
    System().set(key, {value, "--library"});  // so that a bad value is blamed on this flag
    library.overrides.push_back(fmt::format("{}={}", key, value));
  }
  return library;
}

}  // namespace collsim::plan
