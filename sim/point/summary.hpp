#pragma once

#include "algorithms/core/layout.hpp"
#include "algorithms/core/machine_summary.hpp"
#include "algorithms/libraries/library.hpp"
#include "collsim/registry.hpp"
#include "models/machine/machine.hpp"

namespace collsim::sim {

class RankMap;

Offloads offloads_of(const Cluster& cluster);

// The system's transport, unless the library has its own default. NCCL knows only RC.
Transport default_transport(const System& system, const std::optional<Library>& library, int ranks);

// Throws an InputError if the system lists slow or late ranks that a job of that size lacks.
void require_valid_rank_faults(const System& system, int ranks);

// Ranks lie in blocks, unless the shape lists their hosts.
Layout layout_of(const JobShape& shape);
// Adds what algorithms may ask of the machine: its rails, rings and NVLink domains.
Layout layout_on(const Machine& machine, Layout layout);

// What the cost formulas need to know of a machine, taken from the same Costs that a run uses.
// Faults are left out, so that a fault changes a job's time and not its algorithm.
detail::MachineSummary summarize(const Machine& machine, Memory memory, bool cyclic);
// The same summary for a group of ranks that has `layout`, on the nodes `places`.
detail::MachineSummary summarize(const Machine& machine, Memory memory, const Layout& layout,
                                 std::vector<NodeId> places);
// The same summary for a group of a point's ranks.
detail::MachineSummary summarize(const RankMap& rank_map, const RankGroup& rank_group);
// The same summary for real ranks, which have no offloads, as if they ran on the cluster.
detail::MachineSummary emulated_summary(const Cluster& cluster, const Layout& layout,
                                        Memory memory);

// Of a message between those ends, with no library and no hint: a GPU uses all its stripes.
RouteSpec usual_route(const Machine& machine, Endpoint from, Endpoint to);

}  // namespace collsim::sim
