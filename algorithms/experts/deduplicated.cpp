// DeepEP's normal mode: a token crosses the network once for each NVLink domain that it visits, on
// its source's rail, and crosses NVLink once for each rank. A rank is source, relay and host at
// once.
#include <cmath>

#include "algorithms/catalogue.hpp"
#include "algorithms/experts/expert_kernel.hpp"
#include "algorithms/experts/relay_plan.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// The state that the concurrent roles of one rank share.
class RelayedCall {
 protected:
  using Picks = TokenRouting::Picks;
  using enum ExpertKernel::Stream;

  RelayedCall(const Comm& comm, const Call& call, const Buffer& own_tokens)
      : comm_(comm), call_(call), own_tokens_(own_tokens) {}

  // Along the rails, and then within the domain. Before a combine this is only a barrier, which
  // shows that the queues are free. The counts are a few bytes, so the messages are empty.
  Task exchange_counts() {
    const Buffer none = own_tokens_.first(0);
    Batch requests;
    for (const int source : plan_.sources) requests.post(kernel_.recv(counts, none, source));
    for (const int relay : plan_.relays) requests.post(kernel_.send(counts, none, relay));
    co_await requests.drain();
    for (const int peer : plan_.neighbours) {
      requests.post(kernel_.recv(relayed_counts, none, peer));
      requests.post(kernel_.send(relayed_counts, none, peer));
    }
    co_await requests.drain();
  }

  [[nodiscard]] Buffer own_block(Picks picks) const {
    return routing_.block_of(own_tokens_, picks.front().block);
  }
  // The number of elements in one block for each entry.
  [[nodiscard]] std::uint64_t count_of(const std::vector<Picks>& entries) const {
    std::uint64_t count = 0;
    for (const Picks picks : entries) count += own_block(picks).count();
    return count;
  }
  // Cuts room for the picks' block from the front of `room`.
  Buffer take_block(Buffer& room, Picks picks) const {
    const Buffer taken = room.first(own_block(picks).count());
    room = room.slice(taken.count(), room.count() - taken.count());
    return taken;
  }

  // A block in a buffer, once `request` is complete.
  struct Arrival {
    Buffer data;
    Request request{};
  };

  Comm comm_;
  Call call_;
  Buffer own_tokens_;
  int rank_ = comm_.rank();
  const TokenRouting& routing_ = *call_.routing;
  ExpertKernel kernel_{comm_, call_};
  RelayPlan plan_{comm_, routing_};
};

class RelayedDispatch : RelayedCall {
 public:
  RelayedDispatch(const Comm& comm, const Call& call) : RelayedCall(comm, call, call.input) {}

  Task run() {
    co_await exchange_counts();
    Request relay = comm_.fork([this](Comm) { return as_relay(); });
    Request host = comm_.fork([this](Comm) { return as_host(); });
    co_await as_source();
    co_await relay;
    co_await host;
  }

 private:
  [[nodiscard]] Buffer rows(const TokenRouting::Pick& pick) const {
    return routing_.rows_of(call_.output, pick);
  }

  Task as_source() {
    // The NIC reads only a registered buffer.
    const Scratch outbox =
        comm_.scratch(call_.input, plan_.relays.empty() ? 0 : call_.input.count());
    Batch sends;
    int packed_block = -1;
    for (const Picks picks : plan_.own) {
      const int relay = plan_.relay_of(picks.front());
      if (relay == rank_) continue;
      const int block = picks.front().block;
      const Buffer packed = routing_.block_of(outbox, block);
      if (std::exchange(packed_block, block) != block)
        co_await comm_.copy(own_block(picks), into(packed));
      sends.post(kernel_.send_to_nic(packed, relay));
    }
    co_await sends.drain();
  }

