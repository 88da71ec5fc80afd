#pragma once

#include <map>
#include <set>
#include <tuple>

#include "traces/replay/program.hpp"

namespace collsim::replay {

// One rank's non-blocking operations that are under way. A trace does not say whether a test
// succeeded, but SMPI records no wait after one that did. So a request that is never waited for was
// completed by its last test.
class SimGridRequests {
 public:
  using Key = std::tuple<int, int, std::uint64_t>;  // sender, receiver and tag

  void add(const Key& key, Step step);
  [[nodiscard]] bool has(const Key& key) const;
  [[nodiscard]] std::optional<Key> oldest() const;
  // `test` is the step that stands for the call.
  void note_test(const Key& key, Step test);
  // The step to wait for, of a key that it has.
  Step take(const Key& key);
  // For a waitall on `count` requests, where that is known.
  std::vector<Step> take_all(std::optional<std::size_t> count);
  // At the rank's end.
  void complete_by_tests(Program& program) const;

 private:
  using Entry = std::pair<Key, Step>;

  void presume_complete(const Entry& entry);

  std::set<Entry> pending_;
  std::map<Step, Key> by_age_;  // the same
  std::set<Entry> presumed_complete_;
  std::map<Step, Step> last_tests_;  // by request
};

}  // namespace collsim::replay
