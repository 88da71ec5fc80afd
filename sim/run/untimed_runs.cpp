#include "sim/run/untimed_runs.hpp"

#include "algorithms/core/runtime.hpp"
#include "models/base/hash.hpp"

namespace collsim::sim {
namespace {

using detail::Action;
using detail::MatchKey;

// A back end on which every action ends at once, whatever other ranks do.
class UntimedBackend : detail::Wire, detail::Executor, detail::CollectiveOffload {
 public:
  explicit UntimedBackend(const RankMap& rank_map)
      : rank_map_(rank_map), runtime_(rank_map.layout(), *this, *this, this) {}

  void spawn(WorldRank rank) {
    runtime_.spawn(rank, call_once(runtime_.world(rank), &rank_map_.point()));
  }
  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }

 private:
  // An algorithm may fork before it first suspends, and a fork needs a running fiber. This wrapper
  // delays the call until its fiber runs.
  static Task call_once(Comm comm, const Point* point) {
    if (point->overlap.progress == ProgressMode::adapter) comm = comm.on_adapter();
    co_await point->variant(comm, call_for(point->job, comm.rank(), point->variant.settings));
  }

  virtual void communicate(Action& action) { runtime_.complete(action); }

  void send(Action& action) override { communicate(action); }
  void receive(Action& action) override { communicate(action); }
  void put(Action& action) override { communicate(action); }
  void get(Action& action) override { communicate(action); }
  void post(Action& action, const detail::GroupCall& /*call*/, detail::Group /*group*/) override {
    communicate(action);
  }
  bool offers(Offload engine, detail::Group group) override {
    return rank_map_.offers(engine, group);
  }
  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { runtime_.complete(action); }
  void reduce(Action& action) override { runtime_.complete(action); }

  const RankMap& rank_map_;
  detail::Runtime runtime_;
};

// Every message takes one round, so ranks keep roughly in step. Only an expose and its attach are
// matched, because the buffer handle that they pass is the only received data that an algorithm can
// inspect. Deadlocks are left for the timed run to find.
class WarmupPass final : public UntimedBackend {
 public:
  WarmupPass(const RankMap& rank_map, Nic& nic) : UntimedBackend(rank_map), nic_(nic) {}

  void run() {
    for (runtime().run(); !posted_.empty(); runtime().run()) {
      for (Action* action : posted_) runtime().complete(*action);
      posted_.clear();
    }
  }

 private:
  // An expose or an attach that waits for its counterpart.
  struct PendingHandle {
    MatchKey key;
    Action* attach = nullptr;
    Buffer exposed{};
    PendingHandle* next_queued = nullptr;
  };

  void communicate(Action& action) override {
    if (action.kind == Action::attach) {
      match({MatchKey::incoming(action), &action});
      return;
    }
    if (action.kind == Action::expose) match({MatchKey::outgoing(action), nullptr, action.source});
    if (action.kind != Action::wait_signal && action.kind != Action::offload) nic_.warm_up(action);
    posted_.push_back(&action);
  }

  void match(const PendingHandle& handle) {
    PendingHandle* other = unmatched_.front(handle.key);
    if (other == nullptr || (other->attach == nullptr) == (handle.attach == nullptr)) {
      unmatched_.push(handles_.take() = handle);
      return;
    }
    Action& attach = *(handle.attach != nullptr ? handle.attach : other->attach);
    attach.target = handle.attach != nullptr ? other->exposed : handle.exposed;
    posted_.push_back(&attach);
    unmatched_.erase(*other);
    handles_.give_back(*other);
  }

  Nic& nic_;
  std::vector<Action*> posted_;
  detail::Pool<PendingHandle> handles_;
  detail::Matcher<PendingHandle> unmatched_;
};

}  // namespace

void warm_up(const RankMap& rank_map, Nic& nic) {
  if (!nic.begin_warmup()) return;
  WarmupPass pass(rank_map, nic);
  for (int rank = 0; rank < rank_map.layout().ranks(); ++rank) {
    if (rank_map.is_simulated(WorldRank{rank})) pass.spawn(WorldRank{rank});
  }
  pass.run();
  nic.end_warmup();
}

double count_messages(const Point& point) {
  const int ranks = point.job.ranks();
  if (ranks == 1) return 0;
  const RankMap rank_map(point);
  const int samples = std::min(32, (ranks + 7) / 8);
  double messages = 0;
  try {
    for (int sample = 0; sample < samples; ++sample) {
      // The root is never sampled, since it may send to every other rank.
      const std::uint64_t after_root =
          1 + hash_mix(1, static_cast<std::uint64_t>(sample)) % static_cast<unsigned>(ranks - 1);
      UntimedBackend alone(rank_map);
      alone.spawn(WorldRank{(point.job.root + static_cast<int>(after_root)) % ranks});
      alone.runtime().run();
      messages += static_cast<double>(alone.runtime().traffic().messages);
    }
  } catch (const std::exception&) {
    return 0;
  }
  return messages / samples * ranks;
}

}  // namespace collsim::sim
