#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "models/base/units.hpp"

namespace collsim {

enum class NodeId : std::int32_t {};
// One direction of a cable or bus: something that flows share. Numbered from 0 without gaps.
enum class LinkId : std::uint32_t {};
constexpr int number(NodeId node) { return static_cast<int>(node); }
constexpr std::size_t number(LinkId link) { return static_cast<std::size_t>(link); }

// Where a node's adapter meets the fabric.
struct Port {
  NodeId node{};
  int rail = 0;
  std::uint32_t entropy = 0;  // of a sender: what else a switch hashes, such as a UDP source port
};

struct Hop {
  LinkId link{};
  float share = 1;  // bytes on the link for each of the flow: less on parallel paths
  Bandwidth bandwidth;

  bool operator==(const Hop&) const = default;
};

struct Route {
  std::vector<Hop> hops;  // only links that have a limit; once merged, each once
  Time latency{};
  Time fabric_latency{};  // the part from adapter to adapter
  Bandwidth limit;        // on each flow, however idle the links
  // Of a route through host memory, the rates of the copy out of a GPU and of the copy into one;
  // zero where there is none. Then that of the stage between them.
  std::array<Bandwidth, 2> copies{Bandwidth{0}, Bandwidth{0}};
  Bandwidth between;

  bool operator==(const Route&) const = default;

  void add(std::size_t link, Bandwidth bandwidth, float share = 1) {
    if (!bandwidth.unlimited()) hops.push_back({static_cast<LinkId>(link), share, bandwidth});
  }
  // Sums the shares of a link that was added more than once, among the hops from `start` on.
  void merge(std::size_t start = 0);
  // The rate of a flow that has the hops from `first` on to itself.
  [[nodiscard]] Bandwidth narrowest(std::size_t first = 0) const;
  [[nodiscard]] bool is_staged() const {
    return copies[0] != Bandwidth{0} || copies[1] != Bandwidth{0};
  }
  void clear() {
    hops.clear();
    latency = fabric_latency = {};
    limit = between = {};
    copies = {Bandwidth{0}, Bandwidth{0}};
  }
};

}  // namespace collsim
