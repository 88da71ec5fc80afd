#include "sim/plan/selector.hpp"

#include "sim/point/summary.hpp"

namespace collsim::plan {

std::vector<drivers::Selection> Selector::select(std::string_view wanted, const Job& job,
                                                 const detail::MachineSummary& machine) const {
  const std::string tabled =
      table != nullptr && wanted == "auto" ? table->choice_for(job, *registry) : "auto";
  std::vector<drivers::Selection> selections;
  // A table names collsim's algorithms, even where the library has one of the same name.
  if (library && tabled == "auto") {
    for (const LibraryChoice& choice : select_as(*library, *registry, wanted, job, machine))
      selections.emplace_back(selection_of(choice.variant, job)).library_traits.names =
          choice.names;
  } else {
    for (const Variant& variant :
         collsim::select(*registry, tabled == "auto" ? wanted : tabled, job, machine))
      selections.push_back(selection_of(variant, job));
  }
  // The variants of a point-to-point test measure different things, so none may replace another.
  if (!library && tabled == "auto" && lowercase(wanted) == "auto" &&
      !traits_of(job.operation).point_to_point) {
    // A variant that would round the size differently would do less work than its rivals.
    std::vector<Variant>& rivals = selections.front().shortlist =
        shortlist(*registry, job, machine);
    const Job& rounded = selections.front().job;
    std::erase_if(
        rivals, [&](const Variant& each) { return rounded_for(each, job).count != rounded.count; });
    if (rivals.size() == 1) rivals.clear();
  }
  return selections;
}

drivers::Selection Selector::selection_of(const Variant& variant, const Job& job) const {
  const Job rounded = rounded_for(variant, job);
  return {variant, rounded,
          library ? library_traits_of(*library, variant, rounded) : LibraryTraits{}};
}

sim::Point Selector::point_for(const drivers::Selection& selection, const Machine& machine,
                               bool cyclic, const sim::RunOptions& options,
                               std::optional<Transport> transport) const {
  const System& system = machine.cluster().system();
  const int ranks = selection.job.ranks();
  if (!transport) transport = sim::default_transport(system, library, ranks);
  return {options,
          &machine,
          selection.variant,
          selection.job,
          selection.library_traits,
          cyclic,
          transport_for(system, *transport, ranks),
          selection.shortlist};
}

}  // namespace collsim::plan
