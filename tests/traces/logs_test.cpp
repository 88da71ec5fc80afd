#include <fmt/core.h>

#include <map>

#include "models/base/units.hpp"
#include "tests/support/support.hpp"
#include "traces/logs/log.hpp"

namespace collsim::logs {
namespace {

using test::replaced;
using test::says;
using testing::ElementsAre;
using testing::IsEmpty;

Log log_of(const std::string& text, const std::string& hints = "") {
  return read_log({"run.txt", hints}, text);
}

std::string log_refusal(const std::string& text, const std::string& hints = "") {
  return test::refusal([&] { log_of(text, hints); });
}

std::string row_summary(Operation operation, int nodes, int ranks_per_node, Bytes bytes,
                        double microseconds) {
  return fmt::format("{} {}x{} {} B {:.7g} us", name_of(operation), nodes, ranks_per_node, bytes,
                     microseconds);
}

test::Words rows_of(const Log& log) {
  test::Words rows;
  for (const Measurement& row : log.rows) {
    rows.push_back(row_summary(row.job.operation, row.job.nodes, row.job.ranks_per_node, row.bytes,
                               row.seconds * 1e6));
  }
  return rows;
}

test::Words rows_of(const std::string& text, const std::string& hints = "") {
  const Log log = log_of(text, hints);
  EXPECT_THAT(log.warnings, IsEmpty());
  return rows_of(log);
}

std::string with_line_label(const std::string& text, const std::string& label) {
  std::string labelled;
  for (const std::string_view line : lines_of(text)) labelled += fmt::format("{}{}\n", label, line);
  return labelled;
}

std::string nccl_sample() {
  return R"(# nThread 1 nGpus 1 minBytes 1024 maxBytes 1048576 step: 1024(factor) warmup iters: 5 iters: 50 agg iters: 1 validation: 1 graph: 0
# Using devices
#  Rank  0 Group  0 Pid 10 on  alpha device  0 [0x07] GPU
#  Rank  1 Group  0 Pid 11 on  alpha device  1 [0x0b] GPU
#  Rank  2 Group  0 Pid 12 on  beta device  0 [0x07] GPU
#  Rank  3 Group  0 Pid 13 on  beta device  1 [0x0b] GPU
NCCL version 2.18.3+cuda12.2
#    size  count   type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong
#     (B)  (elements)                  (us) (GB/s) (GB/s)          (us) (GB/s) (GB/s)
     1024    512   half    max    -1  20.48   0.05   0.08      0  19.00   0.05   0.08      0
  1048576 524288   half    max    -1  104.9  10.00  15.00      0  100.0  10.49  15.73      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 7.7
)";
}

std::string nccl_table(const std::string& leading, const std::string& check,
                       const std::string& row) {
  return fmt::format(
      "# {0} time algbw busbw {1} time algbw busbw {1}\n{2}\n"
      "# Out of bounds values : 0 OK\n",
      leading, check, row);
}

std::string osu_sample(const std::string& title = "Allgather Latency") {
  return "# OSU MPI " + title + " Test v5.9\n# Size  Avg Latency(us)\n4   12.25\n1024   130.75\n";
}

std::string imb_section(const std::string& name, int processes) {
  return fmt::format(R"(#------------------
# Benchmarking {}
# #processes = {}
#------------------
  #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
       0         1000         0.00         0.00         0.00
      64         1000         1.25        13.75         2.50
)",
                     name, processes);
}

std::string imb_end() { return "# All processes entering MPI_Finalize\n"; }

std::string perftest_sample() {
  return R"(-------------------
    RDMA_Write BW Test
 Connection type : UD    Using SRQ : OFF
-------------------
 #bytes  #iterations  BW peak[MB/sec]  BW average[MB/sec]  MsgRate[Mpps]
 2       1000         7.70             7.63                4.000123
 8388608 1000         10001.00         10000.25            0.001250
-------------------
)";
}

std::string csv_sample() {
  return "operation,library,algorithm,nodes,ranks,memory,timing,bytes,time_us\n"
         "allreduce,,\"two:a=1,b=2\",2,8,gpu,mean,1024,12.25\n"
         "reduce_scatter,OpenMPI,auto,2,8,host,slowest,4096,130.75\n";
}

TEST(NcclLog, GivesTheCallAndTheOutOfPlaceTime) {
  const Log log = log_of(nccl_sample());
  EXPECT_THAT(rows_of(log),
              ElementsAre("allreduce 2x2 1024 B 20.48 us", "allreduce 2x2 1048576 B 104.9 us"));
  EXPECT_EQ(log.nccl_version, "2.18.3");
  EXPECT_THAT(log.warnings, IsEmpty());
  const Measurement& row = log.rows.at(0);
  EXPECT_EQ(row.line, 10);
  EXPECT_EQ(row.job.count, 512);
  EXPECT_EQ(row.job.op, Op::max);
  EXPECT_EQ(row.job.memory, Memory::gpu);
  EXPECT_EQ(row.library, "nccl");
  EXPECT_EQ(row.timing, Timing::queued);
  EXPECT_EQ(row.queued_calls, 50);
  EXPECT_FALSE(row.cyclic || row.on_first_rank);
  EXPECT_EQ(log_of("# nccl-tests version 2.17.6 nccl-library=22703\n" + nccl_sample()).nccl_version,
            "2.27.3");
}

