// Each broken algorithm notes the line of its own mistake, which the report must name.
#include "algorithms/check/check.hpp"
#include "algorithms/core/operations.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

unsigned faulty_line = 0;
void next_line_is_faulty(Where where = Where::current()) { faulty_line = where.line() + 1; }

// The report of a check that must fail.
std::string report_on(Operation operation, Task (*run)(Comm, Call), int ranks = 2) {
  faulty_line = 0;
  const CheckResult result =
      check({.operation = operation, .name = "mine", .run = run}, ranks, ranks);
  EXPECT_FALSE(result.passed);
  if (faulty_line != 0) {
    EXPECT_THAT(result.report, says({fmt::format("check_test.cpp:{}", faulty_line)}));
  }
  return result.report;
}

int other(const Comm& comm) { return 1 - comm.rank(); }

// Each algorithm that refuses nothing can be a part of another. All of them alone are checked by a
// test of the command.
TEST(Check, PassesCompositionsOfEveryAlgorithm) {
  for (const auto& [operation, outer, parameter] :
       std::vector<std::tuple<Operation, std::string, std::string>>{
           {Operation::allreduce, "hierarchical", "between"},
           {Operation::allreduce, "hierarchical", "reduce_scatter"},
           {Operation::allreduce, "hierarchical", "allgather"},
           {Operation::allreduce, "multi_rail", "each"},
           {Operation::allreduce, "reduce_bcast", "reduce"},
           {Operation::bcast, "leaders", "between"},
           {Operation::alltoall, "hierarchical", "between"},
           {Operation::allgather, "gather_bcast", "gather"}}) {
    const Operation inner =
        builtin(operation, outer).settings.algorithm(parameter).algorithm->operation;
    int runs = 0;
    for (const Algorithm* part : builtins().algorithms(inner)) {
      const Variant variant =
          builtin(operation, fmt::format("{}:{}={}", outer, parameter, part->name));
      const CheckResult result = checking::check_variant(variant, {6, 8}, checking::Depth::in_turn);
      EXPECT_TRUE(result.passed) << result.report;
      runs += result.runs;
    }
    EXPECT_GT(runs, 20) << outer;
  }
}

TEST(Check, PassesParametersBeyondTheDeclaredOnes) {
  for (const auto& [operation, text] : std::vector<std::pair<Operation, std::string>>{
           {Operation::allgather, "pat:chunk=24"},
           {Operation::reduce_scatter, "pat:chunk=24"},
           {Operation::allreduce, "channel_ring:channels=3,chunk=256K,slices=4"},
           {Operation::allreduce, "double_binary_tree:channels=5,chunk=6"},
           {Operation::allreduce, "torus:dimensions=2x3x2,ports=all"},
           {Operation::alltoall, "scattered:window=2"},
           {Operation::reduce, "knomial:radix=5,segment=3"},
           {Operation::bcast, "chain:fanout=3"}}) {
    const CheckResult result =
        checking::check_variant(builtin(operation, text), {7, 12}, checking::Depth::in_turn);
    EXPECT_TRUE(result.passed && result.runs > 0) << text << result.report;
  }
}

Task signals_only_in_odd_iterations(Comm comm, Call /*call*/) {
  next_line_is_faulty();
  for (const int step : comm.repeat(6)) {
    if (step % 2 == 0) continue;
    co_await comm.signal(other(comm));
    co_await comm.wait_signal(other(comm));
  }
}

Task leaves_its_loop_early(Comm comm, Call /*call*/) {
  next_line_is_faulty();
  for (const int step : comm.repeat(6)) {
    if (step == 3) break;
    co_await comm.signal(other(comm));
    co_await comm.wait_signal(other(comm));
  }
}

TEST(Check, VerifiesDeclaredLoops) {
  EXPECT_THAT(report_on(Operation::barrier, signals_only_in_odd_iterations),
              says({"not alike", "iteration 2", "differs from iteration 1"}));
  EXPECT_THAT(report_on(Operation::barrier, leaves_its_loop_early),
              says({"leaves a declared loop early", "iteration 3 of 6"}));
}

Task counts_twice(Comm comm, Call call) {
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  co_await comm.sendrecv(call.input, other(comm), inbox, other(comm));
  co_await comm.reduce(inbox, call.input, into(call.output), call.op);
  next_line_is_faulty();
  co_await comm.reduce(inbox, call.output, into(call.output), call.op);
}

TEST(Check, FindsABlockCountedTwice) {
  EXPECT_THAT(report_on(Operation::allreduce, counts_twice),
              says({"allreduce/mine counts a block twice", "on rank 0, output[0, 1)",
                    "2 x input[0, 1) of rank 1"}));
}

Task misplaces(Comm comm, Call call) {
  const Blocks blocks = call.output.split(2);
  const Scratch own = comm.scratch(call.input, call.input.count());
  co_await comm.copy(call.input, into(own));
  co_await comm.copy(own, into(blocks[other(comm)]));
  next_line_is_faulty();
  co_await comm.sendrecv(own, other(comm), blocks[comm.rank()], other(comm));
}

