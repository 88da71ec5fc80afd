// The parts of the key under which a sweep stores a point.
#pragma once

#include <functional>

#include <map>
#include "models/machine/cluster.hpp"

namespace collsim::studies {

// The linker's build id of this program, in hexadecimal. Installing and stripping keep it.
const std::string& build_id();

// A hash of every key's value, of the precedence of the file that sets it, and of the resolved
// node.
std::uint64_t fingerprint_of(const Cluster& cluster);

// Many points share a file, and a trace may be of any length, so each file is hashed only once.
class FileHashes {
 public:
  // Runs `read`, and hashes the contents of every file that it opens. 0 if it opens none.
  std::uint64_t of_inputs(const std::function<void()>& read);

 private:
  std::map<std::string, std::uint64_t> known_;
};

}  // namespace collsim::studies
