#include "models/machine/nvlink_rings.hpp"

#include <algorithm>
#include <cmath>

namespace collsim {
namespace {

// Backtracks through Hamiltonian cycles, for a bounded time.
class RingSearch {
 public:
  using Order = std::vector<int>;

  // The slowest link has room for `rings_per_link` rings.
  RingSearch(const Node& node, const std::vector<RankBinding>& bindings, int rings_per_link)
      : size_(bindings.size()), free_(size_ * size_) {
    Bandwidth thinnest;
    for (const auto& [pair, rate] : node.gpu_to_gpu) thinnest = std::min(thinnest, rate);
    for (std::size_t index = 0; index < free_.size(); ++index) {
      const auto link = node.gpu_to_gpu.find(
          std::minmax(bindings[index / size_].gpu, bindings[index % size_].gpu));
      if (link == node.gpu_to_gpu.end()) continue;
      const double width =
          thinnest.unlimited() ? 1 : link->second.bytes_per_second / thinnest.bytes_per_second;
      free_[index] = rings_per_link * static_cast<int>(std::lround(std::min(width, 32.0)));
    }
    for (std::size_t to = 0; to < size_; ++to) max_ += static_cast<std::size_t>(free_[to]);
    max_ = std::min<std::size_t>(max_, 32);
  }

  std::vector<Order> run() {
    Order first{0};
    extend(first);
    return best_;
  }

  [[nodiscard]] std::size_t most() const { return max_; }

 private:
  int& free(int from, int to) {
    return free_[static_cast<std::size_t>(from) * size_ + static_cast<std::size_t>(to)];
  }

  void extend(Order& order) {
    const int last = order.back();
    for (int next = 0; std::cmp_less(next, size_) && best_.size() < max_ && steps_left_ > 0;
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
  std::vector<int> free_;  // unused ring capacity between each pair of ranks
  std::size_t max_ = 0;
  int steps_left_ = 200'000;
  std::vector<Order> found_;
  std::vector<Order> best_;
};

// Between nodes, a ring uses the adapters at its two ends. This search reorders and rotates the
// rings so that as many leading rings as possible share no adapter at either end.
class EndSearch {
 public:
  using Rings = std::vector<std::vector<int>>;

  EndSearch(Rings rings, const std::vector<RankBinding>& bindings)
      : bindings_(bindings), rings_(std::move(rings)), best_(rings_) {}

  Rings run() {
    place(0);
    return best_;
  }

 private:
  [[nodiscard]] int rail_of(int binding) const {
    return bindings_[static_cast<std::size_t>(binding)].rail;
  }

  void place(std::size_t placed) {
    if (placed > max_placed_) {
      max_placed_ = placed;
      best_ = rings_;
    }
    for (std::size_t other = placed; other < rings_.size() && steps_left_ > 0; ++other) {
      std::swap(rings_[placed], rings_[other]);
      for (std::size_t turn = 0; turn < bindings_.size(); ++turn, --steps_left_) {
        std::vector<int>& ring = rings_[placed];
        std::ranges::rotate(ring, ring.begin() + 1);
        const auto clashes = [&](const std::vector<int>& earlier) {
          return rail_of(earlier.front()) == rail_of(ring.front()) ||
                 rail_of(earlier.back()) == rail_of(ring.back());
        };
        if (std::none_of(rings_.begin(), rings_.begin() + static_cast<std::ptrdiff_t>(placed),
                         clashes))
          place(placed + 1);
      }
      std::swap(rings_[placed], rings_[other]);
    }
  }

  const std::vector<RankBinding>& bindings_;
  Rings rings_;
  Rings best_;
  std::size_t max_placed_ = 0;
  int steps_left_ = 50'000;
};

}  // namespace

std::vector<std::vector<int>> nvlink_rings(const Cluster& cluster,
                                           const std::vector<RankBinding>& bindings) {
  const Node& node = cluster.node();
  if (node.gpu_to_gpu.empty() || bindings.size() < 2 || bindings.size() > node.gpus.size())
    return {};
  RingSearch whole(node, bindings, 1);
  EndSearch::Rings rings = whole.run();
  // Four GPUs in a mesh have bandwidth for three rings, but only as six half-rate rings.
  if (rings.size() < whole.most()) {
    EndSearch::Rings halves = RingSearch(node, bindings, 2).run();
    if (halves.size() > 2 * rings.size()) rings = std::move(halves);
  }
  return EndSearch(std::move(rings), bindings).run();
}

}  // namespace collsim
