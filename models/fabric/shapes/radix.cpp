#include "models/fabric/shapes/radix.hpp"

#include <cmath>

#include "models/fabric/params.hpp"

namespace collsim {
namespace {

// Keeps a ratio such as 5:3 from rounding a whole count the wrong way.
constexpr double ratio_rounding = 1e-9;

bool is_from_user(const System& system, std::string_view key) {
  const System::Entry* entry = system.find(key);
  return entry != nullptr && !entry->from_preset;
}

}  // namespace

Radix::Radix(const System& system)
    : system_(system),
      is_users_(is_from_user(system, param::radix.key) && system.get(param::radix) != 0),
      ports_(static_cast<unsigned>(system.get(param::radix))) {
  // Whoever gives both sides of a leaf describes other switches than the preset's.
  if (!is_users_ && is_from_user(system, param::hosts_per_leaf.key) &&
      is_from_user(system, param::uplinks_per_leaf.key))
    ports_ = 0;
}

double Radix::taper() const { return system_.get(param::taper).value; }

bool Radix::is_given(const Param<int>& key) const {
  const System::Entry* entry = system_.find(key.key);
  return entry != nullptr && !(is_users_ && entry->from_preset) && system_.get(key) != 0;
}

unsigned Radix::count(const Param<int>& key, std::size_t otherwise) const {
  if (is_given(key)) return static_cast<unsigned>(system_.get(key));
  return static_cast<unsigned>(std::clamp<std::size_t>(otherwise, 1, 1U << 31U));
}

unsigned Radix::uplinks_for(std::size_t downlinks) const {
  const double uplinks = std::ceil(static_cast<double>(downlinks) / taper() - ratio_rounding);
  return static_cast<unsigned>(std::clamp<double>(uplinks, 1, param::max_ports));
}

Radix::Leaf Radix::leaf(unsigned ports_per_node) const {
  const auto whole = [](double count) { return static_cast<unsigned>(count + ratio_rounding); };
  Leaf leaf{};
  if (ports_ == 0) {
    leaf = {static_cast<unsigned>(system_.get(param::hosts_per_leaf)),
            static_cast<unsigned>(system_.get(param::uplinks_per_leaf))};
  } else {
    const unsigned up = std::max(1U, whole(ports_ / (taper() + 1)));
    const unsigned down = std::min(ports_ - up, whole(up * taper()));
    leaf = {count(param::hosts_per_leaf, down / ports_per_node), up};
  }
  const System::Entry* taper = system_.find(param::taper.key);
  if (is_given(param::uplinks_per_leaf) &&
      (taper == nullptr || taper->layer <= system_.find(param::uplinks_per_leaf.key)->layer))
    return {leaf.hosts, count(param::uplinks_per_leaf, 0)};
  // Fewer or more nodes under a preset's leaf leave its uplinks as they are.
  const bool follows_hosts =
      taper != nullptr || is_users_ || (ports_ != 0 && !is_given(param::hosts_per_leaf));
  if (follows_hosts) leaf.uplinks = uplinks_for(std::size_t{leaf.hosts} * ports_per_node);
  return leaf;
}

}  // namespace collsim
