// Finds the files of a Chakra trace, and the members of its process groups.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/system/system.hpp"

namespace collsim::replay {

// One file for each rank, in order, or none. Naming one rank's file selects its siblings too,
// unless `ranks` differs from their number.
std::vector<std::string> find_chakra_files(const std::string& path, std::optional<int> ranks,
                                           Warnings& warnings);
bool has_chakra_name(const std::string& path);

// By pg_name. An empty list means all ranks.
using ProcessGroups = std::map<std::string, std::vector<int>>;
// Such as {"1": [0, 1, 2, 3]}.
ProcessGroups read_group_file(const std::string& path);
// Adds any groups that a metadata node lists.
void add_listed_groups(std::string_view input_values, ProcessGroups& groups);

}  // namespace collsim::replay
