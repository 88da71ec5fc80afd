#pragma once

#include <map>
#include <set>
#include <tuple>

#include "traces/replay/program.hpp"

namespace collsim::replay {

// One rank's outstanding requests. A trace does not say whether a test succeeded, but SMPI records
// no wait after a successful test. So a request with no wait was completed by its last test.
class SimGridRequests {
 public:
  using Key = std::tuple<int, int, std::uint64_t>;  // sender, receiver and tag

  void add(const Key& key, Step step);
  [[nodiscard]] bool has(const Key& key) const;
  [[nodiscard]] std::optional<Key> oldest() const;
  // `test` is the step that stands for the call.
  void note_test(const Key& key, Step test);
  // Removes a request, which must exist, and returns its step.
  Step take(const Key& key);
  // Removes the requests of a waitall. `count` is their number, if the trace gives it.
  std::vector<Step> take_all(std::optional<std::size_t> count);
  // Called at the end of the rank's trace.
  void complete_by_tests(Program& program) const;

 private:
  using Entry = std::pair<Key, Step>;

  void presume_complete(const Entry& entry);

  std::set<Entry> pending_;
  std::map<Step, Key> by_age_;  // the pending requests, oldest first
  std::set<Entry> presumed_complete_;
  std::map<Step, Step> last_tests_;  // by request
};

}  // namespace collsim::replay
