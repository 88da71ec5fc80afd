#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/pairing.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

Task pingpong_direct(Comm comm, Call call) {
  const Pairing pair(comm.rank(), comm.size());
  if (pair.leads && pair.follows) {
    for (int leg = 0; leg < 2; ++leg) {
      co_await comm.sendrecv(call.input, pair.peer, call.output, pair.peer);
    }
  } else if (pair.leads) {
    co_await comm.send(call.input, pair.peer);
    co_await comm.recv(call.output, pair.peer);
  } else if (pair.follows) {
    co_await comm.recv(call.output, pair.peer);
    co_await comm.send(call.input, pair.peer);
  }
}

Cost pingpong_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return 2 * model.exchange(model.ranks() / 2, bytes, Pairing::pairs(model.ranks()));
}

Task bandwidth_direct(Comm comm, Call call) {
  const Pairing pair(comm.rank(), comm.size());
  const Blocks slots = call.output.split(bandwidth_window);

  std::vector<Request> window;
  for (int slot = 0; slot < bandwidth_window; ++slot) {
    if (pair.follows) window.push_back(comm.recv(slots[slot], pair.peer));
    if (pair.leads) window.push_back(comm.send(call.input, pair.peer));
  }
  for (Request& request : window) co_await request;
}

Cost bandwidth_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  Cost total =
      model.exchange(model.ranks() / 2, bandwidth_window * bytes, Pairing::pairs(model.ranks()));
  total.messages *= bandwidth_window;
  return total;
}

Task sendrecv_direct(Comm comm, Call call) {
  const Ring ring(comm);
  co_await comm.sendrecv(call.input, ring.at(+1), call.output, ring.at(-1));
}

Cost sendrecv_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.shift(1, bytes);
}

Task incast_direct(Comm comm, Call call) {
  if (comm.rank() != call.root) {
    co_await comm.send(call.input, call.root);
    co_return;
  }
  const Blocks slots = call.output.split(std::max(comm.size() - 1, 1));
  Batch receives;
  for (int slot = 0; slot < comm.size() - 1; ++slot)
    receives.post(comm.recv(slots[slot], slot < call.root ? slot : slot + 1));
  co_await receives.drain();
}

Cost incast_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.fan(bytes);
}

Task bisection_direct(Comm comm, Call call) {
  const Pairing pair(comm.rank(), comm.size());
  if (pair.leads || pair.follows)
    co_await comm.sendrecv(call.input, pair.peer, call.output, pair.peer);
}

Cost bisection_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.exchange(model.ranks() / 2, bytes,
                        std::min(2 * Pairing::pairs(model.ranks()), model.ranks()));
}

}  // namespace

void add_point_to_point_direct(Registry& registry) {
  const auto add = [&](Operation operation, const char* summary, const char* formula,
                       const char* source, decltype(Algorithm::cost) cost,
                       Task (*run)(Comm, Call)) {
    registry.add({.operation = operation,
                  .name = "direct",
                  .summary = summary,
                  .formula = formula,
                  .source = source,
                  .cost = std::move(cost),
                  .run = run});
  };
  add(Operation::pingpong, "one message there and one back, between ranks r and r + P/2", "a + n*b",
      sources::osu, pingpong_direct_cost, pingpong_direct);
  add(Operation::bandwidth, "64 messages in flight from rank r to r + P/2", "a/64 + n*b",
      sources::osu, bandwidth_direct_cost, bandwidth_direct);
  add(Operation::sendrecv, "every rank sends to the next and receives from the previous", "a + n*b",
      "The nccl-tests program of that name", sendrecv_direct_cost, sendrecv_direct);
  add(Operation::incast, "every other rank sends to the root at once", "a + (P-1)*n*b",
      "A gather, with no block of the root's", incast_direct_cost, incast_direct);
  add(Operation::bisection, "ranks r and r + P/2 swap a message, all pairs at once", "a + n*b",
      sources::osu, bisection_direct_cost, bisection_direct);
}

}  // namespace collsim
