#include "algorithms/check/check.hpp"
#include "algorithms/core/operations.hpp"
#include "cli/records.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "sim/workers.hpp"

namespace collsim::cli {
namespace {

// An algorithm with all its declared parameter values, or the one variant that the user named.
struct Subject {
  std::string name;
  std::vector<Variant> variants;
};

std::vector<Subject> subjects_for(const CheckFlags& flags, const Registry& registry) {
  std::vector<const Algorithm*> algorithms;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (flags.operation &&
        operation != parse_choice<Operation>("the operation", *flags.operation, operation_names(),
                                             "one that collsim has")) {
      continue;
    }
    std::ranges::copy(registry.algorithms(operation), std::back_inserter(algorithms));
  }

  const std::size_t colon = flags.algorithm.find(':');
  Names names{"all"};
  for (const Algorithm* algorithm : algorithms) {
    if (std::ranges::count(names, algorithm->name) == 0) names.push_back(algorithm->name);
  }
  const std::string_view wanted = names[reading("--algorithm", [&] {
    return parse_name(flags.algorithm.substr(0, colon), names, "an algorithm to check");
  })];

  std::vector<Subject> subjects;
  for (const Algorithm* algorithm : algorithms) {
    if (wanted != "all" && wanted != algorithm->name) continue;
    if (colon == std::string::npos) {
      subjects.push_back({algorithm->name, variants_of(*algorithm)});
    } else {
      const Variant variant = reading("--algorithm", [&] {
        return parse_variant(registry, algorithm->operation, flags.algorithm);
      });
      subjects.push_back({variant.name(), {variant}});
    }
  }
  return subjects;
}

}  // namespace

int run_check(const CheckFlags& flags) {
  const Format format = parse_format(flags.format);
  const std::vector<int> ranks =
      parse_counts("--ranks", flags.ranks, checking::most_checked_ranks, Steps::by_one);
  Registry registry;
  register_builtin_algorithms(registry);
  const std::vector<Subject> subjects = subjects_for(flags, registry);

  // A worker answers with its number of runs, and on further lines the fault that it found.
  const auto work = [&](std::size_t index, sim::Progress& progress) {
    const CheckResult result =
        checking::check_variants(subjects[index].variants, ranks, [&] { ++progress; });
    return fmt::format("{}\n{}", result.runs, result.report);
  };
  RecordWriter writer(format);
  bool all_passed = true;
  const auto on_result = [&](std::size_t index, const std::string& answer) {
    const Subject& subject = subjects[index];
    const std::string operation(name_of(subject.variants.front().algorithm->operation));
    const std::string report = answer.substr(answer.find('\n') + 1);
    const bool passed = report.empty();
    all_passed = all_passed && passed;
    if (format == Format::table) {
      if (index == 0)
        emit(
            fmt::format("{:<16}{:<22}result at ranks {}\n", "operation", "algorithm", flags.ranks));
      emit(fmt::format("{:<16}{:<21} {}\n", operation, subject.name,
                       passed ? "passed " + counted(std::stoul(answer), "run") : "FAILED"));
    }
    writer.add({{"operation", operation}, {"algorithm", subject.name}, {"passed", passed}});
    if (!passed) tell("error", report);
  };
  ProgressBar bar;
  const auto on_progress = [&](std::uint64_t rank_counts_done) {
    bar.show(static_cast<double>(rank_counts_done) /
             static_cast<double>(subjects.size() * ranks.size()));
  };
  sim::run_in_workers(
      {subjects.size(), parse_jobs(flags.jobs, Bytes{1} << 30), work, on_result, on_progress});
  writer.finish();
  return all_passed ? 0 : 1;
}

}  // namespace collsim::cli
