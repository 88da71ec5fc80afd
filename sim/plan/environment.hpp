// Libraries' own environment variables, each turned into the system keys that mean the same.
#pragma once

#include "sim/plan/request.hpp"

namespace collsim::plan {

// Takes "NAME=VALUE". Throws an InputError for a variable whose effect collsim cannot tell.
Variable parse_variable(std::string_view assignment);

}  // namespace collsim::plan
