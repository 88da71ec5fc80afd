#pragma once

#include <string>
#include <string_view>

#include "models/fabric/graph.hpp"
#include "models/fabric/routing/routing.hpp"
#include "models/system/system.hpp"

namespace collsim {

constexpr std::size_t max_imported_switches = 16'384;
constexpr std::size_t max_imported_cables = std::size_t{1} << 21;

// The result of reading fabric.import.
struct FabricFile {
  FabricGraph graph;
  Routing::Engine default_routing = Routing::minhop;
};

// Slurm's file says nothing of adapters or cables, so the node and the keys give them.
FabricFile read_slurm_topology(std::string_view text, const std::string& file_name,
                               const System& system, int adapters, Warnings& warnings);
FabricFile read_simgrid_platform(std::string_view text, const std::string& file_name);
FabricFile read_yaml_graph(const std::string& text, const std::string& file_name);

// Throws an InputError, which starts with `place`, if a fabric of that size is too large.
void require_room(double switches, double cables, std::string_view place);

// Reads ibnetdiscover's default output, its port list (-p), or an ibsim file.
FabricGraph read_ibnetdiscover(std::string_view text, const std::string& file_name,
                               Warnings& warnings);

// A dump lists only adapters, described by convention as "<host> <device>". An adapter with any
// other description becomes a host of its own. A host's adapters are sorted by name.
std::vector<Host> find_hosts(const FabricGraph& graph);

}  // namespace collsim
