#pragma once

#include "models/fabric/routing/switch_map.hpp"

namespace collsim {

// The forwarding tables that a subnet manager would program. Each switch takes the destinations in
// turn and, of its exits that lead there, picks the one with the fewest so far.
class ForwardingTables {
 public:
  using Switch = SwitchMap::Switch;

  // OpenSM's minhop: any shortest path will do.
  explicit ForwardingTables(const SwitchMap& map);
  // Up/down: no path turns back towards the roots. With none given, it chooses them.
  ForwardingTables(const SwitchMap& map, const std::vector<Switch>& roots);

  // Null if there is no way, or the switch has that port itself.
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
