#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7U) bytes += static_cast<char>(value % 128 + 128);
  return bytes + static_cast<char>(value);
}
std::string number_field(std::uint64_t field, std::uint64_t value) {
  return varint(8 * field) + varint(value);
}
std::string record(const std::string& bytes) { return varint(bytes.size()) + bytes; }
std::string bytes_field(std::uint64_t field, const std::string& bytes) {
  return varint(8 * field + 2) + record(bytes);
}

std::string with(const std::string& name, std::uint64_t value) {
  return bytes_field(10, bytes_field(1, name) + number_field(9, value));
}
std::string in_group(const std::string& name) {
  return bytes_field(10, bytes_field(1, "pg_name") + bytes_field(29, name));
}
std::string after(std::uint64_t id) { return number_field(5, id); }
std::string node(std::uint64_t id, std::uint64_t type, const std::string& more) {
  return record(number_field(1, id) + number_field(3, type) + more);
}
std::string computing(std::uint64_t id, std::uint64_t microseconds, const std::string& more = "") {
  return node(id, 4, number_field(7, microseconds) + more);
}
std::string calling(std::uint64_t id, std::uint64_t type, std::uint64_t bytes,
                    const std::string& more = "") {
  return node(id, 7, with("comm_type", type) + with("comm_size", bytes) + more);
}
constexpr std::uint64_t sums = 0;
constexpr std::uint64_t gathers_to_all = 2;

class Chakra : public Replay {
 protected:
  std::string trace(const Words& ranks, const std::string& flags = "") {
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      folder.write(fmt::format("t.{}.et", rank), record(bytes_field(1, "0.0.4")) + ranks[rank]);
    return fmt::format("replay {}/t --system ideal {}", folder.path().string(), flags);
  }
};

