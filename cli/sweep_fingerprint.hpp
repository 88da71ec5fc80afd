// The parts of the key under which a sweep stores a point.
#pragma once

#include <functional>

#include "models/machine/cluster.hpp"

namespace collsim::cli {

// The linker's build id of this program, in hexadecimal. Installing and stripping keep it.
const std::string& build_id();

// Of every parameter's value, of which file takes precedence for it, and of the node as resolved.
std::uint64_t fingerprint_of(const Cluster& cluster);

// Runs `read`, and hashes the contents of every file that it opens. 0 if it opens none.
std::uint64_t fingerprint_of_inputs(const std::function<void()>& read);

}  // namespace collsim::cli
