#include "algorithms/catalogue.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/hypercube.hpp"

namespace collsim {
namespace {

using Order = Hypercube::Order;

Task swap_whole_vectors(Comm comm, Hypercube cube, Call call) {
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  for (int step = 0; step < cube.steps(); ++step) {
    const Buffer& partial = step == 0 ? call.input : call.output;
    co_await comm.sendrecv(partial, cube.peer(step), inbox, cube.peer(step));
    co_await comm.reduce(inbox, partial, into(call.output), call.op);
  }
}

template <Order Dimensions>
Task allreduce_doubling(Comm comm, Call call, TorusPort port) {
  const Hypercube cube(comm, Dimensions, Hypercube::Participant::odd, port);
  return allreduce_on_hypercube(comm, cube, call, swap_whole_vectors);
}

template <Order Dimensions>
Cost allreduce_doubling_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  Cost total = hypercube_folding_cost(model, bytes);
  for (int step = 0; 2 << step <= model.ranks(); ++step)
    total += hypercube_step_cost(model, Dimensions, step, bytes) + model.reduce(bytes);
  return total;
}

// The largest messages go to the nearest ranks.
Task halve_then_double(Comm comm, Hypercube cube, Call call) {
  co_await halve(comm, cube, call.input, call.output, call.op);
  co_await double_back(comm, cube, call.output);
}

Task fold_halves_first(Comm comm, Hypercube cube, Call call) {
  co_await fold_by_halves(comm, call.input, call.output, call.op);
  if (cube.is_outside()) {
    co_await comm.recv(call.output, cube.partner());
    co_return;
  }
  co_await halve_then_double(comm, cube, call.with_buffers(call.output, call.output));
  co_await comm.send(call.output, cube.partner());
}

template <Order Dimensions>
Task allreduce_halving(Comm comm, Call call, TorusPort port) {
  const bool by_halves = call.settings->choice("fold") == "halves";
  const Hypercube cube(comm, Dimensions,
                       by_halves ? Hypercube::Participant::even : Hypercube::Participant::odd,
                       port);
  if (by_halves && cube.is_paired()) return fold_halves_first(comm, cube, call);
  return allreduce_on_hypercube(comm, cube, call, halve_then_double);
}

template <Order Dimensions>
Cost allreduce_halving_cost(const CostModel& model, double bytes, const Settings& settings) {
  const int extra = model.ranks() - Hypercube::size_for(model.ranks());
  return fold_cost(model, bytes, settings) + halving_cost(model, Dimensions, bytes, true) +
         halving_cost(model, Dimensions, bytes, false) +
         (extra > 0 ? model.exchange(1, bytes, extra) : Cost{});
}

using OnPort = Task (*)(Comm, Call, TorusPort);
using CostFormula = Cost (*)(const CostModel&, double, const Settings&);

template <OnPort Copy>
Task on_one_port(Comm comm, Call call) {
  return Copy(comm, call, {});
}

int swing_ports(const Settings& settings, int ranks, std::span<const int> grid) {
  const int dimensions = Swing(Hypercube::size_for(ranks), grid).dimensions();
  return ports_for(settings, static_cast<std::size_t>(dimensions));
}

template <OnPort Copy>
Task swing_on_ports(Comm comm, Call call) {
  comm = detail::Runtime::in_torus_order(comm);
  const int ports = swing_ports(*call.settings, comm.size(), detail::Runtime::torus_grid(comm));
  return ports == 1 ? Copy(comm, call, {}) : on_each_port(comm, call, ports, Copy);
}

// One core does the reductions and posts the messages of all the copies.
template <CostFormula OfCopy>
Cost swing_on_ports_cost(const CostModel& model, double bytes, const Settings& settings) {
  const int ports = swing_ports(settings, model.ranks(), model.torus_grid());
  const double part = static_cast<double>(copies_on_rail(model, ports)) / ports;
  Cost cost = OfCopy(model, bytes * part, settings) + model.reduce(bytes * (1 - part));
  cost.seconds += (ports - 1) * model.overhead() * cost.messages / model.messages(model.ranks());
  cost.messages *= ports;
  return cost;
}

}  // namespace

void add_allreduce_hypercubes(Registry& registry) {
  registry.add({.operation = Operation::allreduce,
                .name = "recursive_doubling",
                .summary = "swaps the whole vector log2 P times; for small messages",
                .formula = "lg(P)*(a + n*b)",
                .source = sources::mpich,
                .cost = allreduce_doubling_cost<Order::near>,
                .run = on_one_port<allreduce_doubling<Order::near>>});
  registry.add({.operation = Operation::allreduce,
                .name = "rabenseifner",
                .summary = "recursive halving then doubling; few steps and few bytes",
                .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                .source = sources::rabenseifner,
                .parameters = {fold_parameter()},
                .cost = allreduce_halving_cost<Order::near>,
                .run = on_one_port<allreduce_halving<Order::near>>});
  registry.add({.operation = Operation::allreduce,
                .name = "swing_latency",
                .summary = "swaps the whole vector with Swing's nearer partners",
                .formula = "lg(P)*(a + n*b)",
                .source = sources::swing,
                .parameters = {ports_parameter()},
                .cost = swing_on_ports_cost<allreduce_doubling_cost<Order::swing>>,
                .run = swing_on_ports<allreduce_doubling<Order::swing>>});
  registry.add({.operation = Operation::allreduce,
                .name = "bine",
                .summary = "Swing for large messages: halving then doubling, with no packing",
                .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                .source = sources::bine,
                .parameters = {fold_parameter(), ports_parameter()},
                .cost = swing_on_ports_cost<allreduce_halving_cost<Order::swing>>,
                .run = swing_on_ports<allreduce_halving<Order::swing>>});
}

}  // namespace collsim
