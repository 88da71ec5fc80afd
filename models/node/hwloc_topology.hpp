#pragma once

#include <hwloc.h>

#include <memory>
#include <string>

namespace collsim {

using HwlocTopology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// With its I/O devices, and whatever lay outside the exporting job's cgroup.
HwlocTopology load_hwloc_xml(const std::string& xml, const std::string& file_name);

}  // namespace collsim
