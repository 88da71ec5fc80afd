// Names may be spelled as MPI, NCCL and PyTorch spell them.
#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

TEST(Spellings, GiveTheSameRowsInFlags) {
  const std::string job = " --nodes 2 --size 4K --system ";
  for (const auto& [spelled, plain] : std::vector<std::pair<std::string, std::string>>{
           {"all_reduce,broadcast,reducescatter,All-To-All" + job + "DGX-H100",
            "allreduce,bcast,reduce_scatter,alltoall" + job + "dgx-h100"},
           {"ALL --algorithm Recursive-Doubling" + job + "hdr_cpu",
            "all --algorithm recursive_doubling" + job + "hdr-cpu"},
           {"bcast --library Open-MPI --algorithm binary-tree" + job + "ideal",
            "bcast --library openmpi --algorithm binary_tree" + job + "ideal"}})
    EXPECT_EQ(results("sim " + spelled), results("sim " + plain)) << spelled;
  // A size rounds down to whole elements.
  for (const auto& [datatype, bytes] :
       {std::pair("fp16", 14), {"Half", 14}, {"bfloat16", 14}, {"FP32", 12}, {"float64", 8}})
    EXPECT_EQ(results(fmt::format("sim bcast --system ideal --size 15 --datatype {}", datatype))
                  .at(0)
                  .at("bytes"),
              bytes);
}

TEST(Spellings, CountInFilesToo) {
  TempDir folder;
  folder.write("m.yaml", "extends: IDEAL");
  folder.write("t.table", "collsim selection table 2\nall_reduce 4 4 0 1M Ring\n");
  const json rows = results(
      "sweep --state s " +
      folder.write("s.yaml",
                   "system: [./m.yaml, Ideal]\noperations: all_reduce\nalgorithms: ./t.table\n"
                   "datatype: fp32\nsizes: 500000\nnodes: 4\n"));
  ASSERT_EQ(rows.size(), 2U);
  // Six steps, each of 2 us and 125,000 bytes at 12,500 a microsecond.
  for (const json& row : rows) EXPECT_EQ(row.at("time_us"), 6 * (2 + 10));
}

TEST(Spellings, NeverHideAFileOrAnExactName) {
  EXPECT_EQ(results_of(run("sim bcast --size 8 --system IDEAL --format json",
                           "echo '{extends: ideal, nodes: 3}' >IDEAL"))
                .at(0)
                .at("nodes"),
            3);
  // NCCL's nvlstree follows its rules for chunks, and our nvls_tree does not.
  const std::string job = "sim allreduce --system dgx-h100 --nodes 2 --size 1M --library nccl";
  EXPECT_THAT(run(job + " --algorithm nvls_tree").err, says({"not one of nccl's names"}));
  EXPECT_THAT(run(job + " --algorithm NVLSTree").err, testing::Not(says({"nccl's names"})));
}

TEST(Spellings, StayStrictInOpenMpisOwnFormat) {
  const Outcome outcome = run("sim bcast --system ideal --library openmpi:rules=r.json",
                              R"(echo '{"collectives": {"broadcast": []}}' >r.json)");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"r.json:1", "spells bcast"}));
}

TEST(Spellings, OfNumbersHaveNoThousandsSeparator) {
  for (const auto& [command, text] : std::vector<std::pair<std::string, std::string>>{
           {"sweep", "system: ideal\nnodes: [1,024]\noperation: bcast\nsize: 8"},
           {"sweep", "system: ideal\nnodes: [2:1,024]\noperation: bcast\nsize: 8"},
           {"sweep", "system: ideal\nsizes: [8, 1,048,576]\noperation: bcast"},
           {"sweep", "system: ideal\nset: {nic.context_cache.entries: [2,048]}"},
           {"topo --system", "extends: ideal\nfabric: {topology: torus, dimensions: [2, 1,024]}"},
           {"replay --system ideal", "halo:\n  cells: [1,024, 8]\n  grid: [2, 2, 2]"},
           {"replay --system ideal", "halo:\n  cells: 1,024\n  grid: [2, 2]"}}) {
    TempDir folder;
    const Outcome outcome = run(command + " " + folder.write("f.yaml", text));
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_THAT(outcome.err, says({"f.yaml:2", "Put nothing between thousands"})) << text;
  }
  EXPECT_THAT(run("topo --system ideal --set fabric.dimensions=2,1,024").err,
              says({"fabric.dimensions", "Put nothing between thousands"}));
  EXPECT_EQ(results_of(run("sweep s.yaml --format json",
                           "echo '{system: ideal, operation: bcast, size: [64,128]}' >s.yaml"))
                .size(),
            2U);
}

}  // namespace
}  // namespace collsim::test