TEST(NcclLog, TakesTheLayoutFromHosts) {
  const std::string uneven =
      replaced(nccl_sample(), "12 on  beta device  0", "12 on alpha device 2");
  EXPECT_THAT(log_refusal(uneven), says({"run.txt:8:", "unevenly"}));
  EXPECT_TRUE(
      log_of(replaced(uneven, "11 on  alpha device  1", "11 on beta device 2")).rows.at(0).cyclic);
  const std::string one_name =
      replaced(replaced(nccl_sample(), "12 on  beta", "12 on alpha"), "13 on  beta", "13 on alpha");
  EXPECT_THAT(log_refusal(one_name), says({"run.txt@nodes=2"}));
  EXPECT_THAT(log_refusal(nccl_sample(), "nodes=4"), says({"has nodes=2", "gives nodes=4"}));
  EXPECT_THAT(log_refusal(replaced(nccl_sample(), "3 Group  0", "3 Group  1")), says({"groups"}));
}

TEST(NcclLog, ChecksHintedRanksAgainstTheRates) {
  const std::string table = nccl_sample().substr(nccl_sample().find("#    size"));
  EXPECT_EQ(rows_of(table, "nodes=2,ranks=4"), rows_of(nccl_sample()));
  EXPECT_THAT(log_refusal(table, "nodes=2,ranks=16"), says({"busbw", "16 ranks"}));
  EXPECT_EQ(
      rows_of("a:1:1 [0] NCCL INFO comm 0x1 rank 0 nranks 4 - Init COMPLETE\n" + table, "nodes=2"),
      rows_of(nccl_sample()));
}

TEST(NcclLog, DoesNotBelieveAShortenedListOfRanks) {
  std::string text = nccl_sample();
  const std::size_t third = text.find("#  Rank  2");
  text.erase(third, text.find("NCCL version") - third);
  EXPECT_THAT(log_refusal(text), says({"2 Rank lines", "1.500"}));
  EXPECT_EQ(rows_of(text, "nodes=2,ranks=4"), rows_of(nccl_sample()));
  EXPECT_THAT(log_refusal(text, "nodes=1,ranks=2"), says({"busbw", "2 ranks"}));

  const std::string listed = text.substr(0, third);
  const auto table = [](const std::string& row) {
    return nccl_table("size count type redop root", "#wrong", row);
  };
  const std::string gathered = listed + table("4000 250 float none -1 2 2 1.5 0 2 2 1.5 0");
  EXPECT_THAT(log_refusal(gathered), says({"shows 4 ranks"}));
  EXPECT_THAT(rows_of(gathered, "nodes=2"), ElementsAre("allgather 2x2 4000 B 2 us"));
  const std::string bcast = table("4000 1000 float none 0 2 2 2 0 2 2 2 0");
  EXPECT_THAT(rows_of(listed + bcast), ElementsAre("bcast 1x2 4000 B 2 us"));
  EXPECT_THAT(log_refusal(listed + "[...]\n" + bcast), says({"ellipsis"}));
}

TEST(NcclLog, SkipsTheRunsThatItCannotSimulate) {
  for (const auto& [run, cause] : std::map<std::string, std::string>{
           {"# Collective test starting: hypercube_perf\n" + nccl_sample(), "hypercube_perf"},
           {replaced(nccl_sample(), "agg iters: 1", "agg iters: 8"), "agg iters"},
           {replaced(nccl_sample(), " busbw ", " rate "), "columns"}}) {
    const Log log = log_of(run + nccl_sample());
    EXPECT_EQ(rows_of(log), rows_of(nccl_sample()));
    EXPECT_THAT(log.warnings, ElementsAre(says({cause, "left out"})));
  }
}

TEST(NcclLog, FindsColumnsAmongOthers) {
  EXPECT_THAT(rows_of(nccl_table("size count type redop root algo", "#wrong proto",
                                 "4000 1000 float sum -1 RING 2 2 3 0 LL 9 1 1 0 LL"),
                      "nodes=1,ranks=4"),
              ElementsAre("allreduce 1x4 4000 B 2 us"));
}

TEST(NcclLog, DeducesTheOperationFromTheColumns) {
  const auto operation = [](const std::string& leading, const std::string& check,
                            const std::string& row) {
    return name_of(log_of(nccl_table("size count type " + leading, check, row), "nodes=1,ranks=4")
                       .rows.at(0)
                       .job.operation);
  };
  const std::string both = "redop root";
  EXPECT_EQ(operation(both, "#wrong", "4000 250 float none -1 2 2 1.5 0 2 2 1.5 0"), "allgather");
  EXPECT_EQ(operation(both, "#wrong", "4000 250 float none -1 2 2 1.5 0 2 2 1.5 N/A"), "alltoall");
  EXPECT_EQ(operation(both, "#wrong", "4000 250 float sum -1 2 2 1.5 0 2 2 1.5 0"),
            "reduce_scatter");
  EXPECT_EQ(operation(both, "#wrong", "4000 1000 float none 1 2 2 2 0 2 2 2 0"), "bcast");
  EXPECT_EQ(operation(both, "#wrong", "4000 1000 float sum 1 2 2 2 0 2 2 2 0"), "reduce");
  EXPECT_EQ(operation(both, "#wrong", "4000 1000 float sum -1 2 2 2 0 2 2 2 N/A"), "sendrecv");
  EXPECT_EQ(operation("", "error", "4000 250 float 2 2 1.5 N/A 2 2 1.5 N/A"), "allgather");
  EXPECT_EQ(operation("redop", "error", "4000 250 float 2 2 1.5 N/A 2 2 1.5 N/A"), "alltoall");
  EXPECT_EQ(operation("root", "error", "4000 1000 float 0 2 2 2 0e+00 2 2 2 0e+00"), "bcast");
}

