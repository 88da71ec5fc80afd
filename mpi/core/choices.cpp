#include "mpi/core/choices.hpp"

#include <filesystem>

#include "algorithms/check/check.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/selection.hpp"
#include "algorithms/formats/msccl.hpp"
#include "algorithms/formats/plugin.hpp"
#include "models/base/errors.hpp"
#include "models/system/system_file.hpp"
#include "sim/point/summary.hpp"

namespace collsim::mpi {
namespace {

Cluster open_cluster(const Settings& settings) {
  const std::filesystem::path own = std::filesystem::current_path();
  std::filesystem::current_path(settings.directory);
  Cluster cluster(load_system(settings.system, settings.overrides));
  std::filesystem::current_path(own);
  return cluster;
}

// MPI promises all ranks the same bits from an allreduce. In these algorithms each rank adds up the
// terms in an order of its own.
bool rounds_differently_on_each_rank(const Variant& variant, const Job& job) {
  if (!is_floating(job.datatype) || job.op == Op::min || job.op == Op::max) return false;
  return variant.involves([](const Algorithm& algorithm) {
    return algorithm.operation == Operation::allreduce &&
           position_in({algorithm.name}, {"swing_latency", "recursive_multiplying", "symmetric"});
  });
}

std::string refusal_of(const Variant& variant, const Job& job) {
  if (job.count % variant.algorithm->granule == 0) return variant.refusal(job);
  return fmt::format("it needs a multiple of {} elements", variant.algorithm->granule);
}

}  // namespace

Choices::Choices(const Settings& settings) : settings_(settings), cluster_(open_cluster(settings)) {
  register_builtin_algorithms(registry_);
  for (const std::string& path : settings.plugins) load_plugin(path, registry_);
  if (!settings.table.empty()) table_ = SelectionTable::read(settings.table, registry_);
  if (!settings.msccl_program.empty()) {
    msccl::Program program = msccl::read_program(settings.msccl_program);
    const Operation operation = program.operation;
    registry_.add(msccl::as_algorithm(std::move(program)));
    msccl_program_ = registry_.algorithms(operation).back();
  }
  barrier_ = registry_.find(Operation::barrier, "dissemination");
}

Variant Choices::cheapest(const Job& job, const Layout& layout) {
  const auto [entry, is_new] = summaries_.try_emplace(
      {layout.nodes, layout.ranks_per_node, layout.min_per_node(), layout.cyclic});
  detail::MachineSummary& summary = entry->second;
  if (is_new) {
    summary = sim::emulated_summary(cluster_, layout, Memory::host);
    summary.rails = layout.rails;
  }
  for (const Variant& variant : shortlist(registry_, job, summary)) {
    if (refusal_of(variant, job).empty() && !rounds_differently_on_each_rank(variant, job))
      return variant;
  }
  throw RunError("no {} algorithm can serve {}.", name_of(job.operation), describe(job));
}

Choices::Choice Choices::make_choice(const Job& job, const Layout& layout) {
  const auto rule = settings_.algorithms.find(job.operation);
  const bool is_named = rule != settings_.algorithms.end();
  std::string wanted = is_named ? rule->second : "auto";
  if (!is_named && table_) wanted = table_->choice_for(job, registry_);
  Choice choice;
  if (!is_named && table_ && table_->has(job.operation) && wanted == "auto") {
    choice.warning =
        intern(fmt::format("the table has no rule that can serve some calls of {}, so the cost "
                           "formulas chose for them.",
                           name_of(job.operation)));
  }
  if (wanted != "auto") {
    const Variant variant = registry_.find(job.operation, wanted);
    const std::string refusal = refusal_of(variant, job);
    const bool rounds_differently = rounds_differently_on_each_rank(variant, job);
    if (refusal.empty() && (is_named || !rounds_differently)) choice.variant = variant;
    if (!refusal.empty()) {
      choice.warning =
          intern(fmt::format("the cost formulas chose for the calls that {} cannot serve: {}.",
                             variant.title(), refusal));
    } else if (rounds_differently) {
      choice.warning = intern(fmt::format(
          "{} rounds floating-point results differently on each rank, which MPI does not allow{}.",
          variant.title(), is_named ? "" : ", so the table's rule was not followed"));
    }
  }
  if (choice.variant.algorithm == nullptr) choice.variant = cheapest(job, layout);
  choice.name = intern(choice.variant.name());
  choice.needs_check =
      !settings_.is_unchecked && choice.variant.involves([this](const Algorithm& algorithm) {
        return !algorithm.is_builtin && &algorithm != msccl_program_;
      });
  return choice;
}

std::shared_ptr<const Choices::Choice> Choices::choose(const Job& job, const Layout& layout,
                                                       std::uint64_t group_id, bool checks) {
  // Some programs never repeat a size.
  constexpr std::size_t max_choices_kept = 1 << 14;
  if (choices_.size() == max_choices_kept) choices_.clear();
  std::shared_ptr<Choice>& choice =
      choices_[{job.count, group_id, job.operation, job.datatype, job.op, job.root, job.in_place}];
  if (!choice) choice = std::make_shared<Choice>(make_choice(job, layout));
  if (checks && std::exchange(choice->needs_check, false)) {
    Job with_equal_blocks = job;
    with_equal_blocks.count = count_for(job, job.bytes());
    checking::verify(choice->variant, with_equal_blocks, layout);
  }
  return choice;
}

}  // namespace collsim::mpi
