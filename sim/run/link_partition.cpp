#include "sim/run/link_partition.hpp"

#include <algorithm>

#include "models/base/hash.hpp"

namespace collsim::sim {

bool LinkPartition::are_congruent(const Route& a, const Route& b) {
  const auto costs_of = [](const Route& route) {
    return std::tie(route.latency, route.fabric_latency, route.limit, route.copies, route.between);
  };
  return costs_of(a) == costs_of(b) &&
         std::ranges::equal(a.hops, b.hops, [](const Hop& first, const Hop& second) {
           return first.share == second.share && first.bandwidth == second.bandwidth;
         });
}

std::uint32_t LinkPartition::root_of(std::uint32_t link) {
  while (links_[link].parent != 0) link = links_[link].parent - 1;
  return link;
}

void LinkPartition::add_route(const Route& route) {
  ++routes_;
  classify_turns();
  hops_.clear();
  for (const Hop& hop : route.hops) hops_.push_back(static_cast<std::uint32_t>(hop.link));
  add_copy(route);
}

void LinkPartition::add_turns(const Route& copy) {
  turn_finder_->find(copy, turns_);
  std::erase_if(turns_, std::mem_fn(&Turn::is_own));
  if (copies_of_turn_.empty()) copies_of_turn_.resize(turns_.size());
  turns_differ_ |= turns_.size() != copies_of_turn_.size();
  for (std::size_t at = 0; !turns_differ_ && at < turns_.size(); ++at)
    copies_of_turn_[at].push_back(turn_name(turns_[at]));
}

// The copies of one turn are its whole class.
void LinkPartition::classify_turns() {
  for (std::vector<std::uint64_t>& names : std::exchange(copies_of_turn_, {})) {
    if (names.empty()) continue;
    const auto key = keys_.try_emplace(std::ranges::min(names), keys_.size()).first->second;
    turn_classes_[names.front()] = {key,
                                    static_cast<float>(std::ranges::count(names, names.front()))};
  }
}

std::optional<TurnClasses> LinkPartition::turn_classes() {
  classify_turns();
  return turns_differ_ ? std::nullopt : std::optional(std::move(turn_classes_));
}

void LinkPartition::add_copy(const Route& copy) {
  if (turn_finder_ != nullptr) add_turns(copy);
  for (std::size_t at = 0; at < hops_.size(); ++at) {
    const auto link = static_cast<std::uint32_t>(copy.hops[at].link);
    links_[link].signature += hash_mix(routes_ << 20U, at);
    std::uint32_t larger = root_of(hops_[at]);
    std::uint32_t smaller = root_of(link);
    if (larger == smaller) continue;
    if (links_[larger].size < links_[smaller].size) std::swap(larger, smaller);
    links_[smaller].parent = larger + 1;
    links_[larger].size += links_[smaller].size;
  }
}

std::vector<LinkClass> LinkPartition::classes(int copies) {
  std::vector<LinkClass> classes(links_.size());
  for (std::uint32_t link = 0; link < links_.size(); ++link) {
    const std::uint32_t root = root_of(link);
    if (links_[link].signature != links_[root].signature) return {};
    // A link that no message crosses is inside a node, and only that node's own copies load it.
    const double weight =
        links_[link].signature == 0 ? 1 : static_cast<double>(copies) / links_[root].size;
    classes[link] = {static_cast<LinkId>(root), static_cast<float>(weight)};
  }
  return classes;
}

}  // namespace collsim::sim
