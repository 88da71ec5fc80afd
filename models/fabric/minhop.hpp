#pragma once

#include <cstdint>
#include <vector>

#include "models/fabric/graph.hpp"

namespace collsim {

// The forwarding tables that OpenSM's default engine would program.
class MinhopTables {
 public:
  explicit MinhopTables(const FabricGraph& graph);

  // The way out of a device towards an adapter port, or null if there is none.
  [[nodiscard]] const Exit* next_hop(std::size_t device, std::size_t destination) const;
  [[nodiscard]] const std::vector<Exit>& exits(std::size_t device) const { return exits_[device]; }

 private:
  static constexpr std::uint8_t no_exit = 255;
  static constexpr std::size_t no_column = SIZE_MAX;

  std::vector<std::vector<Exit>> exits_;
  std::vector<std::size_t> column_;                // of each destination
  std::vector<std::vector<std::uint8_t>> tables_;  // per switch: an index into its exits
};

}  // namespace collsim
