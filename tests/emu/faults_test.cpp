#include <csignal>

#include "tests/emu/emulate.hpp"

namespace collsim::test {
namespace {

std::string failure_of(Task (*run)(Comm, Call), int timeout_seconds = 60) {
  const Algorithm algorithm{.name = "mine", .run = run};
  emu::Setup setup = quick_setup(3);
  setup.warmups = 1;
  setup.timeout = std::chrono::seconds(timeout_seconds);
  return refusal<RunError>([&] { emulate_all(setup, {point_of(Variant::of(algorithm), 100)}); });
}

template <int Signal>
Task rank_1_gets(Comm comm, Call call) {
  if (comm.rank() == 1) (void)std::raise(Signal);
  const Variant ring = builtin(Operation::allreduce, "ring");
  co_await ring(comm, call);
}

TEST(Faults, ARankThatDiesIsNamed) {
  EXPECT_THAT(failure_of(rank_1_gets<SIGKILL>),
              says({"rank 1 died in allreduce/mine", "signal 9"}));
}

Task rank_2_leaves(Comm comm, Call call) {
  if (comm.rank() == 2) _exit(0);
  co_await comm.recv(call.output, 2);
}

TEST(Faults, ARankThatLeavesQuietlyIsNamed) {
  EXPECT_THAT(failure_of(rank_2_leaves), says({"rank 2 died in allreduce/mine"}));
}

TEST(Faults, ARankThatHangsIsNamed) {
  EXPECT_THAT(failure_of(rank_1_gets<SIGSTOP>, 4), says({"rank 1 hangs in allreduce/mine", "4 s"}));
}

// Ranks 0 and 1 talk for longer than the timeout, while rank 2 has nothing to do.
Task keeps_rank_2_waiting(Comm comm, Call call) {
  static int calls = 0;
  for (int step = calls++ == 0 ? 0 : 70; comm.rank() < 2 && step < 70; ++step) {
    usleep(100'000);
    co_await comm.sendrecv(call.input, 1 - comm.rank(), call.output, 1 - comm.rank());
  }
  const Variant ring = builtin(Operation::allreduce, "ring");
  co_await ring(comm, call);
}

TEST(Faults, AnIdleRankIsNoFault) {
  EXPECT_EQ(failure_of(keeps_rank_2_waiting, 4), "nothing was thrown");
}

Task all_receive(Comm comm, Call call) { co_await comm.recv(call.output, (comm.rank() + 1) % 3); }

TEST(Faults, ADeadlockSaysWhoWaitsForWhom) {
  EXPECT_THAT(failure_of(all_receive, 4),
              says({"allreduce/mine stalls", "waits at emu/faults_test.cpp", "from rank"}));
}

// `FirstWrongCall` counts from 0.
template <int FirstWrongCall>
Task spoils_an_element(Comm comm, Call call) {
  static int calls = 0;
  const Variant ring = builtin(Operation::allreduce, "ring");
  co_await ring(comm, call);
  if (calls++ >= FirstWrongCall && comm.rank() == 2)
    co_await comm.copy(call.input.slice(7, 1), into(call.output.slice(7, 1)));
}

TEST(Faults, AWrongResultIsFoundInTheFirstCallOrTheLast) {
  const auto names_it = says({"allreduce/mine gives a wrong result",
                              "on rank 2, 1 element of the output, from element 7"});
  EXPECT_THAT(failure_of(spoils_an_element<0>), names_it);
  EXPECT_THAT(failure_of(spoils_an_element<1>), names_it);
}

Task works_until_timed(Comm comm, Call call) {
  static int calls = 0;
  const Variant ring = builtin(Operation::allreduce, "ring");
  if (calls++ < 2) co_await ring(comm, call);
}

TEST(Faults, AnEarlierResultDoesNotPassForALaterOne) {
  EXPECT_THAT(failure_of(works_until_timed), says({"wrong result", "100 elements"}));
}

}  // namespace
}  // namespace collsim::test
