#pragma once

#include <hwloc.h>

#include <memory>
#include <string>

namespace collsim {

using HwlocTopology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// The text has a <topology> element. Both give its I/O devices, and whatever lay outside the
// exporting job's cgroup.
HwlocTopology load_hwloc_xml(const std::string& xml, const std::string& file_name);
HwlocTopology discover_this_machine();

}  // namespace collsim
