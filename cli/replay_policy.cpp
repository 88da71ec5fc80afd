#include "cli/replay_policy.hpp"

#include <algorithm>
#include <set>

#include "algorithms/check/check.hpp"
#include "cli/library_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"

namespace collsim::cli {
namespace {

bool is_program(std::string_view text) {
  return lowercase(text).ends_with(".xml") || SelectionTable::is_at(std::string(text));
}

AlgorithmFlags with_program(const ReplayFlags& flags) {
  AlgorithmFlags algorithms = static_cast<const AlgorithmFlags&>(flags);
  if (std::ranges::count_if(flags.algorithms, is_program) > 1)
    throw InputError("--algorithm takes at most one file.");
  if (const auto file = std::ranges::find_if(flags.algorithms, is_program);
      file != flags.algorithms.end())
    algorithms.algorithm = SelectionTable::is_at(*file) ? *file : file->substr(file->find('=') + 1);
  return algorithms;
}

}  // namespace

ReplayPolicy::ReplayPolicy(const ReplayFlags& flags, const System& system, Memory memory)
    : catalogue_(with_program(flags)),
      library_(library_for(flags, system)),
      memory_(memory),
      eager_limit_(reading(
          "--eager-limit",
          [&] { return parse_size(flags.eager_limit.value_or("65535"), BareNumber::is_bytes); })),
      is_unchecked_(flags.unchecked) {
  catalogue_.vet_program();
  if (library_) library_->non_blocking = flags.non_blocking;
  if (flags.progress)
    needs_calls_ = parse_choice<int>("--progress", *flags.progress, {"calls", "thread"},
                                     "a kind of progress") == 0;
  for (const std::string& text : flags.algorithms) add_rule(text);
  if (!flags.bcast) return;
  if (!is_known(Operation::bcast, *flags.bcast))
    reading("--bcast", [&] { return catalogue_.registry.find(Operation::bcast, *flags.bcast); });
  rules_[Operation::bcast] = {catalogue_.respelled(*flags.bcast, library_),
                              "--bcast " + *flags.bcast};
}

bool ReplayPolicy::is_known(Operation operation, std::string_view wanted) const {
  const std::string name = lowercase(wanted.substr(0, wanted.find(':')));
  if (name == "all")
    throw InputError("a replay runs one algorithm for each collective, so not \"all\".");
  return name == "auto" ||
         std::ranges::count(catalogue_.registry.algorithms(operation), name, &Algorithm::name) >
             0 ||
         (library_ && has_operation(library_->name, operation) &&
          is_its_own(library_->name, operation, name));
}

// A rule for one operation holds over a bare name, in either order.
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

// A GPU's kernels need no host.
bool ReplayPolicy::needs_calls(const replay::Workload& workload) const {
  return needs_calls_.value_or(memory_ == Memory::host && workload.traits().is_mpi);
}

drivers::Selection ReplayPolicy::choose(const Job& job, const detail::MachineSummary& machine,
                                        const Layout& layout) const {
  const bool is_tabled = catalogue_.table && !has_rule_for(job.operation);
  const std::string wanted = is_tabled ? catalogue_.wanted_for(job) : wanted_for(job.operation);
  const bool is_librarys = library_ && has_operation(library_->name, job.operation);
  const Variant variant = (is_librarys && (!is_tabled || wanted == "auto")
                               ? select_as(*library_, catalogue_.registry, wanted, job, machine)
                               : select(catalogue_.registry, wanted, job, machine))
                              .front();
  const Job rounded = rounded_for(variant, job);
  if (!is_unchecked_ && catalogue_.is_foreign(variant)) checking::verify(variant, rounded, layout);
  return {variant, rounded,
          is_librarys ? library_traits_of(*library_, variant, rounded) : default_traits()};
}

replay::ReplayContext ReplayPolicy::context(drivers::ReplayBackend& backend,
                                            const replay::Workload& workload,
                                            std::vector<WorldRank> members) const {
  return {&backend,
          std::move(members),
          memory_,
          needs_calls(workload),
          std::bind_front(&ReplayPolicy::choose, this),
          default_traits()};
}

void ReplayPolicy::warn_about(const std::vector<replay::Row>& rows) const {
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
  for (const std::string& warning : warnings) log("warning", warning);
}

}  // namespace collsim::cli