TEST(NcclLog, AsksWhereTheColumnsAreAmbiguous) {
  const std::string text = nccl_table("size count type redop root", "#wrong",
                                      "4000 250 float none 3 2 2 1.5 0 2 2 1.5 0");
  EXPECT_THAT(log_refusal(text), says({"gather or scatter", "run.txt@nodes=2,operation=gather"}));
  EXPECT_EQ(log_of(text, "nodes=1,operation=scatter").rows.at(0).job.root, 3);
  EXPECT_THAT(log_refusal(text, "nodes=1,operation=bcast"), says({"gather or scatter"}));
  EXPECT_THAT(rows_of("# Collective test starting: scatter_perf\n" + text, "nodes=1"),
              ElementsAre("scatter 1x4 4000 B 2 us"));
  EXPECT_THAT(log_refusal("# Collective test starting: hypercube_perf\n" + text),
              says({"hypercube_perf"}));
}

TEST(NcclLog, ReadsTheFirstReleaseInMilliseconds) {
  const std::string text =
      nccl_table("bytes N type op", "res",
                 "4000000 1000000 float sum 0.400 10.00 15.00 2e-07 0.4 10 15 2e-07");
  const Log log = log_of(text, "nodes=1,ranks=4");
  EXPECT_THAT(rows_of(log), ElementsAre("allreduce 1x4 4000000 B 400 us"));
  EXPECT_TRUE(log.rows.at(0).on_first_rank);
}

TEST(NcclLog, ReadsOptionalColumns) {
  const std::string hints = "nodes=1,ranks=4";
  const std::string leading = "size count type redop root";
  const std::string row = "4000 1000 float sum -1 2.00 2.00 3.00 0 2.00 2.00 3.00 0";
  const test::Words expected{"allreduce 1x4 4000 B 2 us"};
  const std::string stamped = nccl_table(leading, "#wrong", row + " 2025-01-02 03:04:05");
  EXPECT_EQ(rows_of(replaced(stamped, "#wrong\n", "#wrong timestamp\n"), hints), expected);
  EXPECT_EQ(rows_of(nccl_table(leading, "#wrong i_min i_max i_p99 i_cv%",
                               "4000 1000 float sum -1 2 2 3 0 1 4 4 7.5 2 2 3 0 1 4 4 7.5"),
                    hints),
            expected);
  const Log launches =
      log_of(replaced(nccl_table(leading, "#wrong", replaced(row, "-1 2.00", "-1 0.50")),
                      "root time", "root cputime"),
             hints);
  EXPECT_EQ(rows_of(launches), expected);
  EXPECT_THAT(launches.warnings, ElementsAre(says({"cputime"})));
}

TEST(NcclLog, JoinsRowsThatMessagesBroke) {
  for (const std::string host : {"alpha", "7f3a"}) {
    const std::string info = host + ":10:22 [0] NCCL INFO Channel 00 : 0 1 2 3\n";
    const std::string broken = replaced(nccl_sample(), "-1  20.48   0.05   0.08      0",
                                        fmt::format("-1{0}  20.48   0.05   0.08      0{0}", info));
    EXPECT_EQ(rows_of(broken), rows_of(nccl_sample()));
    EXPECT_EQ(rows_of(info + broken), rows_of(nccl_sample()));
  }
}

TEST(NcclLog, RefusesFailedRuns) {
  EXPECT_THAT(log_refusal(replaced(nccl_sample(), "15.73      0", "15.73  12")),
              says({"run.txt:11:", "#wrong is 12"}));
  EXPECT_THAT(log_refusal(replaced(nccl_sample(), "0 OK", "2 FAILED")), says({"wrong values"}));
  const std::string failure = "alpha: Test NCCL failure common.cu:958 'unhandled system error'\n";
  EXPECT_THAT(log_refusal(failure), says({"failed", "unhandled system error"}));
  const Log partial =
      log_of(nccl_sample().substr(0, nccl_sample().find("  1048576 524288")) + failure);
  EXPECT_EQ(partial.rows.size(), 1);
  EXPECT_THAT(partial.warnings, testing::Contains(says({"unhandled system error"})));
}

