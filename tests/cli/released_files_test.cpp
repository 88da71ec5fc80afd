// tests/data/released holds files that release 0.1.0 wrote or read. They open in every later one.
#include <fmt/core.h>

#include "models/base/text.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

class ReleasedFiles : public testing::Test {
 protected:
  ReleasedFiles() {
    std::filesystem::copy(fixture("released"), folder.path(),
                          std::filesystem::copy_options::recursive);
  }
  Outcome run_here(const std::string& arguments) {
    return run(arguments, "cd " + folder.path().string());
  }
  json rows_of(const std::string& arguments) {
    return results_of(run_here(arguments + " --format json"));
  }

  TempDir folder;
};

TEST_F(ReleasedFiles, SystemsAndTheirKeysOpen) {
  for (const char* system : {"fitted.yaml", "preset-copy.yaml", "site-cpu.yaml", "site-gpu.yaml"})
    EXPECT_EQ(rows_of(fmt::format("sim bcast --nodes 2 --size 1K --system {}", system)).size(), 1U);
  Words keys;
  for (const json& row : rows_of("list parameters")) keys.push_back(row.at("key"));
  const std::string released = read_file(folder.path() / "keys.txt");
  for (const std::string_view key : lines_of(trim(released)))
    EXPECT_THAT(keys, testing::Contains(std::string(key)));
}

TEST_F(ReleasedFiles, LogsAndWorkloadsOpen) {
  EXPECT_EQ(rows_of("compare --system fitted.yaml runs.csv").size(), 6U);
  EXPECT_EQ(rows_of("replay --system ideal shared.yaml").size(), 2U);
  EXPECT_EQ(rows_of("replay --loggops default training.yaml").at(0).at("ranks"), 1024);
  EXPECT_EQ(rows_of("replay --system ideal call.goal").at(0).at("messages"), 1);
}

TEST_F(ReleasedFiles, TuningFilesChooseAsTheyDid) {
  const std::string job = " --system hdr-cpu --nodes 6 --size 64,4M ";
  const json tabled = rows_of("sim allreduce" + job + "--algorithm choices.table");
  EXPECT_EQ(tabled.at(0).at("algorithm"), "recursive_multiplying");
  EXPECT_EQ(tabled.at(1).at("algorithm"), "sharp");
  const json ruled = rows_of("sim bcast" + job + "--library openmpi:rules=tuned.rules");
  EXPECT_EQ(ruled.at(0).at("algorithm"), "linear");
  EXPECT_EQ(ruled.at(1).at("algorithm"), "scatter_ring");
}

TEST_F(ReleasedFiles, ASweepsPointsStayButAreNotThisBuilds) {
  // As if the model had changed since.
  const std::string store = "study.sweep/0-of-1.jsonl";
  const std::string old = replaced(read_file(folder.path() / store), "477.990035", "1.5");
  folder.write(store, old);

  const Outcome merged = run_here("sweep study.yaml --merge -o study.csv");
  EXPECT_EQ(merged.status, 1);
  EXPECT_THAT(merged.err, says({"2 stored points are from another build", "--stored"}));
  EXPECT_EQ(read_file(folder.path() / "study.csv"), read_file(fixture("released/study.csv")));

  const json now = rows_of(
      "sim alltoall --system fitted.yaml --set fabric.uplinks_per_leaf=5 --algorithm pairwise "
      "--size 1M --nodes 40");
  EXPECT_EQ(rows_of("sweep study.yaml").at(0).at("time_us"), now.at(0).at("time_us"));
  EXPECT_THAT(read_file(folder.path() / store), testing::StartsWith(old));

  const json stored = rows_of("sweep study.yaml --stored");
  ASSERT_EQ(stored.size(), 4U);
  EXPECT_EQ(stored[0].at("build"), "0.1.0");
  EXPECT_EQ(stored[0].at("time_us"), 1.5);
  EXPECT_EQ(stored[1].at("time_us"), 470.915882);
  EXPECT_EQ(stored[1].at("switches"), 22);
  // The released results are still known as a sweep's own, which -o may replace.
  EXPECT_EQ(run_here("sweep study.yaml -o study.csv").status, 0);
  EXPECT_NE(stored[2].at("build"), "0.1.0");
  EXPECT_THAT(stored[2].at("point").get<std::string>(), says({"fabric.uplinks_per_leaf="}));
}

}  // namespace
}  // namespace collsim::test
