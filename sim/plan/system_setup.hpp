#pragma once

#include <memory>

#include "sim/plan/request.hpp"

namespace collsim::plan {

// The system's keys, with the library's settings applied as overrides.
System system_for(const SystemRequest& request);
// Also reads the files that the system imports, and reports their warnings.
std::shared_ptr<const Cluster> open_cluster(const SystemRequest& request,
                                            const Diagnostics& diagnostics);
std::optional<Library> library_for(const SystemRequest& request, const System& system);

// After a run: warns of each override that the run never read.
void warn_of_unread_keys(const Cluster& cluster, const Diagnostics& diagnostics);

}  // namespace collsim::plan
