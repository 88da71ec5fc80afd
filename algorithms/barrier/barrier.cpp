#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/hypercube.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// After each round, a rank has heard from `radix` times as many of the ranks before it.
Task barrier_dissemination(Comm comm, Call call) {
  const Ring ring(comm);
  const int radix = call.settings->integer("radix");
  for (int distance = 1; distance < comm.size(); distance *= radix) {
    Batch others;
    for (int offset = 2 * distance; offset < std::min(radix * distance, comm.size());
         offset += distance)
      others.post(comm.sendrecv(call.input, ring.at(+offset), call.output, ring.at(-offset)));
    co_await comm.sendrecv(call.input, ring.at(+distance), call.output, ring.at(-distance));
    if (radix > 2) co_await others.drain();
  }
}

Cost barrier_dissemination_cost(const CostModel& model, double /*bytes*/,
                                const Settings& settings) {
  const int radix = settings.integer("radix");
  Cost total;
  for (int distance = 1; distance < model.ranks(); distance *= radix) {
    const int peers = std::min(radix - 1, (model.ranks() - 1) / distance);
    total += peers == 1 ? model.shift(distance, 0) : model.burst(distance, peers, 0, model.ranks());
  }
  return total;
}

// Each rank beyond the largest power of two reports to one below it.
Task barrier_doubling(Comm comm, Call call) {
  const int core = Hypercube::size_for(comm.size());
  const int partner = comm.rank() ^ core;
  if (comm.rank() >= core) {
    co_await comm.sendrecv(call.input, partner, call.output, partner);
    co_return;
  }
  if (partner < comm.size()) co_await comm.recv(call.output, partner);
  for (int distance = 1; distance < core; distance *= 2)
    co_await comm.sendrecv(call.input, comm.rank() ^ distance, call.output, comm.rank() ^ distance);
  if (partner < comm.size()) co_await comm.send(call.input, partner);
}

// A token goes round once to count the ranks in, and again to let them go.
Task barrier_double_ring(Comm comm, Call call) {
  const Ring ring(comm);
  for (int lap = 0; lap < 2 && comm.size() > 1; ++lap) {
    if (comm.rank() > 0) co_await comm.recv(call.output, ring.at(-1));
    co_await comm.send(call.input, ring.at(+1));
    if (comm.rank() == 0) co_await comm.recv(call.output, ring.at(-1));
  }
}

Cost barrier_double_ring_cost(const CostModel& model, double /*bytes*/,
                              const Settings& /*settings*/) {
  if (model.ranks() == 1) return {};
  return 2 * Cost{model.ranks() * model.shift(1, 0).seconds, model.messages(model.ranks())};
}

Task barrier_linear(Comm comm, Call call) {
  call.root = 0;
  co_await use<"gather/direct">()(comm, call);
  co_await use<"scatter/direct">()(comm, call);
}

Cost barrier_linear_cost(const CostModel& model, double /*bytes*/, const Settings& /*settings*/) {
  return 2 * model.fan(0);
}

// An allreduce of nothing.
template <Title Allreduce>
Task as_allreduce(Comm comm, Call call) {
  return use<Allreduce>()(comm, call);
}

template <Title Allreduce>
Cost as_allreduce_cost(const CostModel& model, double /*bytes*/, const Settings& /*settings*/) {
  return use<Allreduce>().cost(model, 0);
}

Cost barrier_leaders_cost(const CostModel& model, double /*bytes*/, const Settings& settings) {
  return use<"allreduce/reduce_bcast">().cost(model.within_node(), 0) +
         settings.algorithm("between").cost(model.leaders(), 0);
}

Task rounds_on_adapters(Comm comm, Call call) {
  return use<"barrier/dissemination">()(comm.on_adapter(), call);
}

// Two levels are from Rabinovitz and others, EuroMPI 2010.
Task barrier_core_direct(Comm comm, Call call) {
  if (call.settings->number("levels") == 1) return rounds_on_adapters(comm, call);
  return allreduce_by_leaders(comm, call, rounds_on_adapters);
}

}  // namespace

void add_barrier_barrier(Registry& registry) {
  const auto swaps_cost = as_allreduce_cost<"allreduce/recursive_doubling">;
  registry.add({.operation = Operation::barrier,
                .name = "dissemination",
                .summary = "log P rounds of empty messages",
                .formula = "logk(radix, P)*a",
                .source = "Hensgen, Finkel and Manber, IJPP 17(1), 1988",
                .parameters = {radix_parameter({"2", "4"})},
                .cost = barrier_dissemination_cost,
                .run = barrier_dissemination});
  registry.add({.operation = Operation::barrier,
                .name = "recursive_doubling",
                .summary = "swaps empty messages with rank r xor 2^k",
                .formula = "lg(P)*a",
                .source = sources::open_mpi,
                .cost = swaps_cost,
                .run = barrier_doubling});
  registry.add({.operation = Operation::barrier,
                .name = "two_proc",
                .summary = "one swap",
                .formula = "a",
                .source = sources::open_mpi,
                .refusal = unless_two_ranks,
                .cost = swaps_cost,
                .run = barrier_doubling});
  registry.add({.operation = Operation::barrier,
                .name = "tree",
                .summary = "up a binomial tree and down again",
                .formula = "2*lg(P)*a",
                .source = sources::open_mpi,
                .cost = as_allreduce_cost<"allreduce/reduce_bcast">,
                .run = as_allreduce<"allreduce/reduce_bcast">});
  registry.add({.operation = Operation::barrier,
                .name = "linear",
                .summary = "all report to rank 0, which lets them go",
                .formula = "2*a",
                .source = sources::open_mpi,
                .cost = barrier_linear_cost,
                .run = barrier_linear});
  registry.add({.operation = Operation::barrier,
                .name = "double_ring",
                .summary = "a token goes twice round a ring",
                .formula = "2*P*a",
                .source = sources::open_mpi,
                .cost = barrier_double_ring_cost,
                .run = barrier_double_ring});
  registry.add({.operation = Operation::barrier,
                .name = "leaders",
                .summary = "within the nodes, and between one rank of each",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {between_parameter(Operation::barrier, {"dissemination"})},
                .refusal = layers_refusal,
                .cost = barrier_leaders_cost,
                .run = allreduce_leaders});
  registry.add({.operation = Operation::barrier,
                .name = "sharp",
                .summary = "InfiniBand switches count the nodes in",
                .formula = "a",
                .source = sources::sharp,
                .needs = Offload::sharp,
                .run = as_allreduce<"allreduce/sharp">});
  registry.add(
      {.operation = Operation::barrier,
       .name = "core_direct",
       .summary = "adapters run the rounds, with no host",
       .formula = "lg(P)*a",
       .source = sources::core_direct,
       .parameters =
           {{.name = "levels",
             .help = "with 2, a node's ranks meet in shared memory and only one uses the adapter",
             .values = {"2", "1"},
             .most = 2}},
       .needs = Offload::core_direct,
       .run = barrier_core_direct});
}

}  // namespace collsim
