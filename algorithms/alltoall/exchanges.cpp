#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/send_recv_schedule.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

struct Exchange {
  Blocks outgoing;
  Blocks incoming;

  [[nodiscard]] Request with(const Comm& comm, int to, int from,
                             Where where = Where::current()) const {
    return comm.sendrecv(outgoing[to], to, incoming[from], from, where);
  }
};

// In place, a block would be overwritten before its turn to be sent.
template <Task (*Steps)(Comm, Exchange, const Settings*)>
Task with_saved_input(Comm comm, Call call) {
  const bool in_place = call.input == call.output;
  const Scratch saved = comm.scratch(call.input, in_place ? call.input.count() : 0);
  Exchange exchange{call.input_blocks(comm.size()), call.output_blocks(comm.size())};
  if (in_place) {
    exchange.outgoing = exchange.outgoing.over(saved);
    co_await comm.copy(call.input, into(saved));
  } else {
    co_await comm.copy(exchange.outgoing[comm.rank()], into(exchange.incoming[comm.rank()]));
  }
  co_await Steps(comm, exchange, call.settings);
}

Task shift_steps(Comm comm, Exchange exchange, const Settings* /*settings*/) {
  const Ring ring(comm);
  for (int step = 1; step < comm.size(); ++step)
    co_await exchange.with(comm, ring.at(+step), ring.at(-step));
}

Task xor_steps(Comm comm, Exchange exchange, const Settings* /*settings*/) {
  for (int step = 1; step < comm.size(); ++step)
    co_await exchange.with(comm, comm.rank() ^ step, comm.rank() ^ step);
}

// A window slides; a batch ends before the next starts.
Task overlapped_steps(Comm comm, Exchange exchange, int at_once, bool slides) {
  const Ring ring(comm);
  Window transfers(static_cast<std::size_t>(std::min(at_once, comm.size())));
  for (int step = 1; step < comm.size(); ++step) {
    co_await transfers.room();
    transfers.post(exchange.with(comm, ring.at(-step), ring.at(+step)));
    if (!slides && step % at_once == 0) co_await transfers.drain();
  }
  co_await transfers.drain();
}

Task all_steps(Comm comm, Exchange exchange, const Settings* /*settings*/) {
  return overlapped_steps(comm, exchange, comm.size(), true);
}

template <bool Slides>
Task some_steps(Comm comm, Exchange exchange, const Settings* settings) {
  return overlapped_steps(comm, exchange, settings->integer("window"), Slides);
}

Cost some_steps_cost(const CostModel& model, double bytes, const Settings& settings) {
  return overlapped_cost(model, bytes, settings.integer("window"));
}

Task triangular_steps(Comm comm, Exchange exchange, const Settings* settings) {
  const NodeGrid grid(comm);
  const int nodes = grid.nodes();
  const int slots = grid.max_slots();
  // As in NCCL, all nodes follow the fullest node's schedule, and skip the slots that are empty.
  const auto rank_at = [&](int node_offset, int slot_offset) {
    const int node = (grid.node_of(comm.rank()) + nodes + node_offset) % nodes;
    const int slot = (grid.node.rank() + slots + slot_offset) % slots;
    return slot < grid.size_of(node) ? grid.rank_at(node, slot) : -1;
  };
  const std::vector<int> node_offsets = triangular_offsets(nodes);
  const std::vector<int> slot_offsets = triangular_offsets(slots);
  Window transfers(static_cast<std::size_t>(std::min(settings->integer("window"), comm.size())));
  for (const int node : node_offsets) {
    for (const int slot : slot_offsets) {
      const int to = rank_at(+node, +slot);
      const int from = rank_at(-node, -slot);
      if (to == comm.rank() || (to < 0 && from < 0)) continue;
      co_await transfers.room();
      if (to >= 0 && from >= 0) {
        transfers.post(exchange.with(comm, to, from));
      } else {
        transfers.post(to >= 0 ? comm.send(exchange.outgoing[to], to)
                               : comm.recv(exchange.incoming[from], from));
      }
    }
  }
  co_await transfers.drain();
}

