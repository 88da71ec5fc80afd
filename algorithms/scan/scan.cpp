#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

template <bool Inclusive>
Task scan_linear(Comm comm, Call call) {
  const bool is_last = comm.rank() + 1 == comm.size();
  if (comm.rank() == 0) {
    if (!is_last) co_await comm.send(call.input, 1);
    if (Inclusive) co_await comm.copy(call.input, into(call.output));
  } else if (Inclusive) {
    co_await comm.recv_reduce(comm.rank() - 1, call.input, into(call.output), call.op);
    if (!is_last) co_await comm.send(call.output, comm.rank() + 1);
  } else {
    const Scratch sum = comm.scratch(call.input, call.input.count());
    co_await comm.copy(call.input, into(sum));
    co_await comm.recv(call.output, comm.rank() - 1);
    if (is_last) co_return;
    co_await comm.reduce(call.output, sum, into(sum), call.op);
    co_await comm.send(sum, comm.rank() + 1);
  }
}

Cost scan_linear_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  if (model.ranks() == 1) return {};
  return {(model.ranks() - 1) * (model.shift(1, bytes) + model.reduce(bytes)).seconds,
          model.messages(model.ranks() - 1)};
}

// Ranks swap the totals of their halves. Only a total from a lower half enters the result.
template <bool Inclusive>
Task scan_doubling(Comm comm, Call call) {
  const Scratch total = comm.scratch(call.input, call.input.count());
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  co_await comm.copy(call.input, into(total));
  if (Inclusive) co_await comm.copy(call.input, into(call.output));
  bool has_result = Inclusive;
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    const int peer = comm.rank() ^ distance;
    if (peer >= comm.size()) continue;
    co_await comm.sendrecv(total, peer, inbox, peer);
    co_await comm.reduce(inbox, total, into(total), call.op);
    if (peer > comm.rank()) continue;
    if (std::exchange(has_result, true)) {
      co_await comm.reduce(inbox, call.output, into(call.output), call.op);
    } else {
      co_await comm.copy(inbox, into(call.output));
    }
  }
}

Cost scan_doubling_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const int ranks = model.ranks();
  Cost total;
  for (int distance = 1; distance < ranks; distance *= 2) {
    const int paired =
        ranks - ranks % (2 * distance) + 2 * std::max(ranks % (2 * distance) - distance, 0);
    total += model.exchange(distance, bytes, paired) + 2 * model.reduce(bytes);
  }
  return total;
}

}  // namespace

void add_scan_scan(Registry& registry) {
  for (const Operation operation : {Operation::scan, Operation::exscan}) {
    const bool inclusive = operation == Operation::scan;
    registry.add({.operation = operation,
                  .name = "recursive_doubling",
                  .summary = "swaps running totals with rank r xor 2^k",
                  .formula = "lg(P)*(a + n*b)",
                  .source = "Hillis and Steele, CACM 29(12), 1986",
                  .cost = scan_doubling_cost,
                  .run = inclusive ? scan_doubling<true> : scan_doubling<false>});
    registry.add({.operation = operation,
                  .name = "linear",
                  .summary = "passes the running total along the ranks",
                  .formula = "(P-1)*(a + n*b)",
                  .source = sources::open_mpi,
                  .cost = scan_linear_cost,
                  .run = inclusive ? scan_linear<true> : scan_linear<false>});
  }
}

}  // namespace collsim