TEST(OsuLog, CollectiveSizesAreForOneRankExceptInReductions) {
  const std::string hints = "nodes=2,ranks=8";
  const Log gathered = log_of(osu_sample(), hints);
  EXPECT_THAT(rows_of(gathered),
              ElementsAre("allgather 2x4 32 B 12.25 us", "allgather 2x4 8192 B 130.75 us"));
  EXPECT_EQ(gathered.rows.at(0).job.count, 32);
  EXPECT_EQ(gathered.rows.at(0).timing, Timing::mean);
  EXPECT_EQ(gathered.rows.at(0).library, some_mpi);
  const Log scattered = log_of(osu_sample("Reduce_scatter Latency"), hints);
  EXPECT_THAT(rows_of(scattered), ElementsAre("reduce_scatter 2x4 1024 B 130.75 us"));
  EXPECT_EQ(scattered.empty_rows, 1);
  EXPECT_THAT(rows_of("# OSU MPI Barrier Latency Test v7.4\n# Avg Latency(us)\n   3.50\n", hints),
              ElementsAre("barrier 2x4 0 B 3.5 us"));
}

TEST(OsuLog, RatesBecomeTheTimeOfOneMessage) {
  const std::string rates = " Test v5.9\n# Size  Bandwidth (MB/s)\n4096  800.00\n";
  EXPECT_THAT(rows_of("# OSU MPI Bandwidth" + rates, "nodes=2"),
              ElementsAre(row_summary(Operation::bandwidth, 2, 1, 4096, 4096 / 800.0)));
  const Log both = log_of("# OSU MPI Bi-Directional Bandwidth" + rates, "nodes=2");
  EXPECT_THAT(rows_of(both),
              ElementsAre(row_summary(Operation::bisection, 2, 1, 4096, 2 * 4096 / 800.0)));
  EXPECT_EQ(both.rows.at(0).in_flight, bandwidth_window);
  const std::string pairs =
      "# OSU MPI Multiple Bandwidth / Message Rate Test v5.9\n"
      "# [ pairs: 4 ] [ window size: 64 ]\n# Size  MB/s  Messages/s\n1  1.23  1234567.00\n";
  EXPECT_THAT(rows_of(pairs, "nodes=2"),
              ElementsAre(row_summary(Operation::bandwidth, 2, 4, 1, 4 / 1.234567)));
  EXPECT_THAT(log_refusal(replaced(pairs, "64", "16"), "nodes=2"), says({"window is 16"}));
}

TEST(OsuLog, ReadsMemoryAndDatatypeFromTheHeader) {
  const std::string text = replaced(osu_sample("Latency"), "MPI", "MPI-CUDA");
  const auto with = [&](const std::string& line) {
    return replaced(text, "# Size", line + "\n# Size");
  };
  EXPECT_EQ(log_of(text, "nodes=2").rows.at(0).job.memory, Memory::gpu);
  EXPECT_EQ(log_of(with("# Send Buffer on HOST (H) and Receive Buffer on HOST (H)"), "nodes=2")
                .rows.at(0)
                .job.memory,
            Memory::host);
  EXPECT_THAT(log_refusal(with("# Send Buffer on HOST (H) and Receive Buffer on DEVICE (D)")),
              says({"both buffers"}));
  EXPECT_EQ(log_of(with("# Datatype: MPI_INT."), "nodes=2").rows.at(0).job.datatype, Datatype::i32);
  EXPECT_THAT(log_refusal(text, "nodes=2,memory=host"), says({"memory=gpu"}));
}

TEST(OsuLog, TakesTheMemoryFromElsewhereIfTheHeaderHidesIt) {
  const std::string pairs = replaced(osu_sample("Multi Latency"), "v5.9", "v7.4");
  const Measurement given = log_of(pairs, "nodes=2,ranks=4,memory=gpu").rows.at(0);
  EXPECT_EQ(given.job.memory, Memory::gpu);
  EXPECT_FALSE(given.may_be_on_gpu);
  EXPECT_TRUE(log_of(pairs, "nodes=2,ranks=4").rows.at(0).may_be_on_gpu);
  EXPECT_EQ(
      log_of("+ ./osu_multi_lat -d cuda D D\n" + pairs, "nodes=2,ranks=4").rows.at(0).job.memory,
      Memory::gpu);
  const std::string device = replaced(pairs, "MPI Multi", "MPI-CUDA");
  EXPECT_THAT(log_of(device, "nodes=2").warnings, ElementsAre(says({"D D"})));
  EXPECT_EQ(log_of(device, "nodes=2,memory=host").rows.at(0).job.memory, Memory::host);
  EXPECT_THAT(log_refusal("+ ./osu_latency D H\n" + device, "nodes=2"), says({"both buffers"}));
}

TEST(OsuLog, GivesTheKeysOfASuiteToItsCollectives) {
  EXPECT_THAT(rows_of(osu_sample("Latency") + osu_sample("Broadcast Latency"), "nodes=4,ranks=32"),
              ElementsAre("pingpong 2x1 4 B 12.25 us", "pingpong 2x1 1024 B 130.75 us",
                          "bcast 4x8 4 B 12.25 us", "bcast 4x8 1024 B 130.75 us"));
  EXPECT_THAT(log_refusal(osu_sample("Latency"), "nodes=4,ranks=32"), says({"has ranks=2"}));
}

