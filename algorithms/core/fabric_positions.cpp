#include "algorithms/core/fabric_positions.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace collsim::detail {

std::vector<int> FabricPositions::coordinates_of(int position) const {
  std::vector<int> coordinates;
  coordinates.reserve(torus.size());
  for (const int length : torus) {
    coordinates.push_back(position % length);
    position /= length;
  }
  return coordinates;
}

std::vector<int> TorusBox::dimensions() const {
  std::vector<int> all = sides;
  if (!sides.empty() && ranks_per_switch > 1) all.insert(all.begin(), ranks_per_switch);
  return all;
}

TorusBox box_of(const FabricPositions& fabric, const std::vector<int>& positions) {
  std::map<int, int> ranks_at;
  for (const int position : positions) ++ranks_at[position];
  TorusBox box{ranks_at.begin()->second};
  std::vector<std::set<int>> used(fabric.torus.size());
  for (const auto& [position, ranks] : ranks_at) {
    if (ranks != box.ranks_per_switch) return {};
    for (std::size_t at = 0; const int coordinate : fabric.coordinates_of(position))
      used[at++].insert(coordinate);
  }
  std::size_t switches = 1;
  for (const std::set<int>& coordinates : used) {
    switches *= coordinates.size();
    if (coordinates.size() > 1) box.sides.push_back(static_cast<int>(coordinates.size()));
  }
  return switches == ranks_at.size() ? box : TorusBox{};
}

}  // namespace collsim::detail
