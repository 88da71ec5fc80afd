#pragma once

#include <algorithm>
#include <map>

namespace collsim {

template <class T>
class Tally {
 public:
  void add(const T& value) { ++counts_[value]; }
  [[nodiscard]] bool empty() const { return counts_.empty(); }
  // The larger value wins a tie.
  [[nodiscard]] T commonest() const {
    return std::max_element(counts_.rbegin(), counts_.rend(),
                            [](const auto& a, const auto& b) { return a.second < b.second; })
        ->first;
  }

 private:
  std::map<T, int> counts_;
};

}  // namespace collsim
