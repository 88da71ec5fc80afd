#include "emu/fabric/router.hpp"

namespace collsim::emu {

Port::Port(const ProviderInfo& provider_info, Arena& arena, const GpuDevice* device, int rank,
           int ranks, const EagerLimits& limits)
    : adapter(provider_info),
      endpoint(provider_info, arena, device),
      protocol(endpoint, arena, rank, ranks, limits) {}

Router::Router(Ports ports, WorldRank rank) : ports_(std::move(ports)), rank_(rank) {
  if (ports_.shared_memory) activate(*ports_.shared_memory);
  if (ports_.cross_rail) {
    activate(*ports_.cross_rail);
  } else {
    for (const int rail : ports_.nearest_rails)
      activate(*ports_.rails[static_cast<std::size_t>(rail)]);
  }
  always_polled_ = polled_.size();
}

std::vector<Port*> Router::all_ports() const {
  std::vector<Port*> all;
  all.reserve(ports_.rails.size() + 2);
  for (const std::unique_ptr<Port>& rail : ports_.rails) all.push_back(rail.get());
  if (ports_.cross_rail) all.push_back(ports_.cross_rail.get());
  if (ports_.shared_memory) all.push_back(ports_.shared_memory.get());
  return all;
}

std::vector<Port*> Router::ports_for(const MatchKey& key) const {
  if (ports_.shared_memory && is_on_node(key)) return {ports_.shared_memory.get()};
  std::vector<Port*> ports = all_ports();
  std::erase(ports, ports_.shared_memory.get());
  return ports;
}

void Router::deactivate_rails() {
  for (; polled_.size() > always_polled_; polled_.pop_back()) polled_.back()->is_polled = false;
}

bool Router::poll() {
  bool is_active = false;
  // A completion may activate another port, which would invalidate an iterator.
  const std::size_t count = polled_.size();
  for (std::size_t index = 0; index < count; ++index)
    is_active = polled_[index]->protocol.poll() || is_active;
  return is_active;
}

}  // namespace collsim::emu
