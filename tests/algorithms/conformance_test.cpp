// What Comm promises, on every back end. Each program is a correct algorithm that leans on one
// promise, so the checker must pass it, and a simulation must end with the same traffic.
#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/patterns/ring.hpp"
#include "tests/support/simulate.hpp"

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
  const Variant ring = builtin(Operation::allreduce, "ring");
  co_await ring(row, call);
  call.input = call.output;
  co_await ring(column, call);
}

struct Program {
  const char* name;
  Task (*run)(Comm, Call);
  Operation operation = Operation::sendrecv;
};

class Conformance : public testing::TestWithParam<Program> {
 protected:
  const Algorithm algorithm_{
      .operation = GetParam().operation, .name = GetParam().name, .run = GetParam().run};
};

TEST_P(Conformance, PassesTheChecker) {
  const CheckResult result = check(algorithm_, 1, 8);
  EXPECT_TRUE(result.passed) << result.report;
}

TEST_P(Conformance, SimulatesAlikeOnBothSolvers) {
  const Variant variant = variants_of(algorithm_).front();
  for (const char* system : {"ideal", "hdr-cpu", "dgx-a100"}) {
    const Rig rig(system, {}, {3, 2});
    for (const Bytes size : {0U, 3000U, 30'000'000U}) {
      SCOPED_TRACE(fmt::format("{}, {} bytes", system, size));
      std::vector<sim::Point> points(2, rig.point(variant, size));
      points[1].solver = sim::Solver::simgrid;
      const auto predictions = predict_all(points);
      const auto traffic =
          checking::run_symbolically(variant, points[0].job, {3, 2, false, rig.cluster.rails()})
              .traffic;
      EXPECT_EQ(predictions[0].messages, traffic.messages);
      EXPECT_EQ(predictions[0].payload_bytes, traffic.payload_bytes);
      EXPECT_GT(predictions[0].seconds, 0);
      EXPECT_NEAR(predictions[0].seconds / predictions[1].seconds, 1, 1e-4);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Programs, Conformance,
    testing::Values(Program{"matches_in_order", matches_in_order}, Program{"puts", puts},
                    Program{"gets", gets}, Program{"forks_never_cross", forks_never_cross},
                    Program{"stripes_over_rails", stripes_over_rails},
                    Program{"stages_through_the_host", stages_through_the_host},
                    Program{"subgroups", reduces_over_subgroups, Operation::allreduce}),
    [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace collsim::test
