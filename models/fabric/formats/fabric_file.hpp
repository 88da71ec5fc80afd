#pragma once

#include "models/fabric/graph.hpp"
#include "models/fabric/routing/routing.hpp"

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

}  // namespace collsim
