#pragma once

#include <string>
#include <string_view>

#include "models/fabric/graph.hpp"
#include "models/system/system.hpp"

namespace collsim {

// Reads the default form, the port list of -p, or an ibsim file.
FabricGraph read_ibnetdiscover(std::string_view text, const std::string& file_name,
                               Warnings& warnings);

}  // namespace collsim