// At step k, ranks whose numbers add up to k swap, so one block of scratch is enough in place.
Task alltoall_swap(Comm comm, Call call) {
  const Blocks outgoing = call.input_blocks(comm.size());
  const Blocks incoming = call.output_blocks(comm.size());
  const bool in_place = call.input == call.output;
  const Scratch saved = comm.scratch(call.input, in_place ? outgoing.largest() : 0);
  co_await comm.copy(outgoing[comm.rank()], into(incoming[comm.rank()]));
  for (int step = 0; step < comm.size(); ++step) {
    const int peer = (step + comm.size() - comm.rank()) % comm.size();
    if (peer == comm.rank()) continue;
    const Buffer block = in_place ? saved.first(outgoing[peer].count()) : outgoing[peer];
    co_await comm.copy(outgoing[peer], into(block));
    co_await comm.sendrecv(block, peer, incoming[peer], peer);
  }
}

Cost alltoall_swap_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return {model.ranks() *
              model.exchange(model.ranks() / 2, bytes / model.ranks(), model.ranks()).seconds,
          (model.ranks() - 1) * model.messages(model.ranks())};
}

}  // namespace

void add_alltoall_exchanges(Registry& registry) {
  for (const Operation operation : {Operation::alltoall, Operation::alltoallv}) {
    registry.add({.operation = operation,
                  .name = "pairwise",
                  .summary = "P-1 steps, sending to rank r + k; for large messages",
                  .formula = "(P-1)*(a + n/P*b)",
                  .source = sources::mpich,
                  .cost = pairwise_cost,
                  .run = with_saved_input<shift_steps>});
    registry.add({.operation = operation,
                  .name = "linear",
                  .summary = "all messages at once",
                  .formula = "a + (P-1)/P*n*b",
                  .source = sources::open_mpi,
                  .cost = all_pairs_cost,
                  .run = with_saved_input<all_steps>,
                  .all_at_once = true});
    registry.add({.operation = operation,
                  .name = "scattered",
                  .summary = "batches of messages, to ranks in a scattered order",
                  .formula = "ceil((P-1)/window)*a + (P-1)/P*n*b",
                  .source = sources::mpich,
                  .parameters = {{.name = "window", .help = "peers in a batch", .values = {"32"}}},
                  .cost = some_steps_cost,
                  .run = with_saved_input<some_steps<false>>,
                  .all_at_once = true});
    registry.add(
        {.operation = operation,
         .name = "triangular",
         .summary = "a sliding window, in NCCL's order of node offsets 0, 1, 3, 6...",
         .formula = "ceil((P-1)/window)*a + (P-1)/P*n*b",
         .source = sources::nccl,
         .parameters = {{.name = "window", .help = "peers served at once", .values = {"8"}}},
         .cost = some_steps_cost,
         .run = with_saved_input<triangular_steps>,
         .all_at_once = true});
    registry.add({.operation = operation,
                  .name = "swap",
                  .summary = "pairs swap their blocks; in place, with little scratch",
                  .formula = "about P*(a + n/P*b)",
                  .source = sources::mpich,
                  .cost = alltoall_swap_cost,
                  .run = alltoall_swap});
  }
  registry.add({.operation = Operation::alltoall,
                .name = "linear_sync",
                .summary = "a sliding window of messages",
                .formula = "ceil((P-1)/window)*a + (P-1)/P*n*b",
                .source = sources::open_mpi,
                .parameters = {{.name = "window", .help = "peers served at once", .values = {"8"}}},
                .cost = some_steps_cost,
                .run = with_saved_input<some_steps<true>>,
                .all_at_once = true});
  registry.add({.operation = Operation::alltoall,
                .name = "pairwise_xor",
                .summary = "P-1 steps, swapping with rank r xor k",
                .formula = "(P-1)*(a + n/P*b)",
                .source = sources::mpich,
                .refusal = unless_power_of_two,
                .cost = pairwise_cost,
                .run = with_saved_input<xor_steps>});
  registry.add({.operation = Operation::alltoall,
                .name = "two_proc",
                .summary = "one swap",
                .formula = "a + n/2*b",
                .source = sources::open_mpi,
                .refusal = unless_two_ranks,
                .cost = pairwise_cost,
                .run = with_saved_input<shift_steps>});
}

}  // namespace collsim
