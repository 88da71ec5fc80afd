#include "algorithms/libraries/library.hpp"

#include <algorithm>

#include "algorithms/core/operations.hpp"
#include "algorithms/libraries/profiles.hpp"
#include "models/base/units.hpp"

namespace collsim {
namespace {

Task return_at_once(Comm /*comm*/, Call /*call*/) { co_return; }

// What libraries do when there are no elements.
Variant nothing_for(Operation operation) {
  static const std::vector<Algorithm> entries = [] {
    std::vector<Algorithm> all(operation_names().size(),
                               {.name = "none", .run = return_at_once, .is_builtin = true});
    for (std::size_t index = 0; index < all.size(); ++index)
      all[index].operation = static_cast<Operation>(index);
    return all;
  }();
  return Variant::of(entries.at(static_cast<std::size_t>(operation)));
}

Library without_rules(Library library) {
  library.openmpi.rules = {};
  return library;
}

profiles::Decision decision_of(const Library& library, const Job& job,
                               const detail::MachineSummary& machine, int forced) {
  if (own_names(library.name, job.operation).empty() && traits_of(job.operation).point_to_point)
    return {"direct"};
  const bool has_two_levels =
      library.name == Library::Name::mvapich ||
      (library.name == Library::Name::openmpi && library.openmpi.by_node && !library.non_blocking);
  if (has_two_levels && forced == 0) {
    const std::string variant = profiles::two_level_allgather(job, library.two_level_block);
    if (!variant.empty()) return {variant};
  }
  if (library.name == Library::Name::nccl)
    return profiles::nccl_choice(library.nccl, job, machine, forced);
  if (library.name != Library::Name::openmpi) return profiles::mpich_choice(library, job, forced);
  if (library.non_blocking && forced == 0) return {profiles::libnbc_choice(job)};
  return profiles::open_mpi_choice(
      library.non_blocking ? without_rules(library).openmpi : library.openmpi, job, forced);
}

LibraryChoice choice_of(const Library& library, const Registry& registry, const Job& job,
                        const detail::MachineSummary& machine, int forced) {
  const profiles::Decision decision = decision_of(library, job, machine, forced);
  // Open MPI's alltoallv sends empty blocks unless in place, and MPICH's only in place.
  const bool runs_empty =
      job.operation == Operation::barrier ||
      (traits_of(job.operation).point_to_point && decision.variant == "direct") ||
      (job.operation == Operation::alltoallv && library.name != Library::Name::nccl &&
       job.in_place == (library.name != Library::Name::openmpi));
  if (job.count == 0 && !runs_empty) return {nothing_for(job.operation)};
  return {registry.find(job.operation, decision.variant), decision.names};
}

std::vector<LibraryChoice> every_choice(const Library& library, const Registry& registry,
                                        const Job& job, const detail::MachineSummary& machine) {
  std::vector<LibraryChoice> choices{choice_of(library, registry, job, machine, 0)};
  const Library unruled = without_rules(library);
  const auto name_in = [](const LibraryChoice& choice) { return choice.variant.name(); };
  const auto count = static_cast<int>(own_names(library.name, job.operation).size());
  for (int forced = 1; forced <= count; ++forced) {
    try {
      const LibraryChoice choice = choice_of(unruled, registry, job, machine, forced);
      if (choice.variant.refusal(job).empty() &&
          std::ranges::count(choices, name_in(choice), name_in) == 0)
        choices.push_back(choice);
    } catch (const InputError&) {
      continue;  // the library would not run this algorithm for the job
    }
  }
  return choices;
}

// 0 for "auto", and nothing for a name that is not the library's.
std::optional<int> number_of(const std::string& word, const Names& names) {
  if (word == "auto") return 0;
  if (const auto name = std::ranges::find(names, word); name != names.end())
    return static_cast<int>(name - names.begin()) + 1;
  if (word.empty() || word.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  return static_cast<int>(parse_integer(word, 0, static_cast<std::int64_t>(names.size())));
}

}  // namespace

const Names& library_names() {
  static const Names names{"nccl", "openmpi", "mpich", "mvapich"};
  return names;
}

Names own_names(Library::Name library, Operation operation) {
  if (library == Library::Name::nccl) return profiles::nccl_names(operation);
  return library == Library::Name::openmpi ? profiles::open_mpi_names(operation)
                                           : profiles::mpich_names(operation);
}

bool has_operation(Library::Name library, Operation operation) {
  if (traits_of(operation).routed) return false;
  return library != Library::Name::nccl || traits_of(operation).point_to_point ||
         !profiles::nccl_names(operation).empty();
}

bool is_library_algorithm(Library::Name library, Operation operation, std::string_view wanted) {
  const std::string word = lowercase(trim(wanted));
  const Names names = own_names(library, operation);
  for (std::size_t number = 0; number <= names.size(); ++number) {
    if (word == std::to_string(number)) return true;
  }
  return word == "auto" || word == "all" || std::ranges::count(names, word) > 0;
}

std::string caveat_for(const Library& library, Operation operation, std::string_view wanted) {
  if (traits_of(operation).point_to_point) return {};
  if (!is_library_algorithm(library.name, operation, wanted)) {
    return fmt::format(
        "{} is not one of {}'s names for {}, so its rules, fallbacks and settings do not apply.",
        in_quotes(wanted), library_names().at(static_cast<std::size_t>(library.name)),
        name_of(operation));
  }
  if (library.name != Library::Name::openmpi || own_names(library.name, operation).empty())
    return {};
  const std::string word = lowercase(trim(wanted));
  const bool has_rules = library.openmpi.rules.blocks.contains(operation);
  if (library.non_blocking && word != "auto")
    return "non-blocking calls go to LibNBC; the algorithms that --algorithm forces are "
           "coll/tuned's, without its rules file.";
  if (library.non_blocking)
    return has_rules ? "non-blocking calls go to LibNBC, which reads no rules file." : "";
  if (has_rules && word != "auto" && word != "all")
    return "as in Open MPI, a rule of the file that matches beats --algorithm.";
  if (!library.openmpi.is_4_0 || profiles::has_4_0_rules(operation)) return {};
  return fmt::format("Open MPI 4.0's rules for {} are not reproduced; those of 4.1 stand in.",
                     name_of(operation));
}

std::vector<LibraryChoice> select_as(const Library& library, const Registry& registry,
                                     std::string_view wanted, const Job& job,
                                     const detail::MachineSummary& machine) {
  const std::string_view library_name = library_names().at(static_cast<std::size_t>(library.name));
  if (!has_operation(library.name, job.operation))
    throw InputError("{} has no {}.", library_name, name_of(job.operation));
  if (library.name == Library::Name::nccl && job.memory != Memory::gpu)
    throw InputError("nccl takes only GPU buffers, and these are in host memory.");
  const std::string word = lowercase(trim(wanted));
  if (word == "all") return every_choice(library, registry, job, machine);

  const Names names = own_names(library.name, job.operation);
  std::optional<int> forced;
  try {
    forced = reading("--algorithm", [&] { return number_of(word, names); });
    if (!forced) reading("--algorithm", [&] { return registry.find(job.operation, wanted); });
  } catch (const InputError& error) {
    if (names.empty()) throw;
    throw InputError("{}\n  {}'s own names, from number 1, are {}.", error.what(), library_name,
                     join(names));
  }
  if (!forced) {
    std::vector<LibraryChoice> unnamed;
    for (const Variant& variant : select(registry, wanted, job, machine))
      unnamed.push_back({variant});
    return unnamed;
  }
  Library asked = library;
  if (*forced != 0 && library.name == Library::Name::nccl)
    profiles::enable_for(names.at(static_cast<std::size_t>(*forced - 1)), asked.nccl);
  const LibraryChoice choice = choice_of(asked, registry, job, machine, *forced);
  require_able(registry, choice.variant, job, machine);
  return {choice};
}

}  // namespace collsim
