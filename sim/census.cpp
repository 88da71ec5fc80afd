#include "sim/census.hpp"

#include "algorithms/core/groups.hpp"
#include "algorithms/core/runtime.hpp"
#include "models/units/hash.hpp"
#include "sim/seating.hpp"

namespace collsim::sim {
namespace {

// A back end on which every action ends at once, whatever other ranks do.
class Solitude final : detail::Wire, detail::Executor, detail::Groups {
 public:
  explicit Solitude(const Seating& seating)
      : seating_(seating), runtime_(seating.layout(), *this, *this, this) {}

  void play(WorldRank rank) {
    runtime_.spawn(rank, call_once(runtime_.world(rank), &seating_.point()));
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
    return seating_.offers(engine, group);
  }
  void post(Action& action, const detail::GroupCall& /*call*/, detail::Group /*group*/) override {
    runtime_.complete(action);
  }

  const Seating& seating_;
  detail::Runtime runtime_;
};

}  // namespace

double sample_messages(const Point& point) {
  const int ranks = point.job.ranks();
  if (ranks == 1) return 0;
  const Seating seating(point);
  const int samples = std::min(32, (ranks + 7) / 8);
  double messages = 0;
  try {
    for (int sample = 0; sample < samples; ++sample) {
      // Never the root, which may send to all the rest.
      const std::uint64_t after_root =
          1 + scramble(1, static_cast<std::uint64_t>(sample)) % static_cast<unsigned>(ranks - 1);
      Solitude alone(seating);
      alone.play(WorldRank{(point.job.root + static_cast<int>(after_root)) % ranks});
      messages += alone.messages();
    }
  } catch (const std::exception&) {
    return 0;
  }
  return messages / samples * ranks;
}

}  // namespace collsim::sim