TEST(Check, FindsAMisplacedBlock) {
  EXPECT_THAT(
      report_on(Operation::allgather, misplaces),
      says({"misplaces a block", "on rank 0, output[0, 1) should hold input[0, 1) of rank 0",
            "but holds input[0, 1) of rank 1"}));
}

Task sends_the_wrong_half(Comm comm, Call call) {
  const Blocks blocks = call.input.split(2);
  const Scratch inbox = comm.scratch(call.input, blocks.largest());
  co_await comm.sendrecv(blocks[comm.rank()], other(comm), inbox, other(comm));
  next_line_is_faulty();
  co_await comm.reduce(inbox, blocks[comm.rank()], into(call.output), call.op);
}

TEST(Check, FindsTheRightRanksAtTheWrongOffset) {
  EXPECT_THAT(report_on(Operation::reduce_scatter, sends_the_wrong_half),
              says({"misplaces a block", "input[1, 2) of rank 1"}));
}

Task reads_fresh_scratch(Comm comm, Call call) {
  const Scratch sum = comm.scratch(call.input, call.input.count());
  next_line_is_faulty();
  co_await comm.reduce(call.input, sum, into(sum), call.op);
}

TEST(Check, FindsAReadOfUninitialisedScratch) {
  EXPECT_THAT(report_on(Operation::allreduce, reads_fresh_scratch),
              says({"reads uninitialised memory", "Nothing has written scratch[0, 1) on rank 0"}));
}

Task reuses_too_soon(Comm comm, Call call) {
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  co_await comm.copy(call.input, into(call.output));
  Request sending = comm.send(call.output, other(comm));
  co_await comm.recv(inbox, other(comm));
  next_line_is_faulty();
  co_await comm.reduce(inbox, call.output, into(call.output), call.op);
  co_await sending;
}

TEST(Check, FindsABufferReusedBeforeItsSendEnds) {
  const std::string report = report_on(Operation::allreduce, reuses_too_soon);
  EXPECT_THAT(report, says({"reuses a buffer that is still in use", "to send output[0, 1) to rank",
                            fmt::format("check_test.cpp:{}", faulty_line - 3)}));
}

Task sends_first(Comm comm, Call call) {
  next_line_is_faulty();
  co_await comm.send(call.input, other(comm));
  co_await comm.recv(call.output, other(comm));
}

TEST(Check, FindsADeadlockThatBufferingWouldHide) {
  EXPECT_THAT(report_on(Operation::sendrecv, sends_first),
              says({"deadlocks unless sends are buffered", "rank 0 waits at", "rank 1 waits at",
                    "to send input[0, 0) to rank 1"}));
}

Task receives_first(Comm comm, Call call) {
  next_line_is_faulty();
  co_await comm.recv(call.output, other(comm));
  co_await comm.send(call.input, other(comm));
}

TEST(Check, TellsAPlainDeadlockApart) {
  EXPECT_THAT(report_on(Operation::sendrecv, receives_first),
              testing::AllOf(says({"deadlocks ("}), testing::Not(says({"buffered"}))));
}

Task keeps_to_itself(Comm comm, Call call) { co_await comm.copy(call.input, into(call.output)); }

TEST(Check, FindsWhatIsMissing) {
  EXPECT_THAT(report_on(Operation::allreduce, keeps_to_itself, 3),
              says({"leaves out a contribution", "ranks 0-2"}));
  EXPECT_THAT(report_on(Operation::barrier, keeps_to_itself),
              says({"rank 0 can leave before rank 1"}));
  EXPECT_THAT(report_on(Operation::bcast, keeps_to_itself),
              says({"leaves part of its output unwritten"}));
}

Task reads_before_the_signal(Comm comm, Call call) {
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  Remote target;
  Request exposing = comm.expose(inbox, other(comm));
  co_await comm.attach(target, other(comm));
  co_await exposing;
  co_await comm.put(call.input, target);
  next_line_is_faulty();
  co_await comm.copy(inbox, into(call.output));
  co_await comm.wait_signal(other(comm));
}

TEST(Check, FindsAReadThatRacesWithAPut) {
  EXPECT_THAT(
      report_on(Operation::sendrecv, reads_before_the_signal),
      testing::AnyOf(says({"Wait for the put's signal"}), says({"reads uninitialised memory"})));
}

Task assumes_sum(Comm comm, Call call) {
  const Scratch inbox = comm.scratch(call.input, call.input.count());
  co_await comm.sendrecv(call.input, other(comm), inbox, other(comm));
  next_line_is_faulty();
  co_await comm.reduce(inbox, call.input, into(call.output), Op::sum);
}

TEST(Check, FindsAFixedOperator) {
  EXPECT_THAT(report_on(Operation::allreduce, assumes_sum), says({"ignores the operator"}));
}

Task send_on(Comm /*own*/, Comm shared, Buffer data) {
  next_line_is_faulty();
  co_await shared.send(data, other(shared));
}

Task shares_a_comm(Comm comm, Call call) {
  Request first = comm.fork(send_on, comm, call.input.split(2)[0]);
  Request second = comm.fork(send_on, comm, call.input.split(2)[1]);
  co_await comm.recv(call.output.split(2)[0], other(comm));
  co_await comm.recv(call.output.split(2)[1], other(comm));
  co_await first;
  co_await second;
}

