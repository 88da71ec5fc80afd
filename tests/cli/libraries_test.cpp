// What each MPI profile chooses. Open MPI 4.1's is held to the real one in tests/oracle.
#include <fmt/core.h>

#include <set>

#include "models/machine/library_params.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

TEST(Mpich, FollowsItsThresholds) {
  const std::string flat = " --system ideal --library mpich --datatype u8 --nodes ";
  EXPECT_EQ(chosen_by("allreduce --size 8,9" + flat + "8"),
            (Words{"recursive_doubling", "rabenseifner"}));
  EXPECT_EQ(chosen_by("allreduce --size 15,16" + flat + "17"),
            (Words{"recursive_doubling", "rabenseifner"}));
  EXPECT_EQ(chosen_by("bcast --size 12288,12289,513K" + flat + "8"),
            (Words{"binomial", "scatter_doubling", "scatter_ring"}));
  EXPECT_EQ(chosen_by("allgather --size 79K,81K" + flat + "6,8"),
            (Words{"bruck", "ring", "recursive_doubling", "recursive_doubling"}));
  EXPECT_EQ(chosen_by("alltoall --size 4K,512K,1M" + flat + "16"),
            (Words{"bruck", "scattered", "pairwise_xor"}));
  EXPECT_EQ(chosen_by("reduce --size 2K,4K --ranks-per-node 2" + flat + "4"),
            (Words{"leaders", "leaders:between=rabenseifner"}));
}

TEST(Mvapich, UsesOffloadsAndTheHybridTransportAtItsThresholds) {
  const std::string cluster = " --system hdr-cpu --library mvapich --ranks-per-node 2 --nodes ";
  EXPECT_EQ(chosen_by("allreduce --size 1K,2K" + cluster + "4"),
            (Words{"sharp", "leaders:between=rabenseifner"}));
  EXPECT_EQ(chosen_by("bcast --size 512K,1M" + cluster + "7,8"),
            (Words{"leaders", "leaders", "multicast", "leaders:between=scatter_ring"}));
  const json rows = results("sim reduce --size 8" + cluster + "255,256");
  EXPECT_EQ(std::tuple(rows.at(0).at("transport"), rows.at(1).at("transport")),
            std::tuple("rc", "hybrid"));
}

TEST(OpenMpiProfile, HasTheRulesOf40AndOfLibNbc) {
  const std::string old = " --system ideal --nodes 6 --library openmpi:version=4.0";
  EXPECT_EQ(chosen_by("allreduce --size 9996,10000,6M,7M" + old),
            (Words{"recursive_doubling", "ring", "ring", "segmented_ring"}));
  EXPECT_EQ(chosen_by("bcast --size 2K,1M,4M" + old),
            (Words{"split_binary:segment=1K", "split_binary:segment=8K", "pipeline:segment=128K"}));
  EXPECT_THAT(run("sim gather --size 1K" + old).err,
              says({"4.0's rules for gather are not reproduced"}));
  EXPECT_EQ(chosen_by("allreduce,alltoall --size 1M --overlap" + old),
            (Words{"rabenseifner:fold=halves", "linear"}));
}

TEST(Libraries, TakeTheirOwnNamesAndOurs) {
  const std::string job = "allreduce --system ideal --library openmpi --size 8,1K --algorithm ";
  EXPECT_EQ(chosen_by(job + "4"), (Words{"recursive_doubling", "ring"}));
  EXPECT_EQ(chosen_by(job + "basic_linear"), (Words{"linear", "linear"}));
  EXPECT_THAT(run("sim " + job + "swing").err, says({"not one of openmpi's names"}));
  EXPECT_EQ(chosen_by(job + "swing"), (Words{"swing", "swing"}));
  for (const auto& [arguments, cause] : std::vector<std::array<std::string, 2>>{
           {job + "7", "own names, from number 1, are basic_linear"},
           {"alltoall --system ideal --library openmpi --algorithm 5", "needs exactly 2 ranks"},
           {"scan --system dgx-h100 --library nccl", "nccl has no scan"},
           {"allreduce --system hdr-cpu --library nccl", "only GPU buffers"},
           {"allreduce --system dgx-a100 --library nccl --algorithm nvlstree", "it needs NVLS"},
           {"allreduce --system dgx-a100 --library nccl:protocol=l",
            "--library: library.nccl.protocol"},
           {"allreduce --system dgx-a100 --library nccl:proto=ll", "Did you mean \"protocol\""}}) {
    const Outcome outcome = run("sim " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, says({cause}));
  }
}

