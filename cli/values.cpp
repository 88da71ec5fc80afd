#include "cli/values.hpp"

#include <algorithm>

#include "algorithms/core/operations.hpp"
#include "models/base/thousands.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::cli {
namespace {

constexpr std::size_t longest_list = 4096;
constexpr int max_jobs = 512;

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

int parse_count(std::string_view flag, std::string_view text, int least, int most) {
  return static_cast<int>(reading(flag, [&] { return parse_integer(text, least, most); }));
}

int parse_jobs(const Flag& jobs, Bytes memory_per_job) {
  return jobs ? parse_count("--jobs", *jobs, 1, max_jobs)
              : std::min(max_jobs, sim::sensible_jobs(memory_per_job));
}

std::vector<int> parse_counts(std::string_view flag, std::string_view text, int most, Steps steps) {
  const auto parse = [&](std::string_view item) {
    return static_cast<int>(parse_integer(item, 1, most));
  };
  return reading(flag, [&] { return parse_list<int>(text, steps, parse); });
}

std::vector<Bytes> parse_sizes(std::string_view flag, std::string_view text) {
  const auto parse = [](std::string_view item) { return parse_size(item, BareNumber::is_bytes); };
  return reading(flag, [&] { return parse_list<Bytes>(text, Steps::doubling, parse); });
}

}  // namespace collsim::cli
