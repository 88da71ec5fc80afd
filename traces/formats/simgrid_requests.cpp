#include "traces/formats/simgrid_requests.hpp"

namespace collsim::replay {
namespace {

// The oldest request with that key, or the end.
auto oldest_with(const auto& entries, const SimGridRequests::Key& key) {
  const auto found = entries.lower_bound({key, 0});
  return found != entries.end() && found->first == key ? found : entries.end();
}

}  // namespace

// A polling loop reuses one key, so a tested request with the same key must have completed.
void SimGridRequests::add(const Key& key, Step step) {
  if (const auto earlier = oldest_with(pending_, key);
      earlier != pending_.end() && last_tests_.contains(earlier->second))
    presume_complete(*earlier);
  pending_.emplace(key, step);
  by_age_.emplace(step, key);
}

bool SimGridRequests::has(const Key& key) const {
  return oldest_with(pending_, key) != pending_.end() ||
         oldest_with(presumed_complete_, key) != presumed_complete_.end();
}

std::optional<SimGridRequests::Key> SimGridRequests::oldest() const {
  if (by_age_.empty()) return std::nullopt;
  return by_age_.begin()->second;
}

void SimGridRequests::note_test(const Key& key, Step test) {
  if (const auto found = oldest_with(pending_, key); found != pending_.end())
    last_tests_[found->second] = test;
}

Step SimGridRequests::take(const Key& key) {
  auto& entries = oldest_with(pending_, key) != pending_.end() ? pending_ : presumed_complete_;
  const Step step = entries.extract(oldest_with(entries, key)).value().second;
  by_age_.erase(step);
  last_tests_.erase(step);
  return step;
}

std::vector<Step> SimGridRequests::take_all(std::optional<std::size_t> count) {
  std::size_t surplus = by_age_.size() - std::min(count.value_or(SIZE_MAX), by_age_.size());
  std::vector<Step> steps;
  for (const auto& [step, key] : std::exchange(by_age_, {})) {
    if (surplus > 0 && last_tests_.contains(step)) {
      --surplus;
      presume_complete({key, step});
    } else {
      last_tests_.erase(step);
      steps.push_back(step);
    }
  }
  pending_.clear();
  return steps;
}

void SimGridRequests::complete_by_tests(Program& program) const {
  for (const auto& [request, test] : last_tests_) program.order(request, test);
}

void SimGridRequests::presume_complete(const Entry& entry) {
  const Entry kept = *presumed_complete_.insert(entry).first;
  by_age_.erase(kept.second);
  pending_.erase(kept);
}

}  // namespace collsim::replay