  Task as_relay() {
    const Scratch inbox = comm_.scratch(call_.input, count_of(plan_.relayed));
    Buffer room = inbox;
    std::vector<Arrival> arrivals;
    arrivals.reserve(plan_.relayed.size());
    for (const Picks picks : plan_.relayed) {
      const int source = picks.front().source;
      const Buffer data = source == rank_ ? own_block(picks) : take_block(room, picks);
      arrivals.push_back({data, source == rank_ ? Request() : kernel_.recv(tokens, data, source)});
    }
    Batch requests;
    for (std::size_t at = 0; at < arrivals.size(); ++at) {
      co_await arrivals[at].request;
      for (const Picks picks : RelayPlan::by_host(plan_.relayed[at]))
        forward(arrivals[at].data, picks, requests);
    }
    co_await requests.drain();
  }

  void forward(const Buffer& data, Picks picks, Batch& requests) {
    if (const int host = picks.front().host; host != rank_) {
      requests.post(kernel_.send(relayed_tokens, data, host));
      return;
    }
    for (const TokenRouting::Pick& pick : picks) requests.post(comm_.copy(data, into(rows(pick))));
  }

  // A block arrives once, and is copied for any further experts of this rank.
  Task as_host() {
    std::vector<std::pair<Picks, Request>> arrivals;
    for (const Picks picks : plan_.hosted) {
      if (const int relay = plan_.relay_of(picks.front()); relay != rank_)
        arrivals.emplace_back(picks, kernel_.recv(relayed_tokens, rows(picks.front()), relay));
    }
    for (auto& [picks, request] : arrivals) {
      co_await request;
      for (const TokenRouting::Pick& pick : picks.subspan(1))
        co_await comm_.copy(rows(picks.front()), into(rows(pick)));
    }
  }
};

// Each role sums what it holds for a block before it passes the block on.
class RelayedCombine : RelayedCall {
 public:
  RelayedCombine(const Comm& comm, const Call& call) : RelayedCall(comm, call, call.output) {}

  Task run() {
    co_await exchange_counts();
    std::uint64_t count = count_of(plan_.own);
    for (const Picks picks : plan_.relayed) count += count_of(RelayPlan::by_host(picks));
    const Scratch inbox = comm_.scratch(call_.output, count);
    post_receives(inbox);
    Request host = comm_.fork([this](Comm) { return as_host(); });
    Request relay = comm_.fork([this](Comm) { return as_relay(); });
    for (int block = 0; Terms & terms : own_terms_)
      co_await sum(&terms, routing_.block_of(call_.output, block++));
    co_await host;
    co_await relay;
  }

 private:
  using Terms = std::vector<Arrival>;

  void add_rows(Picks picks, Terms& terms) const {
    for (const TokenRouting::Pick& pick : picks)
      terms.push_back({routing_.rows_of(call_.input, pick)});
  }

  Task sum(Terms* terms, Buffer result) const {
    Buffer partial = terms->front().data;
    co_await terms->front().request;
    for (Arrival& term : std::span(*terms).subspan(1)) {
      co_await term.request;
      co_await comm_.reduce(std::exchange(partial, result), term.data, into(result), call_.op);
    }
    co_await comm_.copy(partial, into(result));
  }

  Task as_host() {
    const Scratch sums = comm_.scratch(call_.output, count_of(plan_.hosted));
    Buffer room = sums;
    Batch sends;
    for (const Picks picks : plan_.hosted) {
      const int relay = plan_.relay_of(picks.front());
      if (relay == rank_) continue;
      Terms terms;
      add_rows(picks, terms);
      const Buffer result = picks.size() == 1 ? terms.front().data : take_block(room, picks);
      co_await sum(&terms, result);
      sends.post(kernel_.send(relayed_tokens, result, relay));
    }
    co_await sends.drain();
  }

  Task as_relay() {
    const Scratch sums = comm_.scratch(call_.output, count_of(plan_.relayed));
    Buffer room = sums;
    Batch sends;
    for (auto& [picks, terms] : relayed_terms_) {
      const Buffer result = take_block(room, picks);
      co_await sum(&terms, result);
      sends.post(kernel_.send_to_nic(result, picks.front().source));
    }
    co_await sends.drain();
  }