TEST_F(Chakra, OverlapsACollectiveWithComputation) {
  // The ring takes 6 steps of 2 + 10 us, after 100 us; the second computation ends at 150.
  const Words ranks(
      4, computing(1, 100) + calling(2, sums, 500'000, after(1)) + computing(3, 50, after(1)));
  const json job = results(trace(ranks, "--algorithm ring")).at(0);
  EXPECT_EQ(job.at("time_us"), 172);
  EXPECT_EQ(job.at("overlapped_us"), 50);
  EXPECT_EQ(job.at("exposed_us"), 22);
  EXPECT_EQ(job.at("messages"), 24);
  EXPECT_EQ(results(trace(ranks, "--algorithm allreduce=ring --rows collective")).at(0),
            json({{"job", (folder.path() / "t").string()},
                  {"group", "all"},
                  {"operation", "allreduce"},
                  {"algorithm", "ring"},
                  {"ranks", 4},
                  {"calls", 1},
                  {"bytes", 500'000},
                  {"time_us", 72}}));
  EXPECT_THAT(run(trace(ranks, "--algorithm bcast=binomial")).err,
              says({"bcast=binomial has no effect"}));
  EXPECT_THAT(failure(trace(ranks, "--algorithm rnig")), says({"status 2", "rnig"}));
}

TEST_F(Chakra, LetsOneRankStandForMany) {
  trace({calling(1, gathers_to_all, 125'000)});
  const std::string file = (folder.path() / "t.0.et").string();
  for (const std::string flag : {"--ranks", "--nodes"}) {
    const json job =
        results_of(
            run(fmt::format("replay t.0.et.gz --system ideal --algorithm ring --format json {} 5",
                            flag),
                "gzip -c " + file + " >t.0.et.gz"))
            .at(0);
    EXPECT_EQ(job.at("ranks"), 5);
    EXPECT_EQ(job.at("time_us"), 4 * 12);
  }
  EXPECT_THAT(run("replay --system ideal " + file).err, says({"only rank", "--ranks"}));
}

TEST_F(Chakra, ReducesAnOddNumberOfHalfPrecisionElementsWithNvls) {
  trace({calling(1, sums, 1000002)});
  const std::string flags = " --system dgx-h100 --nodes 1 --algorithm nvls";
  EXPECT_EQ(results("replay " + folder.path().string() + flags).at(0).at("time_us"),
            results("sim allreduce --size 1000002 --datatype bf16" + flags).at(0).at("time_us"));
}

TEST_F(Chakra, TakesTheTimeOfSimForOneCollective) {
  trace({calling(1, sums, 1 << 20)});
  for (const std::string flags :
       {"--system dgx-h100 --nodes 2 --library nccl",
        "--system dgx-h100 --nodes 2 --algorithm nvls",
        "--system hdr-cpu --nodes 30 --algorithm sharp",
        "--system edr-cpu --nodes 3 --ranks-per-node 4 --placement cyclic --library openmpi"}) {
    EXPECT_EQ(
        results(fmt::format("replay {} {}", folder.path().string(), flags)).at(0).at("time_us"),
        results("sim allreduce --size 1M " + flags).at(0).at("time_us"))
        << flags;
  }
}

TEST_F(Chakra, SpreadsRanksAsEvenlyAsItCan) {
  const Outcome even = run(trace(Words(12, calling(1, sums, 64)), "--set node.gpus=8"));
  EXPECT_THAT(even.out, says({"2 nodes of 6 ranks"}));
  EXPECT_EQ(even.err, "");
  EXPECT_EQ(run(trace(Words(13, calling(1, sums, 64)), "--set node.gpus=8")).err, "");
}

TEST_F(Chakra, LetsNoRankOfASmallerGroupStandForAll) {
  const std::string listing = node(
      9, 1,
      bytes_field(
          8, bytes_field(
                 1, R"(['[{"pg_name": "0", "ranks": []}, {"pg_name": "1", "ranks": [0, 1]}]'])")));
  EXPECT_THAT(failure(trace({listing + calling(1, sums, 64, in_group("1"))}, "--ranks 8")),
              says({"status 2", "group \"1\"", "cannot stand"}));
  EXPECT_EQ(results(trace({listing + calling(1, sums, 64, in_group("0"))}, "--ranks 8"))
                .at(0)
                .at("ranks"),
            8);
}

TEST_F(Chakra, MakesGroupsContendForTheirLinks) {
  // Ranks 0 and 1 trade 125,000 bytes while ranks 0 and 2 do, so rank 0's cable carries both.
  const std::string first = calling(1, sums, 125'000, in_group("1"));
  const std::string second = calling(2, sums, 125'000, in_group("2"));
  EXPECT_EQ(results(trace({first + second, first, second}, "--algorithm recursive_doubling"))
                .at(0)
                .at("time_us"),
            22);
  const std::string groups = folder.write("groups.json", R"({"1": [0, 1, 2], "2": [0, 2]})");
  EXPECT_THAT(failure(trace({first + second, first, second}, "--groups " + groups)),
              says({"status 2", "ranks 0 and 2 disagree", "group \"1\"",
                    "t.2.et: rank 2 ends after 0 collectives"}));
}

TEST_F(Chakra, RunsAGroupsCollectivesInTurnAndInTheOrderOfTheirDependencies) {
  const std::string small = calling(1, sums, 12'500);
  const std::string large = calling(2, sums, 125'000);
  EXPECT_EQ(results(trace({small + large, calling(2, sums, 125'000, after(1)) + small},
                          "--algorithm recursive_doubling"))
                .at(0)
                .at("time_us"),
            3 + 12);
}

TEST_F(Chakra, FallsBackOnControlDependenciesAndSkipsHostWrappers) {
  const std::string on_host = with("is_cpu_op", 1);
  EXPECT_EQ(results(trace({computing(1, 10) + computing(2, 20, on_host + number_field(4, 1))}))
                .at(0)
                .at("time_us"),
            30);
  const json job =
      results(trace(Words(2, computing(1, 10) + computing(2, 20, on_host + number_field(4, 99)) +
                                 node(3, 7, on_host + after(1)))))
          .at(0);
  EXPECT_EQ(job.at("time_us"), 20);
  EXPECT_EQ(job.at("messages"), 0);
}

TEST_F(Chakra, LetsEveryRankSendBeforeItReceives) {
  const auto swaps_with = [](std::uint64_t peer) {
    return node(1, 5, with("comm_dst", peer) + with("comm_size", 125'000)) +
           node(2, 6, with("comm_src", peer) + with("comm_size", 125'000) + after(1));
  };
  EXPECT_EQ(results(trace({swaps_with(1), swaps_with(0)})).at(0).at("time_us"), 12);
}

// As the PyTorch converter writes it: the host's call, and below that a kernel with no peer.
std::string converted(std::uint64_t type, const std::string& call, const std::string& inputs,
                      const std::string& group = "0") {
  return node(
             1, 4,
             bytes_field(2, call) + bytes_field(8, bytes_field(1, inputs)) + with("is_cpu_op", 1)) +
         node(2, type,
              number_field(4, 1) + after(1) + with("comm_size", 125'000) + in_group(group));
}

TEST_F(Chakra, FindsAPeerInTheHostsCall) {
  const std::string tensors = "[[[4, 5, 0, 31250, 4, 'cuda:0']], ";
  const std::string idle = computing(1, 1);
  for (const Words& pair : std::vector<Words>{
           {converted(5, "c10d::send", tensors + "'<Object>', 2, 7]"),
            converted(6, "c10d::recv_(0)", tensors + "'<Object>', 0, 7]")},
           {converted(5, "record_param_comms",
                      tensors + "1, ['0', 'default_pg'], 2, 'send', [], [], 0, 1, 3]"),
            converted(6, "record_param_comms",
                      tensors + "1, ['0', 'default_pg'], 0, 'recv', [], [], 0, 1, 3]")},
           {converted(5, "nccl:send 0->2", "[]"), converted(6, "nccl:recv 2<-0", "[]")}})
    EXPECT_EQ(results(trace({pair[0], idle, pair[1]})).at(0).at("time_us"), 12);

  const Words in_a_group{converted(5, "nccl:send 1->0", "[]", "5"), idle,
                         converted(6, "nccl:recv 0<-1", "[]", "5")};
  EXPECT_THAT(failure(trace(in_a_group)), says({"status 2", "group \"5\"", "--groups"}));
  const std::string groups = folder.write("groups.json", R"({"5": [2, 0, 1]})");
  EXPECT_EQ(results(trace(in_a_group, "--groups " + groups)).at(0).at("time_us"), 12);
  EXPECT_THAT(failure(trace({converted(5, "nccl:coalesced", "[]"), idle, idle})),
              says({"status 2", "t.0.et, record 3", "comm_dst", "converter"}));
}

TEST_F(Chakra, RefusesCollectivesWhoseRanksAreNotKnown) {
  const std::string first_dimension =
      bytes_field(10, bytes_field(1, "involved_dim") +
                          bytes_field(28, number_field(1, 1) + number_field(1, 0)));
  EXPECT_THAT(
      failure(trace({calling(1, sums, 64, in_group("1")) + calling(2, sums, 64, in_group("2"))},
                    "--ranks 8")),
      says({"status 2", "several groups", "--groups"}));
  EXPECT_THAT(failure(trace(Words(2, calling(1, sums, 64, first_dimension)))),
              says({"status 2", "involved_dim"}));
}

TEST_F(Chakra, NamesTheRecordOfEachFault) {
  const std::string good = calling(1, sums, 64);
  for (const auto& [other, parts] : std::vector<std::pair<std::string, Words>>{
           {calling(1, sums, 128),
            {"ranks 0 and 1 disagree", "t.0.et, record 2", "allreduce of 64 B", "t.1.et, record 2",
             "128 B"}},
           {good.substr(0, good.size() - 3), {"t.1.et, record 2", "cut off"}},
           {good + computing(2, 1, after(3)) + computing(3, 1, after(2)),
            {"t.1.et, record 3", "rank 1", "cycle"}},
           {good + computing(2, 1, after(9)), {"t.1.et, record 3", "node 9"}},
           {good + computing(1, 1), {"record 3", "id 1 already"}},
           {node(1, 7, with("comm_type", 0)), {"record 2", "no comm_size"}},
           {good + node(2, 5, with("comm_dst", 2) + with("comm_size", 1)),
            {"record 3", "rank 2, whose file is missing"}},
           {good + record("\x0a\x01x"), {"record 3", "wire type"}}})
    EXPECT_THAT(failure(trace({good, other})), says(parts + Words{"status 2"}));
  folder.write("t.3.et", good);
  EXPECT_THAT(failure(trace({good, good})), says({"status 2", "t.2.et is missing"}));
}

TEST_F(Chakra, NamesCollectivesThatWaitForEachOther) {
  const auto in_order = [](const std::string& first, const std::string& second) {
    return calling(1, sums, 64, in_group(first)) +
           calling(2, sums, 64, in_group(second) + after(1));
  };
  EXPECT_THAT(failure(trace({in_order("1", "2"), in_order("2", "1")})),
              says({"status 1", "t.0.et, record 2: rank 0's allreduce of 64 B waits for rank 1",
                    "t.1.et, record 3"}));
}

TEST_F(Chakra, PlaysTheSampleAsItsNoteSays) {
  const json job =
      results("replay --system ideal --algorithm recursive_doubling " + sample("chakra")).at(0);
  EXPECT_NEAR(job.at("time_us"), 6300 + 2 + (16 << 20) / 12'500.0, 1e-6);
}

}  // namespace
}  // namespace collsim::test
