#include "sim/nic/registration_cache.hpp"

namespace collsim::sim {
namespace {

constexpr Bytes page_size = 4096;

}  // namespace

RegistrationCache::RegistrationCache(const RankMap& rank_map)
    : is_cold_(rank_map.point().is_cold),
      keys_(rank_map.system().deferred_reads()),
      is_on_demand_(
          keys_.collect([&] { return rank_map.system().get(param::registration) == "odp"; })),
      capacity_(is_on_demand_ ? largest_size : keys_.collect([&] {
        return rank_map.system().get(param::registration_cache);
      })),
      latency_(rank_map.system().tracked(is_on_demand_ ? param::fault_latency
                                                       : param::registration_latency)),
      bandwidth_(rank_map.system().tracked(is_on_demand_ ? param::fault_bandwidth
                                                         : param::registration_bandwidth)),
      retry_(rank_map.system().tracked(param::fault_retry)),
      umr_setup_(rank_map.system().tracked(param::umr_setup)) {}

RegistrationCache::Cost RegistrationCache::use(WorldRank rank, const Buffer& buffer,
                                               bool is_written, bool by_umr) {
  // An allocator hands the same memory back, so all scratch counts as one buffer.
  const detail::RegionId region =
      std::min(detail::BufferAccess::region(buffer),
               static_cast<detail::RegionId>(detail::Region::first_scratch));
  const Bytes first = detail::BufferAccess::offset(buffer) * size_of(buffer.datatype());
  Cache& cache = caches_[rank];
  const Bytes added = cache.add({region, first / page_size * page_size},
                                (first + buffer.bytes() + page_size - 1) / page_size * page_size);
  while (is_limited() && cache.size > capacity_) cache.drop(cache.ranges.find(cache.lru.front()));
  if (added == 0) return {};
  const Time mapping = latency_() + bandwidth_().time_for(added);
  const Time layout = by_umr ? umr_setup_() : Time{};
  if (is_on_demand_) return {layout, mapping + (is_written ? retry_() : Time{})};
  return {layout + mapping};
}

// The new range is merged with those that it overlaps, and becomes the most recently used.
Bytes RegistrationCache::Cache::add(Start start, Bytes end) {
  auto range = ranges.upper_bound(start);
  if (range != ranges.begin()) {
    const auto before = std::prev(range);
    if (before->first.first == start.first && before->second.end > start.second) range = before;
  }
  const Bytes size_before = size;
  while (range != ranges.end() && range->first < Start{start.first, end}) {
    start = std::min(start, range->first);
    end = std::max(end, range->second.end);
    range = drop(range);
  }
  ranges.emplace(start, Range{end, lru.insert(lru.end(), start)});
  size += end - start.second;
  return size - size_before;
}

auto RegistrationCache::Cache::drop(std::map<Start, Range>::iterator range)
    -> std::map<Start, Range>::iterator {
  size -= range->second.end - range->first.second;
  lru.erase(range->second.lru_entry);
  return ranges.erase(range);
}

}  // namespace collsim::sim