TEST(Check, FindsBranchesThatRaceForAMessage) {
  EXPECT_THAT(report_on(Operation::sendrecv, shares_a_comm), says({"race for one message"}));
}

Task swaps_at_once(Comm comm, Call call) {
  co_await comm.sendrecv(call.input, other(comm), call.output, other(comm));
}

TEST(Check, FindsAPingPongThatIsNoRoundTrip) {
  EXPECT_THAT(report_on(Operation::pingpong, swaps_at_once), says({"not a round trip"}));
}

// A correct algorithm, except in one corner of the grid.
template <bool (*IsInCorner)(const Comm&, const Call&)>
Task fails_in_a_corner(Comm comm, Call call) {
  const Variant ring = builtin(Operation::allreduce, "ring");
  if (!IsInCorner(comm, call)) co_await ring(comm, call);
}
bool is_on_gpu_out_of_place(const Comm& /*comm*/, const Call& call) {
  return call.input.memory() == Memory::gpu && call.input != call.output;
}
bool is_past_8_mib(const Comm& /*comm*/, const Call& call) {
  return call.input.bytes() > 8U << 20U;
}
bool is_two_nodes_of_four(const Comm& comm, const Call& /*call*/) {
  return comm.node_of(3) == 0 && comm.node_of(4) == 1;
}

TEST(Check, ReachesTheCornersOfItsGrid) {
  EXPECT_THAT(report_on(Operation::allreduce, fails_in_a_corner<is_on_gpu_out_of_place>),
              says({"unwritten"}));
  EXPECT_THAT(report_on(Operation::allreduce, fails_in_a_corner<is_past_8_mib>),
              says({"3000017 x f32"}));
  EXPECT_THAT(report_on(Operation::allreduce, fails_in_a_corner<is_two_nodes_of_four>, 8),
              says({"4 per node"}));
}

Task drops_a_request(Comm comm, Call call) {
  next_line_is_faulty();
  const Request dropped = comm.send(call.input, other(comm));
  co_return;
}

Task names_no_rank(Comm comm, Call call) {
  next_line_is_faulty();
  co_await comm.send(call.input, comm.size());
}

Task leaves_the_buffer(Comm comm, Call call) {
  next_line_is_faulty();
  co_await comm.send(call.input.slice(1, call.input.count()), 0);
}

Task receives_too_little(Comm comm, Call call) {
  next_line_is_faulty();
  co_await comm.sendrecv(call.input, other(comm), call.output.first(0), other(comm));
}

TEST(Check, FindsMisuseOfComm) {
  EXPECT_THAT(report_on(Operation::sendrecv, drops_a_request), says({"never awaits it"}));
  EXPECT_THAT(report_on(Operation::sendrecv, names_no_rank),
              says({"names rank 2 in a group of 2"}));
  EXPECT_THAT(report_on(Operation::sendrecv, leaves_the_buffer), says({"leaves its buffer"}));
  EXPECT_THAT(report_on(Operation::sendrecv, receives_too_little), says({"of different sizes"}));
}

Task offloads_alone(Comm comm, Call call) {
  if (comm.rank() == 0)
    co_await comm.offload_allreduce(Offload::sharp, call.input, into(call.output), call.op);
}
Task offloads_its_own_root(Comm comm, Call call) {
  co_await comm.offload_bcast(Offload::multicast, call.input.first(0), comm.rank());
}
Task reduces_by_multicast(Comm comm, Call call) {
  co_await comm.offload_allreduce(Offload::multicast, call.input, into(call.output), call.op);
}
Task multicasts_as_a_barrier(Comm comm, Call call) {
  co_await comm.offload_bcast(Offload::multicast, call.input, 0);
}
Task offloads_twice(Comm comm, Call call) {
  co_await comm.offload_allreduce(Offload::sharp, call.input, into(call.output), call.op);
  co_await comm.offload_allreduce(Offload::sharp, call.output, into(call.output), call.op);
}

TEST(Check, FindsMisuseOfOffloads) {
  EXPECT_THAT(report_on(Operation::allreduce, offloads_alone), says({"deadlocks", "to offload"}));
  EXPECT_THAT(report_on(Operation::allreduce, offloads_its_own_root), says({"different offloads"}));
  EXPECT_THAT(report_on(Operation::allreduce, reduces_by_multicast), says({"cannot do that"}));
  EXPECT_THAT(report_on(Operation::barrier, multicasts_as_a_barrier), says({"is not a barrier"}));
  EXPECT_THAT(report_on(Operation::allreduce, offloads_twice), says({"counts a block twice"}));
}

TEST(Check, DoesNotPassAnAlgorithmThatNeverRan) {
  const CheckResult result = check({.name = "mine",
                                    .refusal = [](const Job&, const Settings&) { return "never"; },
                                    .run = keeps_to_itself});
  EXPECT_FALSE(result.passed);
  EXPECT_THAT(result.report, says({"nothing was checked"}));
}

}  // namespace
}  // namespace collsim::test
