#include "models/fabric/route.hpp"

namespace collsim {

void Route::merge() {
  // A short route keeps its order, for people to read.
  constexpr std::size_t longest_in_order = 16;
  if (hops.size() > longest_in_order) std::ranges::sort(hops, {}, &Hop::link);
  for (auto hop = hops.begin(); hops.size() <= longest_in_order && hop != hops.end(); ++hop) {
    const auto twin = std::find_if(hop + 1, hops.end(),
                                   [&](const Hop& other) { return other.link == hop->link; });
    if (twin != hops.end()) std::rotate(hop + 1, twin, twin + 1);
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < hops.size(); ++kept) {
    Hop sum = hops[at];
    double share = 0;
    for (; at < hops.size() && hops[at].link == sum.link; ++at) share += hops[at].share;
    sum.share = static_cast<float>(share);
    hops[kept] = sum;
  }
  hops.resize(kept);
}

Bandwidth Route::narrowest(std::size_t first) const {
  Bandwidth least = limit;
  for (std::size_t at = first; at < hops.size(); ++at) {
    least = std::min(least, Bandwidth{hops[at].bandwidth.bytes_per_second / hops[at].share});
  }
  return least;
}

}  // namespace collsim
