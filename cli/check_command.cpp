#include "algorithms/check/check.hpp"
#include "cli/records.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "sim/plan/check.hpp"

namespace collsim::cli {

int run_check(const CheckFlags& flags) {
  const Format format = parse_format(flags.format);
  plan::CheckRequest request{.algorithms = algorithm_request(flags),
                             .workers = parse_jobs(flags.jobs)};
  if (flags.operation) request.operation = plan::parse_operation(*flags.operation);
  if (flags.ranks)
    request.ranks = plan::parse_counts("--ranks", *flags.ranks, checking::max_checked_ranks,
                                       plan::Steps::by_one);

  RecordWriter writer(format);
  bool all_passed = true;
  bool any_checked = false;
  const auto print = [&](const plan::CheckedAlgorithm& result) {
    const bool passed = result.fault.empty();
    const bool is_skipped = result.runs == 0 && passed;
    std::string verdict = passed ? "passed " + counted(result.runs, "run") : "FAILED";
    if (is_skipped) verdict = "skipped: it serves none of these jobs";
    const std::string operation(name_of(result.operation));
    if (format == Format::table && writer.records().empty()) {
      const std::string first = std::to_string(result.ranks.front());
      emit(fmt::format(
          "{:<16}{:<22}result at ranks {}\n", "operation", "algorithm",
          flags.ranks.value_or(result.ranks.size() == 1
                                   ? first
                                   : fmt::format("{}:{}", first, result.ranks.back()))));
    }
    if (format == Format::table)
      emit(fmt::format("{:<16}{:<21} {}\n", operation, result.name, verdict));
    writer.add({{"operation", operation},
                {"algorithm", result.name},
                {"passed", is_skipped ? Value() : Value(passed)}});
    if (!passed) log("error", result.fault);
    all_passed = all_passed && passed;
    any_checked = any_checked || !is_skipped;
  };
  plan::check(request, print, terminal());
  writer.finish();
  if (!any_checked)
    throw InputError("nothing was checked, as every job was refused.\n  Try other --ranks.");
  return all_passed ? 0 : 1;
}

}  // namespace collsim::cli