  void post_receives(Buffer room) {
    own_terms_.resize(static_cast<std::size_t>(routing_.blocks()));
    const auto expect = [&](ExpertKernel::Stream stream, Picks picks, int from, Terms& terms) {
      const Buffer data = take_block(room, picks);
      terms.push_back({data, kernel_.recv(stream, data, from)});
    };
    for (const Picks in_domain : plan_.relayed) {
      const TokenRouting::Pick& first = in_domain.front();
      Terms& terms = first.source == rank_ ? own_terms_[static_cast<std::size_t>(first.block)]
                                           : relayed_terms_.emplace_back(in_domain, Terms()).second;
      for (const Picks picks : RelayPlan::by_host(in_domain)) {
        if (picks.front().host == rank_) {
          add_rows(picks, terms);
        } else {
          expect(relayed_tokens, picks, picks.front().host, terms);
        }
      }
    }
    for (const Picks picks : plan_.own) {
      if (const int relay = plan_.relay_of(picks.front()); relay != rank_)
        expect(tokens, picks, relay, own_terms_[static_cast<std::size_t>(picks.front().block)]);
    }
  }

  std::vector<Terms> own_terms_;  // by block
  std::vector<std::pair<Picks, Terms>> relayed_terms_;
};

template <class Roles>
Task run_relayed(Comm comm, Call call) {
  Roles roles(comm, call);
  co_await roles.run();
}

Cost relayed_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const TokenRouting& routing = model.routing();
  const RoutingSpec& spec = routing.spec();
  // The expected number of different ones, among `count`, that a token's picks fall on.
  const auto visited = [&](double count) {
    return count * (1 - std::pow(1 - 1 / count, spec.top_k));
  };
  const double near = model.ranks_in_domain();
  const double domains = std::ceil(model.ranks() / near);
  const double reach = spec.max_nodes > 0 ? spec.max_nodes : domains;
  const double over_network = std::min(visited(domains), reach) * (1 - 1 / domains);
  const double over_nvlink = visited(std::min(domains, reach) * near) * (1 - 1 / near);
  // A relay's traffic is a mean over its domain, so one busy rank loads only its own NVLink.
  const double local = imbalance_of(routing) * over_nvlink * bytes;
  const double remote = over_network * bytes;
  Cost total = model.spread(local, remote, routing.blocks() * (over_network + over_nvlink));
  if (domains > 1) total += model.spread(0, 0, domains - 1);
  if (near > 1) total += model.within_node().spread(0, 0, near - 1);
  // The first block, or the last, crosses one link while the other is idle.
  if (domains > 1 && near > 1) total += model.within_node().spread(local / routing.blocks(), 0, 0);
  return total;
}

Cost relayed_combine_cost(const CostModel& model, double bytes, const Settings& settings) {
  const TokenRouting& routing = model.routing();
  return relayed_cost(model, bytes, settings) +
         model.reduce_on_receipt(imbalance_of(routing) * (routing.spec().top_k - 1) * bytes);
}

}  // namespace

void add_experts_deduplicated(Registry& registry) {
  const auto add = [&](Operation operation, const char* summary, decltype(Algorithm::cost) cost,
                       Task (*run)(Comm, Call)) {
    registry.add({.operation = operation,
                  .name = "deduplicated",
                  .summary = summary,
                  .formula = "about 2*a + (P-1)*(1-(1-1/P)^top_k)*n*b",
                  .source = sources::deep_ep,
                  .parameters = {ExpertKernel::thread_blocks_parameter("20")},
                  .cost = std::move(cost),
                  .run = run});
  };
  add(Operation::dispatch,
      "a token goes once to each NVLink domain, and fans out there; for training", relayed_cost,
      run_relayed<RelayedDispatch>);
  add(Operation::combine,
      "results are summed in each NVLink domain before they return; for training",
      relayed_combine_cost, run_relayed<RelayedCombine>);
}

}  // namespace collsim