TEST(Libraries, EachKeyMovesAResult) {
  std::set<std::string> tried;
  for (const auto& [job, changes] : std::vector<std::array<std::string, 2>>{
           {"allreduce --system dgx-h100 --nodes 2 --size 32K:16M --library nccl",
            "version=2.30 generation=volta protocol=ll channels=2"},
           {"allgather --system dgx-h100 --nodes 2 --size 32K:16M --library nccl", "cpu=amd"},
           {"allreduce --system dgx-a100 --nodes 16 --size 16M --library nccl", "collnet=true"},
           {"allreduce --system dgx-h100 --nodes 2 --size 32K,1M,256M --library nccl",
            "max_ctas=2 min_ctas=32 algorithms=ring protocols=simple "
            "buffers=registered network_latency=50us"},
           {"allgather --system dgx-h100 --nodes 2 --size 256M --library nccl",
            "min_channels=32 buffer_size=256KiB"},
           {"alltoall --system dgx-h100 --nodes 2 --size 256M --library nccl",
            "network_chunk=512KiB"},
           {"allreduce --system dgx-h100 --nodes 2 --size 1G --library nccl",
            "nvls_tree_chunk=512KiB"},
           {"bcast --system ideal --size 4K --library openmpi",
            "version=4.0 rules=" + fixture("open_mpi.rules")},
           {"bcast --system ideal --size 4K --algorithm chain --library openmpi",
            "segment=1KiB fanout=2"},
           {"alltoall --system ideal --size 4K --algorithm 4 --library openmpi", "requests=2"},
           {"allreduce --system hdr-cpu --ranks-per-node 2 --size 128K,4M --library openmpi",
            "by_node=true blocking_rendezvous=0B exchange_in_turn=false"},
           {"barrier --system ideal --ranks-per-node 2 --library mpich", "by_node=false"},
           {"bcast,allreduce --system hdr-cpu --nodes 8 --size 1K --library mvapich",
            "hybrid_from=8 multicast_from=9 multicast_limit=8B sharp_limit=8B"}}) {
    const json before = results("sim " + job);
    for (const std::string_view change : words_of(changes)) {
      EXPECT_NE(results(fmt::format("sim {}:{}", job, change)), before) << change;
      tried.insert(fmt::format("library.{}.{}", words_of(job).back(), split(change, '=').front()));
    }
  }
  const std::string job =
      "sim allreduce,allgather --system hdr-cpu --ranks-per-node 2 --size 1K,64M --library mvapich";
  for (const std::string_view change :
       words_of("barrier_skew=1us two_level_block=0B copy_overhead=1us fresh_from=unlimited "
                "fresh_bandwidth=1GB/s")) {
    EXPECT_NE(results(fmt::format("{} --set library.mpi.{}", job, change)), results(job)) << change;
    tried.insert(fmt::format("library.mpi.{}", split(change, '=').front()));
  }
  // Only logs need that one.
  tried.emplace(param::mpi_name.key);
  for (const AnyParam& key : param::of_libraries)
    EXPECT_TRUE(tried.contains(std::string(key_of(key)))) << key_of(key);
}

// On 8 ranks of `ideal`, recursive doubling takes 3 steps, Rabenseifner 6 and a ring 14.
TEST(All, RanksTheAlgorithmsAtEachSize) {
  const json rows =
      results("sim allreduce --system ideal --library openmpi --algorithm all --size 32,64M");
  Words winners;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].at("winner") == true) winners.push_back(rows[index].at("algorithm"));
    if (index > 0 && rows[index].at("bytes") == rows[index - 1].at("bytes")) {
      EXPECT_GE(rows[index].at("time_us"), rows[index - 1].at("time_us"));
      EXPECT_GE(rows[index].at("place"), rows[index - 1].at("place"));
    }
  }
  EXPECT_EQ(winners, (Words{"recursive_doubling", "rabenseifner:fold=halves"}));
  EXPECT_THAT(run("sim scan --system ideal --algorithm all --size 8").out,
              says({"8 B *recursive_doubling", "8 B  linear"}));
}

}  // namespace
}  // namespace collsim::test
