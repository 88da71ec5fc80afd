#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/units/units.hpp"

namespace collsim {

enum class NodeId : std::int32_t {};
// One direction of a cable or bus: something that flows share. Numbered from 0 without gaps.
enum class LinkId : std::uint32_t {};
constexpr int number(NodeId node) { return static_cast<int>(node); }
constexpr std::size_t number(LinkId link) { return static_cast<std::size_t>(link); }

struct Route {
  std::vector<LinkId> links;  // each once, and only those that have a limit
  Time latency{};
  Bandwidth narrowest;

  void add(std::size_t link, Bandwidth bandwidth) {
    if (bandwidth.unlimited()) return;
    links.push_back(static_cast<LinkId>(link));
    narrowest = std::min(narrowest, bandwidth);
  }
  void clear() {
    links.clear();
    latency = {};
    narrowest = {};
  }
};

}  // namespace collsim
