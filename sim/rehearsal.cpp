#include "algorithms/core/groups.hpp"
#include "algorithms/core/matcher.hpp"
#include "algorithms/core/runtime.hpp"
#include "sim/adapters.hpp"

namespace collsim::sim {
namespace {

using detail::Action;
using detail::Channel;

// A back end in which every action takes one round, so ranks keep roughly in step. Only handles are
// matched: an algorithm cannot see what else it receives. Its deadlocks are left to the timed run.
class Rehearsal final : detail::Wire, detail::Executor, detail::Groups {
 public:
  Rehearsal(const Seating& seating, Adapters& adapters)
      : seating_(seating),
        costs_(seating.machine().costs()),
        adapters_(adapters),
        runtime_(seating.layout(), *this, *this, this) {}

  void run() {
    const Point& point = seating_.point();
    for (int rank = 0; rank < seating_.layout().ranks(); ++rank) {
      if (seating_.plays(WorldRank{rank}))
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
    Channel channel;
    Action* attach = nullptr;
    Buffer exposed{};
    Handle* next_queued = nullptr;
  };

  void send(Action& action) override {
    if (action.kind == Action::expose) meet({Channel::outgoing(action), nullptr, action.source});
    transmit(action);
  }
  void receive(Action& action) override {
    if (action.kind == Action::attach) {
      meet({Channel::incoming(action), &action});
      return;
    }
    if (action.kind != Action::wait_signal && adapters_.registrations.matter()) {
      Transfer transfer = seating_.dispatch(action).transfer;
      if (seating_.point().transport == Transport::ud) transfer.service = Service::ud;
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
    return seating_.offers(engine, group);
  }
  void post(Action& action, const detail::GroupCall& /*call*/, detail::Group /*group*/) override {
    posted_.push_back(&action);
  }

  void meet(const Handle& half) {
    Handle* other = handles_.front(half.channel);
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
    const int lane =
        adapters_.initiators.take(rank, target, {}, {}).value_or(Initiators::Grant{}).lane;
    adapters_.initiators.give_back(rank, lane, {});
    return lane;
  }

  void transmit(Action& action) {
    posted_.push_back(&action);
    Dispatch dispatch = seating_.dispatch(action);
    if (dispatch.transfer.reach != Reach::other_node) return;
    Connections& connections = adapters_.connections;
    const Service service = dispatch.transfer.service = connections.open(dispatch).service;
    const Party& initiator = dispatch.initiator();
    const Party& responder = dispatch.responder();
    connections.misses_on_leaving(service, initiator, responder,
                                  use_initiator(initiator.rank, responder.rank));
    connections.misses_on_landing(service, initiator, responder);
    if (!costs_.uses_rdma(dispatch.transfer)) return;
    if (costs_.waits_for_receive(dispatch.transfer)) use_initiator(responder.rank, initiator.rank);
    if (!adapters_.registrations.matter()) return;
    adapters_.registrations.use(dispatch.source.rank, action.source, false, false);
    if (dispatch.transfer.verb != Verb::send)
      adapters_.registrations.use(dispatch.target.rank, action.target, true, false);
  }

  const Seating& seating_;
  const Costs& costs_;
  Adapters& adapters_;
  std::vector<Action*> posted_;
  detail::Pool<Handle> halves_;
  detail::Matcher<Handle> handles_;
  detail::Runtime runtime_;
};

}  // namespace

void warm_up(const Seating& seating, Adapters& adapters) {
  if (!adapters.connections.need_rehearsal() && !adapters.initiators.need_rehearsal() &&
      !adapters.registrations.need_rehearsal())
    return;
  adapters.connections.begin_rehearsal();
  Rehearsal(seating, adapters).run();
  adapters.connections.end_rehearsal();
  const Machine& machine = seating.machine();
  Route route;
  adapters.initiators.end_rehearsal([&](WorldRank rank, WorldRank target) {
    machine.route(seating.endpoint(rank, Memory::host), seating.endpoint(target, Memory::host),
                  route);
    return echo_over(route, machine.costs());
  });
}

}  // namespace collsim::sim
