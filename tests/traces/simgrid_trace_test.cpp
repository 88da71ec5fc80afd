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
           {actions_of({{"comm_size 4"}}), {"t.txt:1", "comm_size is 4"}},
           {actions_of({{}}) + "1 compute 5", {"t.txt:2", "rank 1", "cut off"}}})
    EXPECT_THAT(failure("t.txt", text), says(parts + Words{"status 2"}));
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