TEST(OsuLog, FindsTheMeanByItsName) {
  EXPECT_THAT(rows_of("# OSU MPI Latency Test v7.4\n# Size Min Latency(us) Avg Latency(us)\n"
                      "8 1.00 2.50\n",
                      "nodes=2"),
              ElementsAre("pingpong 2x1 8 B 2.5 us"));
}

TEST(OsuLog, RefusesOtherBenchmarksAndFailedRuns) {
  EXPECT_THAT(log_refusal(osu_sample("Non-blocking Allreduce Latency")), says({"Non-blocking"}));
  EXPECT_THAT(log_refusal(replaced(osu_sample("Latency"), "MPI", "MPI_Put")), says({"MPI_Put"}));
  const std::string checked =
      "# OSU MPI Latency Test v7.4\n# Size Latency (us) Validation\n1 1.50 Pass\n";
  EXPECT_THAT(rows_of(checked, "nodes=1"), ElementsAre("pingpong 1x2 1 B 1.5 us"));
  EXPECT_THAT(log_refusal(checked + "2 1.50 Fail\n", "nodes=1"),
              says({"run.txt:4:", "wrong values"}));
  EXPECT_THAT(log_refusal("# OSU MPI Latency Test v7.4\nSegmentation fault\n"),
              says({"no rows", "Segmentation fault"}));
}

TEST(OsuLog, FindsATitleAfterARowThatWasCut) {
  const Log log =
      log_of(osu_sample() + "2048  2" + osu_sample("Broadcast Latency"), "nodes=2,ranks=2");
  ASSERT_EQ(log.rows.size(), 4);
  EXPECT_EQ(log.rows.back().job.operation, Operation::bcast);
  EXPECT_THAT(log.warnings, ElementsAre(says({"run.txt:5:"})));
}

TEST(ImbLog, PlacesEachSectionOnTheFirstRanks) {
  const std::string text = imb_section("Alltoall", 2) + imb_section("Alltoall", 8) +
                           imb_section("Allreduce", 12) + imb_end();
  for (const std::string hints : {"nodes=3", "ranks_per_node=4", "nodes=3,ranks=12"}) {
    EXPECT_THAT(rows_of(text, hints),
                ElementsAre("alltoall 1x2 128 B 13.75 us", "alltoall 2x4 512 B 13.75 us",
                            "allreduce 3x4 64 B 13.75 us"));
  }
  EXPECT_EQ(log_of(text, "nodes=3").empty_rows, 3);
  EXPECT_THAT(log_of(text, "nodes=2").warnings, ElementsAre(says({"8 processes", "unevenly"})));
  EXPECT_EQ(rows_of(text, "nodes=2,placement=cyclic").at(0), "alltoall 2x1 128 B 13.75 us");
  EXPECT_THAT(log_refusal(text), says({"run.txt@nodes=2"}));
  EXPECT_THAT(log_refusal(text, "nodes=2,ranks=16"), says({"has ranks=12"}));
}

TEST(ImbLog, ReadsReduceScatterByItsVersion) {
  const std::string section = imb_section("Reduce_scatter", 4) + imb_end();
  for (const auto& [title, bytes] :
       std::map<std::string, Bytes>{{"Benchmark Suite V3.2.4", 64},
                                    {"Benchmarks 2018 Update 3", 64},
                                    {"Benchmarks 2019", 64},
                                    {"Benchmarks 2019 Update 1", 64},
                                    {"Benchmarks 2019 Update 2", 4 * 64},
                                    {"Benchmarks 2019 Update 10", 4 * 64},
                                    {"Benchmarks 2021.7", 4 * 64}}) {
    const std::string text = fmt::format("# Intel(R) MPI {}, MPI-1 part\n{}", title, section);
    EXPECT_EQ(log_of(text, "nodes=1").rows.at(0).bytes, bytes) << title;
  }
  EXPECT_THAT(log_refusal(section, "nodes=1"), says({"version"}));
}

TEST(ImbLog, FollowsTheRankOrderOfAMap) {
  const auto mapped = [](const std::string& order) {
    return replaced(imb_section("Bcast", 4), "= 4", "= 4; rank order (rowwise):\n" + order) +
           imb_end();
  };
  EXPECT_TRUE(log_of(mapped("#  0  2\n#  1  3"), "nodes=2").rows.at(0).cyclic);
  EXPECT_FALSE(log_of(mapped("#  0  2\n#  1  3"), "nodes=2,placement=cyclic").rows.at(0).cyclic);
  EXPECT_THAT(log_refusal(mapped("#  0  2"), "nodes=2"), says({"rank order"}));
}

TEST(ImbLog, PingPongHasTwoRanksHoweverManyWait) {
  const std::string text =
      "# Benchmarking PingPong\n# #processes = 2\n# ( 34 additional processes waiting in "
      "MPI_Barrier)\n"
      "#bytes #repetitions t[usec] Mbytes/sec\n0 1000 0.25 0.00\n" +
      imb_end();
  for (const std::string hints : {"nodes=1,ranks=2", "nodes=1,ranks=36", "nodes=1"})
    EXPECT_THAT(rows_of(text, hints), ElementsAre("pingpong 1x2 0 B 0.25 us"));
  EXPECT_THAT(rows_of(text, "nodes=2,ranks=2"), ElementsAre("pingpong 2x1 0 B 0.25 us"));
  EXPECT_THAT(log_of(text, "nodes=2").warnings, ElementsAre(says({"1 of the 2 nodes"})));
}

