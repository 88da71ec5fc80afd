#include "sim/run/message_count.hpp"

#include "algorithms/core/collective_offload.hpp"
#include "algorithms/core/runtime.hpp"
#include "models/base/hash.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {
namespace {

// A back end on which every action ends at once, whatever other ranks do.
class MessageCounter final : detail::Wire, detail::Executor, detail::CollectiveOffload {
 public:
  explicit MessageCounter(const RankMap& rank_map)
      : rank_map_(rank_map), runtime_(rank_map.layout(), *this, *this, this) {}

  void play(WorldRank rank) {
    runtime_.spawn(rank, call_once(runtime_.world(rank), &rank_map_.point()));
    runtime_.run();
  }
  [[nodiscard]] double messages() const { return static_cast<double>(runtime_.traffic().messages); }

 private:
  using Action = detail::Action;

  void send(Action& action) override { runtime_.complete(action); }
  void receive(Action& action) override { runtime_.complete(action); }
  void put(Action& action) override { runtime_.complete(action); }
  void get(Action& action) override { runtime_.complete(action); }
  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { runtime_.complete(action); }
  void reduce(Action& action) override { runtime_.complete(action); }
  bool offers(Offload engine, detail::Group group) override {
    return rank_map_.offers(engine, group);
  }
  void post(Action& action, const detail::GroupCall& /*call*/, detail::Group /*group*/) override {
    runtime_.complete(action);
  }

  const RankMap& rank_map_;
  detail::Runtime runtime_;
};

}  // namespace

double count_messages(const Point& point) {
  const int ranks = point.job.ranks();
  if (ranks == 1) return 0;
  const RankMap rank_map(point);
  const int samples = std::min(32, (ranks + 7) / 8);
  double messages = 0;
  try {
    for (int sample = 0; sample < samples; ++sample) {
      // Never the root, which may send to all the rest.
      const std::uint64_t after_root =
          1 + hash_mix(1, static_cast<std::uint64_t>(sample)) % static_cast<unsigned>(ranks - 1);
      MessageCounter alone(rank_map);
      alone.play(WorldRank{(point.job.root + static_cast<int>(after_root)) % ranks});
      messages += alone.messages();
    }
  } catch (const std::exception&) {
    return 0;
  }
  return messages / samples * ranks;
}

}  // namespace collsim::sim
