#include "algorithms/core/collective_offload.hpp"
#include "algorithms/core/matcher.hpp"
#include "algorithms/core/runtime.hpp"
#include "sim/nic/nic.hpp"

namespace collsim::sim {
namespace {

using detail::Action;
using detail::MatchKey;

// A back end in which every action takes one round, so ranks keep roughly in step. Only handles are
// matched: an algorithm cannot see what else it receives. Its deadlocks are left to the timed run.
class WarmupPass final : detail::Wire, detail::Executor, detail::CollectiveOffload {
 public:
  WarmupPass(const RankMap& rank_map, Adapters& adapters)
      : rank_map_(rank_map),
        costs_(rank_map.machine().costs()),
        adapters_(adapters),
        runtime_(rank_map.layout(), *this, *this, this) {}

  void run() {
    const Point& point = rank_map_.point();
    for (int rank = 0; rank < rank_map_.layout().ranks(); ++rank) {
      if (rank_map_.plays(WorldRank{rank}))
        runtime_.spawn(WorldRank{rank}, call_once(runtime_.world(WorldRank{rank}), &point));
    }
    for (runtime_.run(); !posted_.empty(); runtime_.run()) {
      for (Action* action : posted_) runtime_.complete(*action);
      posted_.clear();
    }
  }

 private:
  // Whichever of an expose and its attach comes first.
  struct Handle {
    MatchKey key;
    Action* attach = nullptr;
    Buffer exposed{};
    Handle* next_queued = nullptr;
  };

  void send(Action& action) override {
    if (action.kind == Action::expose) meet({MatchKey::outgoing(action), nullptr, action.source});
    transmit(action);
  }
  void receive(Action& action) override {
    if (action.kind == Action::attach) {
      meet({MatchKey::incoming(action), &action});
      return;
    }
    if (action.kind != Action::wait_signal && adapters_.registrations.matter()) {
      Transfer transfer = rank_map_.descriptor(action).transfer;
      if (rank_map_.point().transport == Transport::ud) transfer.qp_type = QpType::ud;
      if (costs_.uses_rdma(transfer))
        adapters_.registrations.use(action.rank, action.target, true, false);
    }
    posted_.push_back(&action);
  }
  void put(Action& action) override { transmit(action); }
  void get(Action& action) override { transmit(action); }
  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { runtime_.complete(action); }
  void reduce(Action& action) override { runtime_.complete(action); }
  bool offers(Offload engine, detail::Group group) override {
    return rank_map_.offers(engine, group);
  }
  void post(Action& action, const detail::GroupCall& /*call*/, detail::Group /*group*/) override {
    posted_.push_back(&action);
  }

  void meet(const Handle& half) {
    Handle* other = handles_.front(half.key);
    if (other == nullptr || (other->attach == nullptr) == (half.attach == nullptr)) {
      handles_.push(halves_.take() = half);
      return;
    }
    Action& attach = *(half.attach != nullptr ? half.attach : other->attach);
    attach.target = half.attach != nullptr ? other->exposed : half.exposed;
    posted_.push_back(&attach);
    handles_.erase(*other);
    halves_.give_back(*other);
  }

  int use_initiator(WorldRank rank, WorldRank target) {
    if (!adapters_.initiators.are_scarce()) return -1;
    const int dci =
        adapters_.initiators.take(rank, target, {}, {}).value_or(DcInitiators::Grant{}).dci;
    adapters_.initiators.give_back(rank, dci, {});
    return dci;
  }

  void transmit(Action& action) {
    posted_.push_back(&action);
    SendDescriptor descriptor = rank_map_.descriptor(action);
    if (descriptor.transfer.locality != PeerLocality::other_node) return;
    Connections& connections = adapters_.connections;
    const QpType qp_type = descriptor.transfer.qp_type = connections.open(descriptor).qp_type;
    const MessageEnd& initiator = descriptor.initiator();
    const MessageEnd& responder = descriptor.responder();
    connections.misses_on_leaving(qp_type, initiator, responder,
                                  use_initiator(initiator.rank, responder.rank));
    connections.misses_on_landing(qp_type, initiator, responder);
    if (!costs_.uses_rdma(descriptor.transfer)) return;
    if (costs_.waits_for_receive(descriptor.transfer))
      use_initiator(responder.rank, initiator.rank);
    if (!adapters_.registrations.matter()) return;
    adapters_.registrations.use(descriptor.source.rank, action.source, false, false);
    if (descriptor.transfer.verb != Verb::send)
      adapters_.registrations.use(descriptor.target.rank, action.target, true, false);
  }

  const RankMap& rank_map_;
  const Costs& costs_;
  Adapters& adapters_;
  std::vector<Action*> posted_;
  detail::Pool<Handle> halves_;
  detail::Matcher<Handle> handles_;
  detail::Runtime runtime_;
};

}  // namespace

void warm_up(const RankMap& rank_map, Adapters& adapters) {
  if (!adapters.connections.needs_warmup() && !adapters.initiators.needs_warmup() &&
      !adapters.registrations.needs_warmup())
    return;
  adapters.connections.begin_warmup();
  WarmupPass(rank_map, adapters).run();
  adapters.connections.end_warmup();
  const Machine& machine = rank_map.machine();
  Route route;
  adapters.initiators.end_warmup([&](WorldRank rank, WorldRank target) {
    machine.route(rank_map.endpoint(rank, Memory::host), rank_map.endpoint(target, Memory::host),
                  route);
    return rtt_over(route, machine.costs());
  });
}

}  // namespace collsim::sim
