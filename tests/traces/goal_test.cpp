#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

using Goal = Replay;

std::string goal(const Words& blocks) {
  std::string text = fmt::format("num_ranks {}\n", blocks.size());
  for (std::size_t rank = 0; rank < blocks.size(); ++rank)
    text += fmt::format("rank {} {{\n{}\n}}\n", rank, blocks[rank]);
  return text;
}

const Words places{"--system ideal", "--system hdr-cpu --progress calls", "--loggops default",
                   "--emu"};

TEST_F(Goal, SplitsTheTimeOfEachRank) {
  // The message takes 12 us, from when its receive is posted.
  const std::string trace =
      goal({"a: send 125000b to 1\nb: calc 9000\nb irequires a",
            "a: calc 5000\nb: recv 125000b from 0\nb requires a", "calc 1000"});
  const json ranks = play("t.goal", trace, "--system ideal --rows rank");
  EXPECT_EQ(ranks[0].at("time_us"), 17);
  EXPECT_EQ(ranks[0].at("compute_us"), 9);
  EXPECT_EQ(ranks[0].at("overlapped_us"), 4);
  EXPECT_EQ(ranks[0].at("exposed_us"), 8);
  EXPECT_EQ(ranks[1].at("exposed_us"), 12);
  const json job = play("t.goal", trace).at(0);
  EXPECT_EQ(job.at("time_us"), 17);
  EXPECT_EQ(job.at("compute_us"), 5);
  EXPECT_NEAR(job.at("idle_us"), 16.0 / 3, 1e-9);
  EXPECT_EQ(job.at("messages"), 1);
  EXPECT_EQ(job.at("payload_bytes"), 125'000);
}

TEST_F(Goal, CountsNoOverlapOnceAMessageOnlyWaitsToBeNoticed) {
  const std::string trace =
      goal({"a: send 125000b to 1\nb: calc 90000\nb irequires a", "recv 125000b from 0"});
  EXPECT_EQ(
      play("t.goal", trace, "--system ideal --progress calls --rows rank")[0].at("overlapped_us"),
      12);
}

TEST_F(Goal, MovesARendezvousOnOnlyBetweenComputationsUnderCalls) {
  const std::string trace =
      goal({"send 10000000b to 1", "a: recv 1b from 0\nb: calc 1000000\nb irequires a"});
  EXPECT_NEAR(time_of("t.goal", trace, "--system hdr-cpu"), 1000, 1);
  // 10 MB take 400 us at 200 Gb/s.
  EXPECT_NEAR(time_of("t.goal", trace, "--system hdr-cpu --progress calls"), 1400, 40);
}

TEST_F(Goal, TakesTurnsOnlyOnOneCpu) {
  for (const std::string place : {"--system ideal", "--loggops default"}) {
    EXPECT_EQ(time_of("t.goal", goal({"calc 3000\ncalc 4000"}), place), 7);
    EXPECT_EQ(time_of("t.goal", goal({"calc 3000 cpu 1\ncalc 4000"}), place), 4);
    EXPECT_EQ(time_of("t.goal", goal({"a: calc 3000 cpu 1\nb: calc 4000\nb requires a"}), place),
              7);
  }
  EXPECT_EQ(time_of("t.goal", goal({"calc 3000"}), "--system ideal --set faults.slow_ranks=0=50%"),
            6);
}

TEST_F(Goal, LetsOnlySmallSendsGoWithoutTheirReceive) {
  const auto both_send_first = [](int bytes) {
    const auto block = [&](int peer) {
      return fmt::format("a: send {0}b to {1}\nb: recv {0}b from {1}\nb requires a", bytes, peer);
    };
    return goal({block(1), block(0)});
  };
  EXPECT_EQ(time_of("t.goal", both_send_first(50'000)), 6);
  EXPECT_THAT(failure("t.goal", both_send_first(50'000), "--system ideal --eager-limit 0"),
              says({"status 1", "deadlocks"}));
  for (const std::string place : {"--system ideal", "--loggops default", "--emu"}) {
    EXPECT_THAT(failure("t.goal", both_send_first(65'536), place),
                says({"status 1", "t.goal:3: rank 0's send of 65536 B to rank 1",
                      "rank 1, which never reaches", "t.goal:9"}));
  }
}

TEST_F(Goal, MatchesByTagAndGivesAWildcardTheOldest) {
  const std::string senders = "a: calc 1000\nb: send 12500b to 0 tag 7\nb requires a";
  const std::string trace =
      goal({"a: calc 10000\nb: recv 1b from -1 tag -1\nc: calc 50000\nd: recv 1b from -1 tag 7\nb "
            "requires a\nc requires b\nd requires c",
            senders, "send 250000b to 0 tag 12345678901234"});
  // Rank 2's comes first, and flows for 22 us once it is matched.
  EXPECT_EQ(time_of("t.goal", trace), 10 + 22 + 50);
}

TEST_F(Goal, KeepsAWildcardFromAMessageThatAnotherReceiveNeeds) {
  const std::string trace =
      goal({"a: recv 8b from -1 tag -1\nb: recv 8b from 1 tag 9\nb requires a",
            "send 8b to 0 tag 9", "a: calc 100000\nb: send 8b to 0 tag 1\nb requires a"});
  for (const std::string& place : places) {
    const json job = play("t.goal", trace, place).at(0);
    EXPECT_GE(job.at("time_us"), 100) << place;
    EXPECT_EQ(job.at("payload_bytes"), 16) << place;
  }
}

TEST_F(Goal, SendsToItself) {
  for (const std::string& place : places)
    EXPECT_EQ(play("t.goal", goal({"send 100000b to 0\nrecv 100000b from 0"}), place)
                  .at(0)
                  .at("messages"),
              1)
        << place;
}

TEST_F(Goal, ReadsAFileHoweverItIsSaved) {
  const std::string untidy =
      "\xEF\xBB\xBF// ping\r\nNUM_RANKS 2\r\n/* over\r\ntwo lines */ rank "
      "1{\r\n\ta_rather_long_label requires b\r\n"
      "a_rather_long_label : calc 1000 // then\r\nb:Recv 12500 b from 0\r\n}\r\nrank 0\r\n{ send "
      "12500B to 1 nic 0 tag 0 }";
  EXPECT_EQ(time_of("t.txt", untidy), 4);
  const std::string path = folder.write("t.goal", untidy);
  EXPECT_EQ(results_of(
                run("replay /dev/stdin --system ideal --format json <z", "gzip -c " + path + " >z"))
                .at(0)
                .at("time_us"),
            4);
  EXPECT_THAT(run("replay z --system ideal", "gzip -c " + path + " | head -c 60 >z").err,
              says({"z", "cut off"}));
}

TEST_F(Goal, NamesTheLineOfEachFault) {
  for (const auto& [text, parts] : std::vector<std::pair<std::string, Words>>{
           {goal({"put 1b to 0"}), {"t.goal:3", "\"put\""}},
           {goal({"calc 1 gpu_id 0"}), {"t.goal:3", "\"gpu_id\""}},
           {goal({"send 1b to 1"}), {"t.goal:3", "receiver", "0 to 0"}},
           {goal({"send 1b to 0 tag -1"}), {"t.goal:3", "tag"}},
           {goal({"calc 1.5"}), {"t.goal:3", "whole number"}},
           {goal({"a: calc 1\na: calc 2"}), {"t.goal:4", "\"a\" already, at line 3"}},
           {goal({"a: calc 1\na requires lost"}), {"t.goal:4", "rank 0", "\"lost\""}},
           {goal(
                {"", "a: calc 1\nb: calc 1\nc: calc 1\na requires b\nb irequires a\nc requires a"}),
            {"t.goal:6", "rank 1", "cycle", "lines 6, 7 "}},
           {goal({"calc 1"}) + "rank 0 {\n}", {"t.goal:5", "already"}},
           {"num_ranks 1\nrank 0 {\ncalc 10\n", {"t.goal:3", "cut off", "rank 0"}},
           {"num_ranks 1\nrank 0 {\nsend 10b t", {"t.goal:3", "cut off"}},
           {"num_ranks 2\nrank 0 {\ncalc 10\n}\n", {"t.goal:4", "no block", "rank 1"}},
           {"num_ranks 99999999999", {"t.goal:1", "4194304"}},
           {"num_ranks 1\rrank 0 {\r}\r", {"carriage returns"}},
           {"", {"t.goal is empty"}}})
    EXPECT_THAT(failure("t.goal", text), says(parts + Words{"status 2"}));
}

TEST_F(Goal, GivesNoTimeWhileAMessageIsUnmatched) {
  for (const std::string& place : places) {
    EXPECT_THAT(
        failure("t.goal", goal({"send 8b to 1 tag 1", "recv 8b from 0 tag 2"}), place),
        says({"status 1", "t.goal:3: rank 0's send of 8 B to rank 1 with tag 1 has no receive",
              "t.goal:6: rank 1's receive from rank 0 with tag 2 has no send"}));
    EXPECT_THAT(failure("t.goal", goal({"send 8b to 1", ""}), place),
                says({"status 1", "has no receive"}));
  }
}

TEST_F(Goal, CountsNoOverlapWhileAMessageWaitsForABusyReceiverInLogGops) {
  const std::string trace = goal({"a: send 100000b to 1\nb: calc 900000\nb irequires a",
                                  "a: calc 800000\nb: recv 1b from 0\nb requires a"});
  EXPECT_EQ(play("t.goal", trace, "--loggops default").at(0).at("overlapped_us"), 0);
}

TEST_F(Goal, FollowsTheRulesOfLogGops) {
  const std::string one = goal({"send 1001b to 1", "recv 1001b from 0"});
  EXPECT_EQ(time_of("t.goal", one, "--loggops default"), 2 * 1.5 + 2.5 + 6);
  EXPECT_EQ(time_of("t.goal", one, "--loggops L=1us,o=0,G=0.5,O=0.25"), 1.5);
  // The third send starts two gaps in, and the first of a second adapter at once.
  const auto three = [](const std::string& nic) {
    return goal({"send 1b to 1\nsend 1b to 2\nsend 1b to 3" + nic, "recv 1b from 0",
                 "recv 1b from 0", "recv 1b from 0"});
  };
  EXPECT_EQ(time_of("t.goal", three(""), "--loggops L=1000,o=0,g=5000"), 11);
  EXPECT_EQ(time_of("t.goal", three(" nic 1"), "--loggops L=1000,o=0,g=5000"), 6);
  for (const std::string bad : {"l=5", "L=1,L=2", "L=-1", "L", "G=fast"})
    EXPECT_THAT(failure("t.goal", one, "--loggops " + bad), says({"status 2", "--loggops"}));
}

TEST_F(Goal, ReplaysEachExportedAlgorithmInTheTimeOfSim) {
  const std::string job = " --nodes 6 --size 48K --system ideal --set host.reduce_bandwidth=1GB/s";
  const json rows =
      results("sim allreduce,alltoall,bcast,scan,barrier,sendrecv --algorithm all" + job);
  ASSERT_GT(rows.size(), 40U);
  for (const json& row : rows) {
    const std::string call =
        fmt::format("{} --algorithm {}", row.at("operation").get<std::string>(),
                    row.at("algorithm").get<std::string>());
    const json replayed =
        results_of(run("replay x.goal --system ideal --eager-limit 0 --format json",
                       fmt::format("collsim export -o x.goal {}{}", call, job)))
            .at(0);
    // A get takes one latency more.
    const double request = row.at("algorithm") == "get" ? 2 : 0;
    EXPECT_NEAR(replayed.at("time_us"), row.at("time_us").get<double>() + request, 1e-3) << call;
    EXPECT_EQ(replayed.at("payload_bytes"), row.at("payload_bytes")) << call;
  }
  EXPECT_THAT(failure("export allreduce --nodes 2,4"), says({"status 2", "one call"}));
}

}  // namespace
}  // namespace collsim::test
