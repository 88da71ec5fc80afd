#include <numeric>

#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

using SimGridTrace = Replay;

std::string lines_for(std::size_t rank, const Words& actions) {
  std::string text;
  for (const std::string& action : actions + Words{"finalize"})
    text += fmt::format("{} {}\n", rank, action);
  return text;
}
std::string actions_of(const std::vector<Words>& ranks) {
  std::string text;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) text += lines_for(rank, ranks[rank]);
  return text;
}

TEST_F(SimGridTrace, CountsElementsAndOperations) {
  const std::string trace =
      actions_of({{"init 1", "compute 5e3", "send 1 0 12500", "Send 1 0 1.25e4 1"},
                  {"init", "recv 0 0 -1", "recv -555 -444 1", "sleep 1e-5"}});
  // 100,000 bytes of doubles, then 50,000 of ints.
  EXPECT_EQ(time_of("t.txt", trace), 5 + 10 + 6 + 10);
  EXPECT_EQ(time_of("t.txt", trace, "--system ideal --flops 5Gflop/s"), 1 + 10 + 6 + 10);
}

TEST_F(SimGridTrace, WaitsForTheRequestThatItNames) {
  const auto waiting_for = [](const std::string& tag) {
    return actions_of(
        {{"irecv 1 1 1", "irecv 1 2 1", "test 1 0 2", "wait 1 0 " + tag, "compute 1e5", "waitall"},
         {"send 0 1 12500", "compute 5e4", "send 0 2 12500"}});
  };
  EXPECT_EQ(time_of("t.txt", waiting_for("1")), 3 + 100);
  EXPECT_EQ(time_of("t.txt", waiting_for("2")), 3 + 50 + 3 + 100);
}

TEST_F(SimGridTrace, GivesEachCollectiveItsSize) {
  for (const auto& [actions, bytes] : std::vector<std::pair<Words, int>>{
           {Words(2, "bcast 10 1 0"), 80},
           {Words(2, "reduce 10 0 1 1"), 40},
           {Words(2, "allreduce 10 0"), 10},
           {Words(2, "scan 10 0 3"), 20},
           {Words(2, "alltoall 10 10 1 1"), 80},
           {Words(2, "allgather 10 10"), 20},
           {{"gather 10 10 0", "gather 10 0 0"}, 20},
           {{"scatter 0 10 1", "scatter 10 10 1"}, 20},
           {{"gatherv 3 3 7", "gatherv 7 0 0"}, 10},
           {{"scatterv 3 7 3", "scatterv 0 0 7"}, 10},
           {{"allgatherv 3 3 7 0 0 0 3", "allgatherv 7 3 7 0 0"}, 80},
           {{"alltoallv 9 1 8 3 1 2", "alltoallv 5 2 3 11 8 3"}, 11},
           {{"gather 10 10 0 1 1", "gather 10 0 1 -1"}, 80},
           {Words(2, "bcast 10 0 32"), 160},
           {Words(2, "reducescatter 0 0 0 1"), 2 * 3 * 4},
           {Words(2, "reducescatter 5 5 0 1"), 40}}) {
    const json rows =
        play("t.txt", actions_of({{actions[0]}, {actions[1]}}), "--system ideal --rows collective");
    EXPECT_EQ(rows.at(0).at("bytes"), bytes) << actions[0];
  }
}

TEST_F(SimGridTrace, ReadsAListOfFilesHoweverTheyAreSaved) {
  folder.write("a.txt", "\xEF\xBB\xBF# first\r\n0\tsendRecv 12500 1 12500 1 6 6\r\n0 finalize");
  folder.write("b.txt", lines_for(1, {"Irecv 0 12500", "send 0 12500", "wait"}));
  EXPECT_EQ(time_of("list.txt", "a.txt\r\nb.txt\r\n"), 3);
  EXPECT_THAT(failure("list.txt", "a.txt\nc.txt\n"),
              says({"status 2", "list.txt:2", "\"c.txt\" is missing"}));
  EXPECT_THAT(failure("list.txt", "b.txt\na.txt\n"),
              says({"status 2", "b.txt:1", "rank 1", "rank 0"}));
}

