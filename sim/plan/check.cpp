#include "sim/plan/check.hpp"

#include <numeric>

#include "algorithms/check/check.hpp"
#include "sim/plan/catalogue.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/run/parallel_map.hpp"

namespace collsim::plan {
namespace {

// An algorithm with all its declared parameter values, or the one variant that the user named.
struct Subject {
  std::string name;
  std::vector<Variant> variants;
};

std::vector<Subject> subjects_for(const CheckRequest& request, const Catalogue& catalogue) {
  const Registry& registry = catalogue.registry;
  std::vector<const Algorithm*> algorithms;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (request.operation && operation != *request.operation) continue;
    if (request.operation) catalogue.require_operation(operation);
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

}  // namespace

void check(const CheckRequest& request,
           const std::function<void(const CheckedAlgorithm&)>& on_result,
           const Diagnostics& diagnostics) {
  const Catalogue catalogue(request.algorithms);
  std::vector<int> ranks = request.ranks;
  if (ranks.empty()) {
    ranks.resize(catalogue.program != nullptr ? 1 : 33);
    std::iota(ranks.begin(), ranks.end(),
              catalogue.program != nullptr ? catalogue.program_ranks : 1);
  }
  for (const int count : ranks) require_range("--ranks", count, 1, checking::max_checked_ranks);
  const std::vector<Subject> subjects = subjects_for(request, catalogue);
  std::vector<std::pair<const Subject*, const Variant*>> tasks;
  for (const Subject& subject : subjects) {
    for (const Variant& variant : subject.variants) tasks.emplace_back(&subject, &variant);
  }

  using RunsAndFault = std::pair<std::size_t, std::string>;
  const auto work = [&](std::size_t task, sim::ProgressCounter& progress) {
    const auto [subject, variant] = tasks[task];
    // Checking every combination of settings for the whole catalogue would take many minutes.
    const bool is_one_of_many =
        variant->algorithm->is_builtin && lowercase(catalogue.wanted) == "all";
    const CheckResult result = checking::check_variant(
        *variant,
        subject->variants.size() == 1 ? ranks : checking::rank_counts_for(ranks, *variant),
        is_one_of_many ? checking::Depth::in_turn : checking::Depth::every_combination,
        [&] { ++progress; });
    return RunsAndFault(result.runs, result.report);
  };
  std::size_t runs = 0;
  std::string fault;
  const auto on_variant = [&](std::size_t task, const RunsAndFault& result) {
    const auto [subject, variant] = tasks[task];
    runs += result.first;
    if (fault.empty()) fault = result.second;
    if (variant == &subject->variants.back())
      on_result({variant->algorithm->operation, subject->name, ranks, std::exchange(runs, 0),
                 std::exchange(fault, {})});
  };
  const auto on_progress = [&](std::uint64_t counts_done) {
    diagnostics.progress(static_cast<double>(counts_done) /
                         static_cast<double>(tasks.size() * ranks.size()));
  };
  sim::parallel_map<RunsAndFault>({tasks.size(),
                                   sim::resolve_workers(request.workers, Bytes{1} << 30),
                                   work,
                                   on_variant,
                                   on_progress,
                                   {},
                                   [&](std::size_t task) { return tasks[task].second->title(); }});
}

}  // namespace collsim::plan
