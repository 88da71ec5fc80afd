// Files of kinds that real tools write. tests/data/cases/cases.tsv has a command for each, the
// reason for its result, and a check: fields of the first row, a count of rows, or an exit status.
#include <fmt/core.h>

#include <span>

#include "models/base/text.hpp"
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

void expect_case(const Outcome& outcome, const std::string& key, const std::string& value) {
  if (key == "exit") {
    EXPECT_EQ(outcome.status, std::stoi(value)) << outcome.err;
    return;
  }
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json rows = results_of(outcome);
  const json found = key == "rows" ? json(rows.size()) : rows.at(0).at(key);
  if (found.is_string()) {
    EXPECT_EQ(found, value) << key;
  } else {
    EXPECT_NEAR(found.get<double>(), std::stod(value), 1e-6) << key;
  }
}

TEST(FileCases, GiveTheirStatedResults) {
  const std::string table = read_file(fixture("cases/cases.tsv"));
  const Names lines = lines_of(table);
  ASSERT_GT(lines.size(), 2U);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (line.empty()) continue;
    SCOPED_TRACE(line);
    const Names cells = split(line, '\t');
    const Outcome outcome = run(
        replaced(std::string(cells.at(1)), "{}", fixture(fmt::format("cases/{}", cells.at(0)))) +
        " --format json");
    for (const std::string_view check : words_of(cells.at(3))) {
      const Names sides = split(check, '=');
      expect_case(outcome, std::string(sides.at(0)), std::string(sides.at(1)));
    }
  }
}

TEST(FileCases, NameTheCauseOfARefusalOrAGuess) {
  const auto errors = [](const std::string& before, const std::string& file,
                         const std::string& after = "") {
    return run(before + fixture("cases/" + file) + after).err;
  };
  EXPECT_THAT(errors("compare --system dgx-h100 ", "nccl_trimmed_ranks.txt"),
              says({"2 Rank lines", "1.875", "nodes and ranks"}));
  EXPECT_THAT(errors("compare --system hdr-cpu ", "osu_suite_with_one_sided.txt", "@nodes=2"),
              says({"warning", ".txt:7:", "MPI_Put", "left out"}));
  EXPECT_THAT(errors("replay --system dgx-a100 ", "profiler_trace.json"), says({"JSON", "Chakra"}));
  EXPECT_THAT(errors("replay --system hdr-cpu ", "HPL_bcast6.dat"),
              says({"error", ".dat:23:", "--bcast"}));
  EXPECT_THAT(errors("topo --system dgx-a100 --set node.import=", "nccl_xml_cxi_speed.xml"),
              says({"warning", "line 8", "200000000"}));
  EXPECT_THAT(errors("topo --system dgx-h100 --set node.import=", "smi_one_gpu_off_nvswitch.txt"),
              says({"GPU5 with 0 of the 18"}));
}

}  // namespace
}  // namespace collsim::test