TEST_F(SimGridTrace, NamesTheLineOfEachFault) {
  for (const auto& [text, parts] : std::vector<std::pair<std::string, Words>>{
           {actions_of({{"bcast 8"}, {"bcast 8 1"}}),
            {"ranks 0 and 1 disagree", "t.txt:1", "root 0", "t.txt:3", "root 1"}},
           {actions_of({{"barrier"}, {}}), {"disagree", "rank 1 ends after 0"}},
           {actions_of({{"alltoallv 9 1 8 3 1 2"}, {"alltoallv 5 2 3 11 7 3"}}),
            {"t.txt:3", "from rank 0 to rank 1", "8 B", "7 B"}},
           {actions_of({{"send 2 0 1"}, {}}), {"t.txt:1", "rank 2"}},
           {actions_of({{"wait 0 0 0"}}), {"t.txt:1", "no such isend"}},
           {actions_of({{"dance"}}), {"t.txt:1", "\"dance\""}},
           {actions_of({{"compute lots"}}), {"t.txt:1", "no number"}},
           {actions_of({{"bcast 1 0 99"}}), {"t.txt:1", "datatype 99"}},
           {actions_of({{"bcast 1 0 -1"}}), {"t.txt:1", "derived"}},
           {actions_of({{"send 1 5000 0"}, {"recv 0 5000 0"}}), {"old traces"}},
           {actions_of({{}, {"sendRecv 1 2 1 0 1 1"}, {}}), {"t.txt:2", "MPI_PROC_NULL"}},
           {actions_of({{"irecv -333 0 1", "irecv -333 0 1"}, {"send 0 0 1"}}),
            {"t.txt:1", "-666"}},
           {actions_of({{"comm_size 4"}}), {"t.txt:1", "comm_size is 4"}},
           {actions_of({{}}) + "1 compute 5", {"t.txt:2", "rank 1", "cut off"}}})
    EXPECT_THAT(failure("t.txt", text), says(parts + Words{"status 2"}));
}

// The lines of the tests below are as SimGrid 3.32 records them.
TEST_F(SimGridTrace, TellsProcNullFromAnySource) {
  const std::string trace =
      actions_of({{"irecv -333 1 12500 6", "isend 1 1 12500 6", "wait -333 0 1", "wait 0 1 1",
                   "irecv -333 2 12500 6", "wait -333 0 2"},
                  {"irecv 0 1 12500 6", "isend -333 1 12500 6", "wait 0 1 1", "wait 1 -333 1",
                   "send -333 3 12500 6", "send 0 2 12500 6"}});
  const json job = play("t.txt", trace).at(0);
  EXPECT_EQ(job.at("messages"), 2);
  EXPECT_EQ(job.at("time_us"), 3 + 3);
}

TEST_F(SimGridTrace, OverlapsANonBlockingCollective) {
  const auto time_with = [&](const std::string& end) {
    const auto rank = [&](const std::string& own) {
      return Words{"iallreduce 125000 0 6", "compute 5e3",
                   fmt::format("{0} {1} {1} -4446", end, own), "compute 1e3"};
    };
    return time_of("t.txt", actions_of({rank("-333"), rank("0")}),
                   "--system ideal --algorithm recursive_doubling --progress thread");
  };
  EXPECT_EQ(time_with("wait"), 12 + 1);
  // No wait follows a test that succeeded.
  EXPECT_EQ(time_with("test"), 12 + 1);
}

