#include "algorithms/check/check.hpp"
#include "algorithms/core/operations.hpp"
#include "cli/algorithm_flags.hpp"
#include "cli/records.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::cli {
namespace {

// An algorithm with all its declared parameter values, or the one variant that the user named.
struct Subject {
  std::string name;
  std::vector<Variant> variants;
};

std::vector<Subject> subjects_for(const CheckFlags& flags, const Catalogue& catalogue) {
  const Registry& registry = catalogue.registry;
  std::vector<const Algorithm*> algorithms;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (flags.operation &&
        operation != parse_choice<Operation>("the operation", *flags.operation, operation_names(),
                                             "one that collsim has")) {
      continue;
    }
    if (flags.operation) catalogue.require_operation(operation);
    std::ranges::copy(registry.algorithms(operation), std::back_inserter(algorithms));
  }

  const std::size_t colon = catalogue.wanted.find(':');
  Names names{"all"};
  for (const Algorithm* algorithm : algorithms) {
    if (std::ranges::count(names, algorithm->name) == 0) names.push_back(algorithm->name);
  }
  const std::string_view wanted = names[reading("--algorithm", [&] {
    return parse_name(catalogue.wanted.substr(0, colon), names, "an algorithm to check");
  })];

  std::vector<Subject> subjects;
  for (const Algorithm* algorithm : algorithms) {
    if (wanted != "all" && wanted != algorithm->name) continue;
    if (colon == std::string::npos) {
      subjects.push_back({algorithm->name, variants_of(*algorithm)});
    } else {
      const Variant variant = reading(
          "--algorithm", [&] { return registry.find(algorithm->operation, catalogue.wanted); });
      subjects.push_back({variant.name(), {variant}});
    }
  }
  return subjects;
}

// Prints an algorithm's result once all its variants have one.
class CheckReport {
 public:
  CheckReport(Format format, std::string_view ranks) : format_(format), writer_(format) {
    if (format == Format::table) {
      emit(fmt::format("{:<16}{:<22}result at ranks {}\n", "operation", "algorithm", ranks));
    }
  }

  void add(const Subject& subject, const Variant& variant, std::size_t runs,
           const std::string& fault) {
    runs_ += runs;
    if (fault_.empty()) fault_ = fault;
    if (&variant != &subject.variants.back()) return;
    const bool is_skipped = runs_ == 0 && fault_.empty();
    std::string verdict = fault_.empty() ? "passed " + counted(runs_, "run") : "FAILED";
    if (is_skipped) verdict = "skipped: it serves none of these jobs";
    any_checked_ = any_checked_ || !is_skipped;
    const std::string operation(name_of(variant.algorithm->operation));
    if (format_ == Format::table) {
      emit(fmt::format("{:<16}{:<21} {}\n", operation, subject.name, verdict));
    }
    writer_.add({{"operation", operation},
                 {"algorithm", subject.name},
                 {"passed", is_skipped ? Value() : Value(fault_.empty())}});
    if (!fault_.empty()) log("error", fault_);
    all_passed_ = all_passed_ && fault_.empty();
    runs_ = 0;
    fault_.clear();
  }

  [[nodiscard]] int finish() const {
    writer_.finish();
    if (!any_checked_)
      throw InputError("nothing was checked, as every job was refused.\n  Try other --ranks.");
    return all_passed_ ? 0 : 1;
  }

 private:
  Format format_;
  RecordWriter writer_;
  std::size_t runs_ = 0;
  std::string fault_;
  bool all_passed_ = true;
  bool any_checked_ = false;
};

}  // namespace

int run_check(const CheckFlags& flags) {
  const Format format = parse_format(flags.format);
  const Catalogue catalogue(flags);
  const std::string range = flags.ranks.value_or(
      catalogue.program != nullptr ? std::to_string(catalogue.program_ranks) : "1:33");
  const std::vector<int> ranks =
      parse_counts("--ranks", range, checking::max_checked_ranks, Steps::by_one);
  const int jobs = parse_jobs(flags.jobs, Bytes{1} << 30);
  const std::vector<Subject> subjects = subjects_for(flags, catalogue);
  std::vector<std::pair<const Subject*, const Variant*>> tasks;
  for (const Subject& subject : subjects) {
    for (const Variant& variant : subject.variants) tasks.emplace_back(&subject, &variant);
  }

  // A worker answers with its number of runs, and on further lines the fault that it found.
  const auto work = [&](std::size_t task, sim::Progress& progress) {
    const auto [subject, variant] = tasks[task];
    // Every combination for all of the catalogue would take many minutes.
    const bool is_one_of_many =
        variant->algorithm->is_builtin && lowercase(catalogue.wanted) == "all";
    const CheckResult result = checking::check_variant(
        *variant, subject->variants.size() == 1 ? ranks : checking::share_of(ranks, *variant),
        is_one_of_many ? checking::Depth::in_turn : checking::Depth::every_combination,
        [&] { ++progress; });
    return fmt::format("{}\n{}", result.runs, result.report);
  };
  CheckReport report(format, range);
  const auto on_result = [&](std::size_t task, const std::string& answer) {
    report.add(*tasks[task].first, *tasks[task].second, std::stoul(answer),
               answer.substr(answer.find('\n') + 1));
  };
  ProgressBar bar;
  const auto on_progress = [&](std::uint64_t rank_counts_done) {
    bar.show(static_cast<double>(rank_counts_done) /
             static_cast<double>(tasks.size() * ranks.size()));
  };
  sim::run_in_workers({tasks.size(), jobs, work, on_result, on_progress, {}, [&](std::size_t task) {
                         return tasks[task].second->title();
                       }});
  return report.finish();
}

}  // namespace collsim::cli