TEST(ImbLog, WarnsOfWhatItSkipsAndRefusesDefects) {
  const Log log =
      log_of(imb_section("Bcast", 2) + "128 out-of-mem.; needed X= 2 GB\n256 time-out.\n" +
                 imb_section("Exchange", 2) + imb_end(),
             "nodes=1");
  EXPECT_EQ(log.rows.size(), 1);
  EXPECT_THAT(log.warnings, ElementsAre(says({"out-of-mem"}), says({"Exchange"})));
  EXPECT_THAT(log_refusal(replaced(imb_section("Bcast", 2), "t_avg[usec]", "defects"), "nodes=1"),
              says({"run.txt:7:", "defects"}));
}

TEST(PerftestLog, UsesTheRateWithMoreDigits) {
  const Log log = log_of(perftest_sample(), "nodes=2");
  EXPECT_THAT(rows_of(log),
              ElementsAre(row_summary(Operation::bandwidth, 2, 1, 2, 1 / 4.000123),
                          row_summary(Operation::bandwidth, 2, 1, 8 << 20, 8e6 / 10000.25)));
  EXPECT_EQ(log.rows.at(0).library, bare_verbs);
  EXPECT_EQ(log.rows.at(0).transport, "ud");
  EXPECT_EQ(rows_of(replaced(perftest_sample(), "average[MB", "average[Gb"), "nodes=2").at(1),
            row_summary(Operation::bandwidth, 2, 1, 8 << 20, 8.0 * (8 << 20) / 10000.25e3));
  EXPECT_EQ(
      rows_of(replaced(perftest_sample(), "BW Test", "Bidirectional BW Test"), "nodes=2").at(0),
      row_summary(Operation::bisection, 2, 1, 2, 2 / 4.000123));
  EXPECT_EQ(log_of("initializing CUDA\n" + perftest_sample(), "nodes=2").rows.at(0).job.memory,
            Memory::gpu);
}

TEST(PerftestLog, TellsWhetherRocmMemoryIsOn) {
  for (const auto& [state, memory] :
       {std::pair("ON", Memory::gpu), std::pair("OFF", Memory::host)}) {
    const std::string text = replaced(perftest_sample(), " Connection",
                                      fmt::format(" Use ROCm memory : {}\n Connection", state));
    EXPECT_EQ(log_of(text, "nodes=2").rows.at(0).job.memory, memory);
  }
}

TEST(PerftestLog, HalvesRoundTrips) {
  const std::string table =
      "#bytes #iterations t_min[usec] t_max[usec] t_typical[usec] t_avg[usec] 99% "
      "percentile[usec]\n"
      "2 1000 1.00 9.00 3.00 3.50 8.00\n------\n";
  EXPECT_THAT(rows_of("Send Latency Test\n" + table, "nodes=2"),
              ElementsAre("pingpong 2x1 2 B 3 us"));
  EXPECT_THAT(rows_of("RDMA_Read Latency Test\n" + table, "nodes=2"),
              ElementsAre("pingpong 2x1 2 B 1.5 us"));
  EXPECT_THAT(log_refusal(table, "nodes=2"), says({"ib_read_lat"}));
  EXPECT_THAT(rows_of(table, "nodes=2,operation=pingpong"), ElementsAre("pingpong 2x1 2 B 3 us"));
}

TEST(CsvLog, ReadsFieldsByName) {
  const Log log = log_of(csv_sample());
  EXPECT_THAT(rows_of(log),
              ElementsAre("allreduce 2x4 1024 B 12.25 us", "reduce_scatter 2x4 4096 B 130.75 us"));
  EXPECT_EQ(log.rows.at(0).algorithm, "two:a=1,b=2");
  EXPECT_EQ(log.rows.at(0).library, "");
  EXPECT_EQ(log.rows.at(0).timing, Timing::mean);
  EXPECT_EQ(log.rows.at(0).job.count, 256);
  EXPECT_EQ(log.rows.at(1).library, "openmpi");
  const Log tabs = log_of(
      "Library\ttime_"
      "us\tbytes\toperation\talgorithm\tnodes\tranks\tmemory\ttiming\ttransport\twrong\n"
      "\t1.5\t6\tbcast\tring\t1\t2\thost\tmean\tUD\t\n");
  EXPECT_THAT(rows_of(tabs), ElementsAre("bcast 1x2 6 B 1.5 us"));
  EXPECT_EQ(tabs.rows.at(0).job.count, 6);
  EXPECT_EQ(tabs.rows.at(0).transport, "ud");
}

TEST(CsvLog, SaysHowToReadBlocksOfLessThanAnElement) {
  const std::string text = replaced(csv_sample(), "4096", "8");
  EXPECT_EQ(log_of(text).empty_rows, 1);
  EXPECT_THAT(log_of(text).warnings, ElementsAre(says({"@datatype=u8"})));
  EXPECT_EQ(rows_of(text, "datatype=u8").size(), 2);
}

