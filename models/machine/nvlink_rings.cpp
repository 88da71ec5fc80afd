#include "models/machine/nvlink_rings.hpp"

#include <algorithm>
#include <cmath>

namespace collsim {
namespace {

// Backtracks through Hamiltonian cycles, for a bounded time.
class RingSearch {
 public:
  using Order = std::vector<int>;

  RingSearch(const Node& node, const std::vector<Seat>& seats)
      : size_(seats.size()), free_(size_ * size_) {
    Bandwidth thinnest;
    for (const auto& [pair, rate] : node.gpu_to_gpu) thinnest = std::min(thinnest, rate);
    for (std::size_t index = 0; index < free_.size(); ++index) {
      const auto link =
          node.gpu_to_gpu.find(std::minmax(seats[index / size_].gpu, seats[index % size_].gpu));
      if (link == node.gpu_to_gpu.end()) continue;
      const double width =
          thinnest.unlimited() ? 1 : link->second.bytes_per_second / thinnest.bytes_per_second;
      free_[index] = static_cast<int>(std::lround(std::min(width, 32.0)));
    }
    for (std::size_t to = 0; to < size_; ++to) most_ += static_cast<std::size_t>(free_[to]);
    most_ = std::min<std::size_t>(most_, 32);
  }

  std::vector<Order> run() {
    Order first{0};
    extend(first);
    return best_;
  }

 private:
  int& free(int from, int to) {
    return free_[static_cast<std::size_t>(from) * size_ + static_cast<std::size_t>(to)];
  }

  void extend(Order& order) {
    const int last = order.back();
    for (int next = 0; std::cmp_less(next, size_) && best_.size() < most_ && steps_left_ > 0;
         ++next) {
      const bool closes = order.size() == size_ && next == 0;
      if (free(last, next) == 0 || (!closes && std::ranges::count(order, next) > 0)) continue;
      --steps_left_;
      --free(last, next);
      if (closes) {
        found_.push_back(order);
        if (found_.size() > best_.size()) best_ = found_;
        Order another{0};
        extend(another);
        found_.pop_back();
      } else {
        order.push_back(next);
        extend(order);
        order.pop_back();
      }
      ++free(last, next);
    }
  }

  std::size_t size_;
  std::vector<int> free_;  // links, from each seat to each
  std::size_t most_ = 0;
  int steps_left_ = 200'000;
  std::vector<Order> found_;
  std::vector<Order> best_;
};

}  // namespace

std::vector<std::vector<int>> nvlink_rings(const Cluster& cluster, const std::vector<Seat>& seats) {
  const Node& node = cluster.node();
  if (node.gpu_to_gpu.empty() || seats.size() < 2 || seats.size() > node.gpus.size()) return {};
  std::vector<std::vector<int>> rings = RingSearch(node, seats).run();

  // Between nodes, a ring uses the adapters at both of its ends.
  std::vector<int> entries(static_cast<std::size_t>(cluster.rails()));
  std::vector<int> exits = entries;
  const auto rail_of = [&](int seat) {
    return static_cast<std::size_t>(seats[static_cast<std::size_t>(seat)].rail);
  };
  for (std::vector<int>& ring : rings) {
    const auto load_from = [&](std::size_t start) {
      return entries[rail_of(ring[start])] +
             exits[rail_of(ring[(start + ring.size() - 1) % ring.size()])];
    };
    std::size_t best = 0;
    for (std::size_t start = 1; start < ring.size(); ++start) {
      if (load_from(start) < load_from(best)) best = start;
    }
    std::ranges::rotate(ring, ring.begin() + static_cast<std::ptrdiff_t>(best));
    ++entries[rail_of(ring.front())];
    ++exits[rail_of(ring.back())];
  }
  return rings;
}

}  // namespace collsim
