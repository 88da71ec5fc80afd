#pragma once

#include "models/fabric/routing/switch_map.hpp"

namespace collsim {

// The forwarding tables that a subnet manager would program. For each destination in turn, a switch
// picks the valid exit with the fewest destinations so far.
class ForwardingTables {
 public:
  using Switch = SwitchMap::Switch;

  // OpenSM's minhop: any shortest path will do.
  explicit ForwardingTables(const SwitchMap& map);
  // Up/down: no path turns back towards the roots. If `roots` is empty, they are chosen
  // automatically.
  ForwardingTables(const SwitchMap& map, const std::vector<Switch>& roots);

  // Null if there is no path, or if the port is on this switch.
  [[nodiscard]] const SwitchMap::Exit* next_hop(Switch at, std::size_t end_port) const;

 private:
  class UpDown;
  static constexpr std::uint8_t no_exit = 255;

  void program(const UpDown* rule);

  const SwitchMap& map_;
  std::vector<std::size_t> column_;                // of each destination
  std::vector<std::vector<std::uint8_t>> tables_;  // per switch: an index into its exits
};

}  // namespace collsim
