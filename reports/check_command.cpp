#include "models/base/errors.hpp"
#include "reports/commands.hpp"

namespace collsim::reports {

bool run_check(const plan::CheckRequest& request, const std::optional<std::string>& ranks_text,
               Output& output) {
  bool all_passed = true;
  bool any_checked = false;
  const auto print = [&](const plan::CheckedAlgorithm& result) {
    const bool passed = result.fault.empty();
    const bool is_skipped = result.runs == 0 && passed;
    std::string verdict = passed ? "passed " + counted(result.runs, "run") : "FAILED";
    if (is_skipped) verdict = "skipped: it serves none of these jobs";
    const std::string operation(name_of(result.operation));
    if (output.rows().empty()) {
      const std::string first = std::to_string(result.ranks.front());
      output.write(
          fmt::format("{:<16}{:<22}result at ranks {}\n", "operation", "algorithm",
                      ranks_text.value_or(result.ranks.size() == 1
                                              ? first
                                              : fmt::format("{}:{}", first, result.ranks.back()))));
    }
    output.write(fmt::format("{:<16}{:<21} {}\n", operation, result.name, verdict));
    output.add_row({{"operation", operation},
                    {"algorithm", result.name},
                    {"passed", is_skipped ? Value() : Value(passed)}});
    if (!passed) output.report_fault(result.fault);
    all_passed = all_passed && passed;
    any_checked = any_checked || !is_skipped;
  };
  plan::check(request, print, output.diagnostics());
  output.finish_rows();
  if (!any_checked)
    throw InputError("nothing was checked, as every job was refused.\n  Try other --ranks.");
  return all_passed;
}

}  // namespace collsim::reports
