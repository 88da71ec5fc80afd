#include "tests/support/conformance.hpp"

#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim::test {
namespace {

Task matches_in_order(Comm comm, Call call) {
  const Ring ring(comm);
  // The parts differ in size, so any other pairing is an error.
  const std::uint64_t cut = call.input.count() / 3;
  const std::uint64_t rest = call.input.count() - cut;
  Request large = comm.send(call.input.slice(cut, rest), ring.at(+1));
  Request small = comm.send(call.input.first(cut), ring.at(+1));
  co_await comm.recv(call.output.slice(cut, rest), ring.at(-1));
  co_await comm.recv(call.output.first(cut), ring.at(-1));
  co_await small;
  co_await large;
}

Task puts(Comm comm, Call call) {
  const Ring ring(comm);
  Remote target;
  Request exposing = comm.expose(call.output, ring.at(-1));
  co_await comm.attach(target, ring.at(+1));
  co_await comm.put(call.input, target);
  co_await comm.wait_signal(ring.at(-1));
  co_await exposing;
}

Task gets(Comm comm, Call call) {
  const Ring ring(comm);
  Remote source;
  Request exposing = comm.expose(call.input, ring.at(+1));
  co_await comm.attach(source, ring.at(-1));
  co_await comm.get(source, into(call.output));
  co_await comm.signal(ring.at(-1));
  co_await comm.wait_signal(ring.at(+1));
  co_await exposing;
}

Task shift(Comm comm, Buffer input, Buffer output, bool dawdles) {
  const Ring ring(comm);
  if (dawdles) co_await comm.sendrecv(input.first(0), comm.rank(), output.first(0), comm.rank());
  co_await comm.sendrecv(input, ring.at(+1), output, ring.at(-1));
}

Task forks_never_cross(Comm comm, Call call) {
  const std::uint64_t cut = call.input.count() / 3;
  const std::uint64_t rest = call.input.count() - cut;
  // Neighbours post the two branches' messages in opposite orders.
  const bool even = comm.rank() % 2 == 0;
  Request first = comm.fork(shift, call.input.first(cut), call.output.first(cut), even);
  Request second =
      comm.fork(shift, call.input.slice(cut, rest), call.output.slice(cut, rest), !even);
  co_await second;
  co_await first;
}

// The handle has no hint, and the put has one.
Task puts_on_the_last_rail(Comm comm, Call call) {
  const Ring ring(comm);
  Remote target;
  Request exposing = comm.expose(call.output, ring.at(-1));
  co_await comm.attach(target, ring.at(+1));
  co_await comm.on_rail(comm.rails() - 1).put(call.input, target);
  co_await comm.wait_signal(ring.at(-1));
  co_await exposing;
}

Task stripes_over_rails(Comm comm, Call call) {
  const Blocks inputs = call.input.split(comm.rails());
  const Blocks outputs = call.output.split(comm.rails());
  std::vector<Request> stripes;
  stripes.reserve(static_cast<std::size_t>(comm.rails()));
  for (int rail = 0; rail < comm.rails(); ++rail) {
    stripes.push_back(comm.on_rail(rail).fork(shift, inputs[rail], outputs[rail], false));
  }
  for (Request& stripe : stripes) co_await stripe;
}

Task stages_through_the_host(Comm comm, Call call) {
  const Scratch outgoing = comm.scratch(call.input, call.input.count(), Memory::host);
  co_await comm.copy(call.input, into(outgoing));
  co_await shift(comm, outgoing, call.output, false);
}

// Rows, then columns, of a grid two wide.
Task reduces_over_subgroups(Comm comm, Call call) {
  const int width = comm.size() % 2 == 0 ? 2 : 1;
  const Comm row = comm.subgroup(comm.rank() / width * width, 1, width);
  const Comm column = comm.subgroup(comm.rank() % width, width, comm.size() / width);
  const Variant& ring = use<"allreduce/ring">();
  co_await ring(row, call);
  call.input = call.output;
  co_await ring(column, call);
}

// One half goes by rows and then columns while the other goes by columns and then rows, so calls on
// overlapping groups are in flight together.
Task overlaps_groups(Comm comm, Call call) {
  const int width = comm.size() % 2 == 0 ? 2 : 1;
  const std::array groups{comm.subgroup(comm.rank() / width * width, 1, width),
                          comm.subgroup(comm.rank() % width, width, comm.size() / width)};
  for (int round = 0; round < 2; ++round) {
    const Blocks inputs = (round == 0 ? call.input : call.output).split(2);
    const Blocks outputs = call.output.split(2);
    Request rows = groups[0].fork(use<"allreduce/double_binary_tree">(),
                                  call.with_buffers(inputs[round], outputs[round]));
    Request columns = groups[1].fork(use<"allreduce/rabenseifner">(),
                                     call.with_buffers(inputs[1 - round], outputs[1 - round]));
    co_await columns;
    co_await rows;
  }
}

Task puts_in_pieces(Comm comm, Call call) {
  const Ring ring(comm);
  const std::uint64_t cut = call.input.count() - call.input.count() / 100;
  const std::uint64_t rest = call.input.count() - cut;
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  Remote target;
  Request exposing = comm.expose(inbox, ring.at(-1));
  co_await comm.attach(target, ring.at(+1));
  // The small put could land first, but the first signal must stand for the large one.
  Request large = comm.put(call.input.first(cut), target.slice(0, cut));
  Request small = comm.put(call.input.slice(cut, rest), target.slice(cut, rest));
  co_await comm.wait_signal(ring.at(-1));
  co_await comm.copy(inbox.first(cut), into(call.output.first(cut)));
  co_await comm.wait_signal(ring.at(-1));
  co_await comm.copy(inbox.slice(cut, rest), into(call.output.slice(cut, rest)));
  co_await small;
  co_await large;
  co_await exposing;
}

// Equal messages with one match key, from both memories, are reduced with operands in the other.
Task mixes_memories(Comm comm, Call call) {
  const Ring ring(comm);
  const Scratch own = comm.scratch(call.input, call.input.count(), Memory::host);
  const Scratch partial = comm.scratch(call.input, call.input.count());
  const Blocks halves = call.output.split(2);
  co_await comm.copy(call.input, into(own));
  co_await comm.copy(own, into(call.output));
  for (int step = 1; step < comm.size(); ++step) {
    Request first = comm.send(own.split(2)[0], ring.at(step));
    co_await comm.copy(own, into(partial));
    Request second = comm.send(partial.split(2)[1], ring.at(step));
    const Scratch inbox = comm.scratch(call.input, halves[1].count(), Memory::host);
    co_await comm.recv_reduce(ring.at(-step), halves[0], into(halves[0]), call.op);
    co_await comm.recv(inbox, ring.at(-step));
    co_await comm.reduce(halves[1], inbox, into(halves[1]), call.op);
    co_await first;
    co_await second;
  }
}

// All ranks but the first lie unevenly on their nodes, wherever those hold several.
Task groups_uneven_nodes(Comm comm, Call call) {
  if (comm.rank() > 0) {
    co_await use<"allreduce/hierarchical">()(comm.subgroup(1, 1, comm.size() - 1), call);
    if (comm.rank() == 1) co_await comm.send(call.output, 0);
  } else if (comm.size() > 1) {
    const Scratch others = comm.scratch(call.input, call.input.count());
    co_await comm.recv(others, 1);
    co_await comm.reduce(call.input, others, into(call.output), call.op);
  } else {
    co_await comm.copy(call.input, into(call.output));
  }
  co_await use<"bcast/binomial">()(comm, call.with_buffers(call.output, call.output));
}

}  // namespace

const std::vector<Algorithm>& conformance_programs() {
  static const std::vector<Algorithm> programs = [] {
    std::vector<Algorithm> all;
    const auto add = [&](const char* name, Task (*run)(Comm, Call),
                         Operation operation = Operation::sendrecv) {
      all.push_back({.operation = operation, .name = name, .run = run});
    };
    add("matches_in_order", matches_in_order);
    add("puts", puts);
    add("puts_in_pieces", puts_in_pieces);
    add("gets", gets);
    add("forks_never_cross", forks_never_cross);
    add("stripes_over_rails", stripes_over_rails);
    add("puts_on_the_last_rail", puts_on_the_last_rail);
    add("stages_through_the_host", stages_through_the_host);
    add("mixes_memories", mixes_memories, Operation::allreduce);
    add("subgroups", reduces_over_subgroups, Operation::allreduce);
    add("uneven_nodes", groups_uneven_nodes, Operation::allreduce);
    add("overlaps_groups", overlaps_groups, Operation::allreduce);
    return all;
  }();
  return programs;
}

}  // namespace collsim::test
