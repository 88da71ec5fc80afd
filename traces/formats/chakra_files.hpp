// Which files make up a Chakra trace, and which ranks its process groups.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/system/system.hpp"

namespace collsim::replay {

// One for each rank, in order, or none. A rank's file brings in those beside it, unless another
// number of `ranks` is wanted: then it stands alone.
std::vector<std::string> find_chakra_files(const std::string& path, std::optional<int> ranks,
                                           Warnings& warnings);
bool has_chakra_name(const std::string& path);

// By pg_name. An empty list means all ranks.
using ProcessGroups = std::map<std::string, std::vector<int>>;
// Such as {"1": [0, 1, 2, 3]}.
ProcessGroups read_group_file(const std::string& path);
// Adds those that a metadata node lists, if it lists any.
void add_listed_groups(std::string_view input_values, ProcessGroups& groups);

}  // namespace collsim::replay
