#include "sim/plan/replay_policy.hpp"

#include <algorithm>
#include <set>

#include "algorithms/check/check.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::plan {

ReplayPolicy::ReplayPolicy(const ReplayRequest& request, const System& system, Memory memory)
    : library_(library_for(request.system, system)),
      rules_(request.algorithms, request.rules, library_),
      memory_(memory),
      eager_limit_(request.eager_limit.value_or(65535)),
      finds_critical_path_(request.finds_critical_path),
      keeps_spans_(request.keeps_spans) {
  if (library_) library_->non_blocking = request.non_blocking;
  if (request.progress) needs_progress_calls_ = *request.progress == ProgressMode::calls;
  if (request.bcast)
    rules_.set(Operation::bcast, *request.bcast, "--bcast", "--bcast " + *request.bcast);
}

LibraryTraits ReplayPolicy::default_traits() const {
  return {.is_mpi = library_ && library_->name != Library::Name::nccl};
}

// A GPU's kernels make progress without the host.
bool ReplayPolicy::needs_progress_calls(const replay::Workload& workload) const {
  return needs_progress_calls_.value_or(memory_ == Memory::host && workload.traits().is_mpi);
}

drivers::Selection ReplayPolicy::choose(const Job& job, const detail::MachineSummary& machine,
                                        const Layout& layout) const {
  const Catalogue& catalogue = rules_.catalogue();
  Selector chooser = selector();
  if (catalogue.table && !has_rule_for(job.operation)) chooser.table = &*catalogue.table;
  if (library_ && !has_operation(library_->name, job.operation)) chooser.library.reset();
  drivers::Selection selection =
      chooser.select(rules_.wanted_for(job.operation), job, machine).front();
  if (!chooser.library) selection.library_traits = default_traits();
  if (catalogue.needs_check(selection.variant))
    checking::verify(selection.variant, selection.job, layout);
  return selection;
}

replay::ReplayContext ReplayPolicy::context_for(drivers::ReplayBackend& backend,
                                                const replay::Workload& workload,
                                                std::vector<WorldRank> members) const {
  return {&backend,
          std::move(members),
          memory_,
          needs_progress_calls(workload),
          std::bind_front(&ReplayPolicy::choose, this),
          default_traits(),
          nullptr,
          finds_critical_path_ && !backend.wants_outline(),
          keeps_spans_ && !backend.wants_outline()};
}

void ReplayPolicy::warn_of_choices(const std::vector<replay::Row>& rows,
                                   const Diagnostics& diagnostics) const {
  std::set<std::string> warnings;
  std::map<std::string, bool> flags_used;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    const bool has_run = std::ranges::any_of(rows, [&](const replay::Row& row) {
      return row.is_chosen && row.operation == name_of(operation);
    });
    if (has_rule_for(operation)) flags_used[rules_.by_operation().at(operation).flag] |= has_run;
    if (!has_run || !library_) continue;
    warnings.insert(
        has_operation(library_->name, operation)
            ? caveat_for(*library_, operation, rules_.wanted_for(operation))
            : fmt::format("the library has no {}, so collsim chooses for it.", name_of(operation)));
  }
  for (const auto& [flag, is_used] : flags_used) {
    if (!is_used)
      warnings.insert(fmt::format("{} has no effect, as it serves no collective of this workload.",
                                  printable(flag)));
  }
  if (library_ && std::ranges::none_of(rows, &replay::Row::is_chosen))
    warnings.emplace("--library has nothing to choose, as the workload fixes all its messages.");
  warnings.erase("");
  for (const std::string& warning : warnings) diagnostics.warn(warning);
}

}  // namespace collsim::plan
