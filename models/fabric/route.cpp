#include "models/fabric/route.hpp"

#include <utility>

namespace collsim {

void Route::merge(std::size_t start) {
  // Sorting the positions finds the repeats, and leaves each link at its first place.
  static thread_local std::vector<std::pair<LinkId, std::size_t>> places;
  places.clear();
  for (std::size_t at = start; at < hops.size(); ++at) places.emplace_back(hops[at].link, at);
  std::ranges::sort(places);
  for (auto place = places.begin(); place != places.end();) {
    Hop& first = hops[place->second];
    double share = 0;
    for (; place != places.end() && place->first == first.link; ++place)
      share += std::exchange(hops[place->second].share, -1.0F);
    first.share = static_cast<float>(share);
  }
  std::erase_if(hops, [](const Hop& hop) { return hop.share < 0; });
}

Bandwidth Route::narrowest(std::size_t first) const {
  Bandwidth least = limit;
  for (std::size_t at = first; at < hops.size(); ++at) {
    least = std::min(least, Bandwidth{hops[at].bandwidth.bytes_per_second / hops[at].share});
  }
  return least;
}

}  // namespace collsim
