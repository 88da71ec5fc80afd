#pragma once

#include <string>
#include <vector>

namespace collsim {

// This machine in hwloc's XML, version 2.
std::string hwloc_xml_of_this_machine();

// The XML without the RDMA adapters other than `kept`, which has PCI addresses or names such as
// "mlx5_0".
std::string with_only_adapters(const std::string& hwloc_xml, const std::vector<std::string>& kept);

}  // namespace collsim
