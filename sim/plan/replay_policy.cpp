#include "sim/plan/replay_policy.hpp"

#include <algorithm>
#include <set>

#include "algorithms/check/check.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::plan {
namespace {

bool is_program(std::string_view text) {
  return lowercase(text).ends_with(".xml") || SelectionTable::is_at(std::string(text));
}

AlgorithmRequest with_program(const ReplayRequest& request) {
  AlgorithmRequest algorithms = request.algorithms;
  if (std::ranges::count_if(request.rules, is_program) > 1)
    throw InputError("--algorithm takes at most one file.");
  if (const auto file = std::ranges::find_if(request.rules, is_program);
      file != request.rules.end())
    algorithms.name = SelectionTable::is_at(*file) ? *file : file->substr(file->find('=') + 1);
  return algorithms;
}

}  // namespace

ReplayPolicy::ReplayPolicy(const ReplayRequest& request, const System& system, Memory memory)
    : catalogue_(with_program(request)),
      library_(library_for(request.system, system)),
      memory_(memory),
      eager_limit_(request.eager_limit.value_or(65535)) {
  catalogue_.verify_program();
  if (library_) library_->non_blocking = request.non_blocking;
  if (request.progress) needs_progress_calls_ = *request.progress == ProgressMode::calls;
  for (const std::string& text : request.rules) add_rule(text);
  if (!request.bcast) return;
  if (!is_known(Operation::bcast, *request.bcast))
    reading("--bcast", [&] { return catalogue_.registry.find(Operation::bcast, *request.bcast); });
  rules_[Operation::bcast] = {catalogue_.respelled(*request.bcast, library_),
                              "--bcast " + *request.bcast};
}

bool ReplayPolicy::is_known(Operation operation, std::string_view wanted) const {
  if (lowercase(wanted.substr(0, wanted.find(':'))) == "all")
    throw InputError("a replay runs one algorithm for each collective, so not \"all\".");
  return catalogue_.knows(operation, wanted, library_);
}

// A rule such as "bcast=ring" overrides a bare algorithm name, in whichever order the two come.
void ReplayPolicy::add_rule(const std::string& text) {
  const std::string flag = "--algorithm " + text;
  if (is_program(text)) {
    if (catalogue_.program != nullptr)
      rules_[catalogue_.program->operation] = {catalogue_.wanted, flag};
    return;
  }
  if (const std::size_t equals = text.find('='); equals < text.find(':')) {
    const auto operation =
        parse_choice<Operation>("--algorithm: the operation", text.substr(0, equals),
                                operation_names(), "one that collsim has");
    const std::string wanted = catalogue_.respelled(text.substr(equals + 1), library_);
    if (!is_known(operation, wanted))
      reading("--algorithm", [&] { return catalogue_.registry.find(operation, wanted); });
    rules_[operation] = {wanted, flag};
    return;
  }
  if (lowercase(text) == "auto") return;
  const std::string wanted = catalogue_.respelled(text, library_);
  bool is_of_any = false;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (!is_known(operation, wanted)) continue;
    rules_.try_emplace(operation, Rule{wanted, flag});
    is_of_any = true;
  }
  if (!is_of_any)
    throw InputError(
        "--algorithm is {}, which no operation has.\n  `collsim list algorithms` shows them.",
        in_quotes(text));
}

std::string ReplayPolicy::wanted_for(Operation operation) const {
  return has_rule_for(operation) ? rules_.at(operation).wanted : "auto";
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
  Selector chooser = selector();
  if (catalogue_.table && !has_rule_for(job.operation)) chooser.table = &*catalogue_.table;
  if (library_ && !has_operation(library_->name, job.operation)) chooser.library.reset();
  drivers::Selection selection = chooser.select(wanted_for(job.operation), job, machine).front();
  if (!chooser.library) selection.library_traits = default_traits();
  if (catalogue_.needs_check(selection.variant))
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
          default_traits()};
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
    if (has_rule_for(operation)) flags_used[rules_.at(operation).flag] |= has_run;
    if (!has_run || !library_) continue;
    warnings.insert(
        has_operation(library_->name, operation)
            ? caveat_for(*library_, operation, wanted_for(operation))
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