TEST(CsvLog, RefusesBadRows) {
  EXPECT_THAT(log_refusal(replaced(csv_sample(), "12.25", "12,25")),
              says({"run.txt:2:", "10 cells"}));
  EXPECT_THAT(log_refusal(replaced(csv_sample(), "12.25", "\"12,25\"")), says({"decimal point"}));
  EXPECT_THAT(log_refusal(replaced(csv_sample(), "12.25", "nan")),
              says({"time_us", "not a number"}));
  EXPECT_THAT(log_refusal(replaced(csv_sample(), "2,8,gpu", "3,8,gpu")), says({"divide evenly"}));
  EXPECT_THAT(log_refusal(replaced(csv_sample(), "1024", "99999999999999")), says({"limits"}));
  EXPECT_THAT(log_refusal(replaced(csv_sample(), "time_us", "measured_us")),
              says({"lacks time_us"}));
  EXPECT_THAT(
      log_refusal(replaced(replaced(csv_sample(), "time_us", "time_us,wrong"), "12.25", "12.25,3")),
      says({"wrong values"}));
}

TEST(LogHints, FillInWhatTheLogLacks) {
  const Measurement row =
      log_of(osu_sample("Broadcast Latency"),
             "NODES=2, "
             "ranks_per_node=3,Library=MPICH,algorithm=tree:a=1,b=2,timing=slowest,transport=dc,"
             "placement=cyclic,root=5,operation=Broadcast,datatype=f16")
          .rows.at(0);
  EXPECT_EQ(row.job.ranks(), 6);
  EXPECT_EQ(row.job.root, 5);
  EXPECT_EQ(row.job.count, 2);
  EXPECT_EQ(row.library, "mpich");
  EXPECT_EQ(row.algorithm, "tree:a=1,b=2");
  EXPECT_EQ(row.timing, Timing::slowest);
  EXPECT_EQ(row.transport, "dc");
  EXPECT_TRUE(row.cyclic);
}

TEST(LogHints, AreRefusedWithTheCause) {
  const std::map<std::string, std::string> causes{
      {"", "as in run.txt@nodes=2,ranks=16"},
      {"ranks=4", "as in run.txt@ranks=4,nodes=2"},
      {"node=2", "Did you mean \"nodes\""},
      {"nodes", "not key=value"},
      {"nodes=", "no value"},
      {"nodes=0", "limits"},
      {"nodes=2,nodes=4", "twice"},
      {"nodes=3,ranks=8", "divide evenly"},
      {"nodes=2,ranks=8,ranks_per_node=2", "make 4 ranks"},
      {"nodes=4194304,ranks_per_node=4096", "limit"},
      {"nodes=1,ranks=8192", "limit of 4096"},
      {"nodes=2,ranks=8,operation=all_reduce", "has operation=allgather"}};
  for (const auto& [hints, cause] : causes)
    EXPECT_THAT(log_refusal(osu_sample(), hints), says({cause})) << hints;
}

TEST(LogHints, FollowTheLastAtSignUnlessTheFileHasIt) {
  EXPECT_EQ(source_of("a@b/osu.txt@nodes=2").path, "a@b/osu.txt");
  EXPECT_EQ(source_of("a@b/osu.txt@nodes=2").hints, "nodes=2");
  EXPECT_EQ(source_of("a@b/osu.txt").path, "a@b/osu.txt");
  test::TempDir folder;
  const std::string path = folder.write("run@nodes=2", "");
  EXPECT_EQ(source_of(path).path, path);
}

std::map<std::string, std::string> log_samples_with_hints() {
  return {{nccl_sample(), ""},
          {osu_sample(), "nodes=2,ranks=8"},
          {imb_section("Sendrecv", 4) + "128 1000 1.00 24.25 2.00\n" + imb_end(), "nodes=2"},
          {perftest_sample(), "nodes=2"},
          {csv_sample(), ""}};
}

TEST(AnyLog, CutAtAnyByteGivesOnlyTrueRows) {
  for (const auto& [text, hints] : log_samples_with_hints()) {
    const test::Words whole = rows_of(log_of(text, hints));
    for (std::size_t size = 0; size < text.size(); ++size) {
      const std::string cut = text.substr(0, size);
      if (log_refusal(cut, hints).starts_with("run.txt:")) continue;
      const Log log = log_of(cut, hints);
      test::Words expected = whole;
      expected.resize(log.rows.size());
      EXPECT_EQ(rows_of(log), expected) << cut;
      // OSU and CSV have no closing line, so a cut between rows does not show.
      const bool may_seem_whole =
          (log.tool == "OSU" || log.tool == "CSV") && (cut.back() == '\n' || text[size] == '\n');
      EXPECT_TRUE(log.rows.size() == whole.size() || may_seem_whole || !log.warnings.empty())
          << cut;
    }
  }
}

