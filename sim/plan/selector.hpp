#pragma once

#include "algorithms/drivers/replay_backend.hpp"
#include "algorithms/formats/selection_table.hpp"
#include "sim/point/point.hpp"

namespace collsim::plan {

// The one place where an algorithm is chosen and a point is filled in, for every command.
struct Selector {
  const Registry* registry = nullptr;
  std::optional<Library> library{};
  const SelectionTable* table = nullptr;  // consulted for "auto"

  // Gives several selections only for "all". Throws an InputError if nothing can serve the job.
  [[nodiscard]] std::vector<drivers::Selection> select(std::string_view wanted, const Job& job,
                                                       const detail::MachineSummary& machine) const;
  // Rounds the job to suit the variant, and adds the library's traits.
  [[nodiscard]] drivers::Selection selection_of(const Variant& variant, const Job& job) const;

  // Without `transport`, the point gets the default of the system or of the library.
  [[nodiscard]] sim::Point point_for(const drivers::Selection& selection, const Machine& machine,
                                     bool cyclic, const sim::RunOptions& options,
                                     std::optional<Transport> transport) const;
};

}  // namespace collsim::plan
