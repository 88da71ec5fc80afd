#include <fmt/core.h>

#include "models/units/text.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

class Tune : public testing::Test {
 protected:
  // `sim` with the file must take the times that `tune` has promised, and `sim` without it the
  // default's.
  void expect_promises_kept(const std::string& job, const std::string& emit,
                            const std::string& usual, const std::string& tuned) {
    const json rows = results(fmt::format("tune {} --sharing fast --emit {} -o {} --table {}.table",
                                          job, emit, file, file));
    const json with = results(fmt::format("sim {} {}", job, tuned));
    const json without = results(fmt::format("sim {} {}", job, usual));
    ASSERT_EQ(rows.size(), with.size());
    double best = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      EXPECT_EQ(rows[index].at("time_us"), with[index].at("time_us")) << rows[index];
      EXPECT_EQ(rows[index].at("default_us"), without[index].at("time_us")) << rows[index];
      EXPECT_GE(rows[index].at("gain"), 1) << rows[index];
      best = std::max(best, rows[index].at("gain").get<double>());
    }
    EXPECT_GT(best, 1.02);
  }

  TempDir folder;
  std::string file = folder.path() / "tuned";
};

TEST_F(Tune, WritesRulesThatOpenMpisProfileFollows) {
  expect_promises_kept("bcast --system hdr-cpu --nodes 6,16 --size 64,32K,4M", "openmpi",
                       "--library openmpi", "--library openmpi:rules=" + file);
  EXPECT_THAT(read_file(file), testing::Not(testing::HasSubstr("two_proc")));
}

TEST_F(Tune, WritesATableThatAlgorithmTakes) {
  expect_promises_kept("allreduce --system hdr-cpu --nodes 3,8 --ranks-per-node 4 --size 64,32K,4M",
                       "collsim", "", "--algorithm " + file);
}

TEST_F(Tune, WritesNcclRowsThatCoverEverySize) {
  expect_promises_kept("allreduce --system dgx-a100 --nodes 2 --size 64,256K,16M", "nccl",
                       "--library nccl", "--library nccl --algorithm " + file + ".table");
  const std::string text = read_file(file);
  std::uint64_t next = 0;
  for (const std::string_view line : lines_of(text)) {
    if (line.empty() || line.starts_with('#')) continue;
    EXPECT_THAT(std::string(line),
                testing::MatchesRegex("allreduce," + std::to_string(next) +
                                      ",[0-9]+,(ring|tree),(ll|ll128|simple),[1-9][0-9]*,2,16"));
    next = std::stoull(std::string(split(line, ',').at(2))) + 1;
  }
  EXPECT_EQ(next, std::uint64_t{1} << 63U);
}

TEST_F(Tune, FindsTheTextbookChoices) {
  const json rows = results("tune allreduce --system ideal --nodes 16 --size 64M -o " + file);
  // The data that must leave each node, in the fewest steps that a way without contention has.
  EXPECT_LE(rows.at(0).at("time_us"), 8 * 2 + 2 * 15.0 / 16 * (64 << 20) / 12'500 + 1e-3);
  EXPECT_THAT(run("tune alltoall --emit nccl --system dgx-a100 -o " + file).err,
              says({"tuner has no alltoall"}));
  EXPECT_THAT(run("tune scan --emit openmpi --system ideal -o " + file).err,
              says({"cannot choose for scan"}));
}

TEST_F(Tune, SetsATablesChoiceBesideItsRivalForReal) {
  const std::string table = folder.write("t",
                                         "\xEF\xBB\xBF"
                                         "collsim selection table 1\r\nallreduce\t4 0 ring # "
                                         "small\r\nAllreduce 4 1K rabenseifner\r\n");
  const json rows = results(
      "emu allreduce --ranks 2 --size 8,1K --repeats 1 --rival recursive_doubling --algorithm " +
      table);
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_THAT((Words{rows[0].at("algorithm"), rows[1].at("algorithm")}),
              testing::UnorderedElementsAre("ring", "recursive_doubling"));
  EXPECT_THAT((Words{rows[2].at("algorithm"), rows[3].at("algorithm")}),
              testing::UnorderedElementsAre("rabenseifner", "recursive_doubling"));
  EXPECT_EQ(rows[0].at("winner"), true);
  for (const auto& [text, part] : {std::pair("collsim selection table 2\n", "t:1"),
                                   std::pair("collsim selection table 1\n\nbcast 2 0 rnig", "t:3")})
    EXPECT_THAT(run("sim bcast --system ideal --algorithm " + folder.write("t", text)).err,
                says({part}));
}

}  // namespace
}  // namespace collsim::test