TEST(AnyLog, SurvivesLaunchersEditorsAndConcatenation) {
  for (const auto& [text, hints] : log_samples_with_hints()) {
    const test::Words rows = rows_of(log_of(text, hints));
    std::string windows = "\xef\xbb\xbf";
    for (const std::string_view line : lines_of(text)) windows += fmt::format("{}\r\n", line);
    for (const std::string& variant :
         {windows, "$ mpirun -n 4 ./benchmark\n" + text, with_line_label(text, "[1,0]<stdout>:"),
          with_line_label(text, " 0: "), with_line_label(text, "\x1b[0;1m\xc2\xa0"),
          text.substr(0, text.size() - 1)})
      EXPECT_EQ(rows_of(log_of(variant, hints)), rows) << variant;
    EXPECT_EQ(rows_of(log_of(windows + windows, hints)), test::operator+(rows, rows));
  }
}

TEST(AnyLog, LosesThePrefixesOfLaunchersAndLoggers) {
  // Each {} is a number that changes from line to line.
  for (const std::string prefix :
       {"2026-03-02T11:04:{}.000104729Z ", "[pod/job-launcher-x7k2p/main] 2026-03-02T11:04:{}.5Z ",
        "Mon Mar  2 11:04:{} 2026[1,0]<stdout>:",
        "[Mon Mar  2 11:04:{} 2026][prterun-a-7@1,0]<stdout>: ", "[default0]:[rank0]: ",
        "gpu-a01: ", "gpu-a01:  0: [1,0]<stdout>:", "launcher-1  | ",
        "2026-03-02T11:04:{}+01:00 stdout F ",
        "Mar 02 11:04:{} gpu-a bench.sh[71]: ", "17724494{}.123456 gpu-a: "}) {
    for (const auto& [text, hints] : log_samples_with_hints()) {
      std::string prefixed;
      for (int second = 10; const std::string_view line : lines_of(text))
        prefixed += fmt::format("{}{}\n", fmt::format(fmt::runtime(prefix), second++), line);
      EXPECT_EQ(rows_of(log_of(prefixed, hints)), rows_of(log_of(text, hints))) << prefixed;
    }
  }
}

TEST(AnyLog, SeparatesTheRunsThatPdshInterleaves) {
  const std::string first = osu_sample("Broadcast Latency");
  const std::string second = replaced(osu_sample("Allreduce Latency"), "12.25", "20.50");
  std::string text;
  for (std::size_t line = 0; line < 4; ++line)
    text += fmt::format("n1: {}\nn2: {}\n", lines_of(first).at(line), lines_of(second).at(line));
  EXPECT_EQ(rows_of(text, "nodes=1,ranks=4"), rows_of(first + second, "nodes=1,ranks=4"));
}

TEST(AnyLog, NamesAMalformedRow) {
  EXPECT_THAT(log_of(replaced(nccl_sample(), "20.48", "20,48")).warnings,
              ElementsAre(says({"run.txt:10:", "20,48"})));
  EXPECT_THAT(log_of(replaced(nccl_sample(), "20.48", "")).warnings,
              ElementsAre(says({"run.txt:10:"})));
  for (const std::string time : {"12.2 5", "nan", "0.00", "-1.00", ""})
    EXPECT_THAT(log_of(replaced(osu_sample(), "12.25", time), "nodes=2,ranks=2").warnings,
                ElementsAre(says({"run.txt:3:", "left out"})));
}

TEST(AnyLog, RefusesWhatIsNoLog) {
  EXPECT_THAT(log_refusal(""), says({"empty"}));
  EXPECT_THAT(log_refusal(std::string("\xff\xfe#\0", 4)), says({"UTF-16"}));
  EXPECT_THAT(log_refusal("hello\x1b\n"), says({"no header", "\"hello?\""}));
  EXPECT_THAT(log_refusal(osu_sample() + nccl_sample()), says({"its own file"}));
}

using MeasuredLogs = test::ReferenceData;

TEST_F(MeasuredLogs, AreAllReadAsIndexed) {
  const std::map<std::string_view, std::string_view> renamed{{"p2p_latency", "pingpong"},
                                                             {"p2p_bandwidth", "bandwidth"},
                                                             {"p2p_bibandwidth", "bisection"},
                                                             {"sendrecv_ring", "sendrecv"},
                                                             {"reducescatter", "reduce_scatter"}};
  const std::string index = test::read_file(file("measured/INDEX.tsv"));
  int files = 0;
  for (const std::string_view line : lines_of(index)) {
    const Names cells = split(line, '\t');
    if (line.empty() || cells[0] == "system") continue;
    const std::string path = file(fmt::format("measured/{}/{}", cells[0], cells[1]));
    SCOPED_TRACE(path);
    const Log log = read_log({path, fmt::format("nodes={},ranks_per_node={}", cells[4], cells[5])},
                             test::read_file(path));
    EXPECT_EQ(std::ssize(log.rows) + log.empty_rows, parse_integer(cells[9], 1, 1000));
    EXPECT_THAT(log.warnings,
                testing::Each(testing::AnyOf(says({"out-of-mem"}), says({"@datatype=u8"}))));
    for (const Measurement& row : log.rows) {
      const Job& job = row.job;
      EXPECT_EQ(
          fmt::format("{} {}x{} {}", name_of(job.operation), job.nodes, job.ranks_per_node,
                      name_of(job.memory)),
          fmt::format("{} {}x{} {}", renamed.contains(cells[3]) ? renamed.at(cells[3]) : cells[3],
                      cells[4], cells[5], cells[6]));
    }
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace collsim::logs