TEST_F(SimGridTrace, CompletesEachPolledRequestAtItsLastTest) {
  const Words poll{"irecv 1 0 1", "test 1 0 0", "test 1 0 0", "compute 1e4"};
  EXPECT_EQ(time_of("t.txt",
                    actions_of({poll + poll, {"send 0 0 12500", "compute 5e4", "send 0 0 12500"}})),
            3 + 50 + 3 + 10);
}

TEST_F(SimGridTrace, RefusesEachSignOfASubCommunicator) {
  for (const Words& actions : std::vector<Words>{{"comm_size 2", "alltoall 5 5 1 1"},
                                                 {"comm_split 0 1", "barrier"},
                                                 {"alltoallv 10 5 5 10 5 5 1 1"},
                                                 {"reducescatter 5 5 0 1"},
                                                 {"allgatherv 5 5 5 1 1"},
                                                 {"gatherv 5 5 5 0 1 1"},
                                                 {"ibarrier", "wait -333 -333 -779"}}) {
    EXPECT_THAT(failure("1.5_rank-1.txt", actions_of(std::vector(4, actions))),
                says({"status 2", "sub-communicator"}))
        << actions[0];
  }
  EXPECT_THAT(
      run(command("t.txt", actions_of({{"barrier"}, {"barrier"}}), "--system ideal --format csv"))
          .err,
      says({"sub-communicator"}));
}

TEST_F(SimGridTrace, ComputesAtTheRateThatItWasCountedIn) {
  const std::vector<double> nanoseconds{35005, 8276, 7485, 2124, 4321600, 3616,
                                        2494,  3477, 1643, 2294, 1833};
  const auto recorded_at = [&](double rate, std::size_t computations) {
    Words actions;
    for (std::size_t index = 0; index < computations; ++index)
      actions.push_back(fmt::format("compute {:g}", nanoseconds[index] * 1e-9 * rate));
    return actions_of({actions});
  };
  const double total_us = std::accumulate(nanoseconds.begin(), nanoseconds.end(), 0.0) / 1000;
  for (const double rate : {2e4, 1e9, 2.667e9, 5e10}) {
    const json job =
        play("renamed.txt", recorded_at(rate, nanoseconds.size()), "--system hdr-cpu").at(0);
    EXPECT_NEAR(job.at("rank_flops_per_s"), rate, 1e-9 * rate);
    EXPECT_NEAR(job.at("time_us"), total_us, 0.1);
  }
  EXPECT_NEAR(time_of("1.5_rank-1.txt", recorded_at(2e4, 1)), 35.005, 1e-3);
  EXPECT_THAT(failure("1.5_rank-1.txt", recorded_at(5e10, 1)), says({"status 2", "--flops"}));
  const Outcome given =
      run(command("1.5_rank-1.txt", recorded_at(2e4, 1), "--system ideal --flops 40000flop/s"));
  EXPECT_THAT(given.out, says({"40 kflop/s", "17.50"}));
}

TEST_F(SimGridTrace, MovesTheBlocksOfAnUnevenReduceScatter) {
  // The whole vector goes to rank 0, and then the second block comes back.
  const json job =
      play("t.txt", actions_of(std::vector(2, Words{"reducescatter 12500 112500 0 6"})),
           "--system ideal --algorithm reduce=binomial")
          .at(0);
  EXPECT_EQ(job.at("payload_bytes"), 125'000 + 112'500);
  EXPECT_EQ(job.at("time_us"), 12 + 11);
}

TEST_F(SimGridTrace, RunsForReal) {
  const json job =
      results("replay --emu --flops 10Gflop/s --algorithm recursive_doubling " + sample("ring.txt"))
          .at(0);
  EXPECT_EQ(job.at("system"), "shm");
  EXPECT_GE(job.at("time_us"), 4000);
  // The ring, then rank 2 is folded into an exchange between two and told the result.
  EXPECT_EQ(job.at("messages"), 3 + 4);
  EXPECT_EQ(job.at("payload_bytes"), 3 * 800'000 + 4 * 8);
}

}  // namespace
}  // namespace collsim::test
