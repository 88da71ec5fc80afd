#pragma once

#include <array>
#include <memory>
#include <vector>

namespace collsim::detail {

// Objects at stable addresses, reused last in, first out to stay in cache. A reused object keeps
// its old contents.
template <class T>
class Pool {
 public:
  T& take() {
    if (free_.empty()) grow();
    T& item = *free_.back();
    free_.pop_back();
    return item;
  }
  void give_back(T& item) { free_.push_back(&item); }

  // Visits every object, taken or not.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& chunk : chunks_) {
      for (T& item : *chunk) visit(item);
    }
  }

 private:
  using Chunk = std::array<T, 64>;

  void grow() {
    Chunk& chunk = *chunks_.emplace_back(std::make_unique<Chunk>());
    for (auto item = chunk.rbegin(); item != chunk.rend(); ++item) free_.push_back(&*item);
  }

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::vector<T*> free_;
};

}  // namespace collsim::detail
