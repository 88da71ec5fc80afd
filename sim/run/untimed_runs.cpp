#include "sim/run/untimed_runs.hpp"

#include "models/base/hash.hpp"
#include "sim/run/untimed_backend.hpp"

namespace collsim::sim {
namespace {

using detail::MatchKey;

// Every message takes one round, so ranks keep roughly in step. Only an expose and its attach are
// matched, because the buffer handle that they pass is the only received data that an algorithm can
// inspect. Deadlocks are left for the timed run to find.
class WarmupPass final : public UntimedBackend {
 public:
  WarmupPass(const RankMap& rank_map, Nic& nic, bool shortens_loops)
      : UntimedBackend(rank_map, shortens_loops), nic_(nic) {}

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
    if (rank_map_.symmetry().copies() > 1) warm_up_copies(action);
    posted_.push_back(&action);
  }

  // In a folded run, the NICs must also see the copies of each message that a simulated rank
  // receives, or relays.
  void warm_up_copies(const Action& action) {
    if (action.kind != Action::send && action.kind != Action::signal) return;
    warm_up_copy_at(action.peer, action);
    if (const SendDescriptor send = rank_map_.describe(action); send.is_relayed())
      warm_up_copy_at(send.relay, action);
  }

  void warm_up_copy_at(WorldRank rank, Action action) {
    const Symmetry& symmetry = rank_map_.symmetry();
    const Layout& layout = rank_map_.layout();
    const Symmetry::Rotation back = symmetry.to_representative(layout, rank);
    if (back == Symmetry::Rotation{}) return;
    action.rank = symmetry.rotated(layout, action.rank, back);
    action.peer = symmetry.rotated(layout, action.peer, back);
    nic_.warm_up(action);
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

bool warm_up(const RankMap& rank_map, Nic& nic, bool shortens_loops) {
  const bool is_folded = rank_map.symmetry().copies() > 1;
  if (!nic.begin_warmup() && !is_folded) return false;
  WarmupPass pass(rank_map, nic, shortens_loops);
  for (int rank = 0; rank < rank_map.layout().ranks(); ++rank) {
    if (rank_map.is_simulated(WorldRank{rank})) pass.spawn(WorldRank{rank});
  }
  pass.run();
  nic.end_warmup();
  return pass.has_shortened_loops();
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
      UntimedBackend alone(rank_map, true);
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
