// Other tools' traces and times.
#include <cmath>
#include <regex>

#include "models/base/text.hpp"
#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

class PublishedTraces : public ReferenceData {
 protected:
  std::vector<Words> table(const std::string& name) {
    const std::string text = read_file(file(name));
    std::vector<Words> rows;
    for (const std::string_view line : lines_of(text)) {
      const Names cells = split(line, '\t');
      if (cells.size() > 1) rows.emplace_back(cells.begin(), cells.end());
    }
    rows.erase(rows.begin());
    return rows;
  }
};

// The first group's number, or 0.
double stated(const std::string& facts, const std::string& pattern) {
  std::smatch match;
  return std::regex_search(facts, match, std::regex(pattern)) ? std::stod(match[1]) : 0;
}

double sum_of(const json& rows, const std::string& operation, const std::string& field) {
  double sum = 0;
  for (const json& row : rows)
    sum += row.at("operation") == operation ? row.at(field).get<double>() : 0;
  return sum;
}

TEST_F(PublishedTraces, TakeExactlyTheTimesOfLogGOPSim) {
  const std::vector<Words> rows = table("loggops/expected.tsv");
  ASSERT_EQ(rows.size(), 84U);
  for (const Words& row : rows) {
    const std::string command =
        fmt::format("replay {} --rows rank --loggops L={},o={},g={},G={},O={},S={}",
                    file("loggops/" + row[0]), row[4], row[5], row[6], row[7], row[8], row[9]);
    std::string each;
    std::int64_t last = 0;
    for (const json& rank : results(command)) {
      const std::int64_t finish = std::llround(rank.at("time_us").get<double>() * 1000);
      each += fmt::format("{}{}", each.empty() ? "" : ",", finish);
      last = std::max(last, finish);
    }
    EXPECT_EQ(std::to_string(last), row[10]) << command;
    EXPECT_THAT(row[11], testing::AnyOf("-", each)) << command;
  }
}

void expect_goal_counts(const std::string& facts, const json& job) {
  EXPECT_EQ(job.at("ranks"), stated(facts, "^(\\d+) ranks"));
  EXPECT_EQ(job.at("messages"), stated(facts, "(\\d+) sends"));
  EXPECT_EQ(job.at("payload_bytes"), stated(facts, "sends (\\d+) B"));
  EXPECT_NEAR(job.at("compute_us").get<double>() * job.at("ranks").get<double>(),
              stated(facts, "calcs (\\d+) ns") / 1000, 1e-3);
}

void expect_chakra_counts(const std::string& facts, const json& job, const json& rows) {
  const double ranks = stated(facts, "^(\\d+) file");
  EXPECT_EQ(job.at("ranks"), ranks);
  for (const auto& [theirs, ours] :
       {std::pair("ALL_REDUCE", "allreduce"), std::pair("ALL_TO_ALL", "alltoall"),
        std::pair("BROADCAST", "bcast"), std::pair("SEND", "send")}) {
    const double copies = std::string_view(ours) == "send" ? ranks : 1;
    EXPECT_EQ(sum_of(rows, ours, "calls"),
              copies * stated(facts, fmt::format("(\\d+) {} ", theirs)));
    EXPECT_EQ(sum_of(rows, ours, "bytes"),
              copies * stated(facts, fmt::format("{} (\\d+) B", theirs)));
  }
  // A capture's host threads and GPU compute at once.
  const double computation = stated(facts, "COMP time (\\d+)");
  EXPECT_THAT(job.at("compute_us").get<double>(),
              testing::AllOf(testing::Le(computation),
                             testing::Ge(ranks > 1 ? computation : computation / 2)));
}

void expect_simgrid_counts(const std::string& facts, const json& job, const json& rows) {
  const double ranks = stated(facts, "^(\\d+) ranks");
  EXPECT_EQ(job.at("ranks"), ranks);
  EXPECT_EQ(sum_of(rows, "send", "bytes"), stated(facts, "elements sent (\\d+)"));
  for (const std::string operation : {"allreduce", "alltoall", "alltoallv", "allgatherv", "barrier",
                                      "bcast", "gather", "reduce"}) {
    // The one reducescatter has unequal blocks, so it is played as a reduce and a scatterv.
    const double uneven = operation == "reduce" ? stated(facts, " reducescatter:(\\d+)") : 0;
    EXPECT_EQ(ranks * sum_of(rows, operation, "calls"),
              stated(facts, "[{ ]" + operation + ":(\\d+)") + uneven)
        << operation;
  }
  // Reductions add operations of their own.
  const double flops = job.at("compute_us").get<double>() * 1000 * ranks;
  const double listed = stated(facts, "compute (\\S+) flops");
  EXPECT_THAT(flops, testing::AllOf(testing::Ge(listed - 1),
                                    testing::Le(facts.find("reduce") == std::string::npos
                                                    ? listed + 1
                                                    : 1.01 * listed + 1.5e9)));
}

TEST_F(PublishedTraces, ReplayWithTheirStatedCounts) {
  int replayed = 0;
  for (const Words& row : table("formats/SOURCES.tsv")) {
    const std::string format = row[0].substr(0, row[0].find('/'));
    if (format != "goal" && format != "chakra" && format != "simgrid-ti") continue;
    SCOPED_TRACE(row[0]);
    const std::string command = "replay --system ideal " + file("formats/" + row[0]);
    if (row[0].find("unsupported") != std::string::npos) {
      EXPECT_THAT(run(command).err, says({".goal:3: "}));
      continue;
    }
    const json job = results(command).at(0);
    if (format == "goal") expect_goal_counts(row.back(), job);
    if (format == "chakra")
      expect_chakra_counts(row.back(), job, results(command + " --rows collective"));
    if (format == "simgrid-ti")
      expect_simgrid_counts(row.back(), job, results(command + " --rows collective"));
    ++replayed;
  }
  EXPECT_EQ(replayed, 18);
}

}  // namespace
}  // namespace collsim::test
