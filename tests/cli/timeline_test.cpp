// A viewer binds each end of an arrow to the slice that it falls in.
#include <cmath>

#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

// In whole nanoseconds, as Perfetto keeps them.
Words slices_under(const json& arrow, const std::vector<json>& track) {
  const auto nanoseconds = [](const json& time) { return std::floor(time.get<double>() * 1000); };
  Words names;
  for (const json& slice : track) {
    const double offset = nanoseconds(arrow.at("ts")) - nanoseconds(slice.at("ts"));
    if (offset >= 0 && offset <= nanoseconds(slice.at("dur"))) names.push_back(slice.at("name"));
  }
  return names;
}

void expect_arrows_from_sends_to_receives(const json& events) {
  std::map<int, std::vector<json>> tracks;
  std::map<int, std::map<std::string, json>> arrows;
  for (const json& event : events) {
    if (event.at("ph") == "X") tracks[event.at("tid")].push_back(event);
    if (event.contains("id")) arrows[event.at("id")][event.at("ph")] = event;
  }
  EXPECT_FALSE(arrows.empty());
  for (const auto& [id, ends] : arrows) {
    const int sender = ends.at("s").at("tid");
    const int receiver = ends.at("f").at("tid");
    EXPECT_LT(ends.at("s").at("ts"), ends.at("f").at("ts"));
    ASSERT_THAT(slices_under(ends.at("s"), tracks[sender]),
                testing::ElementsAre(testing::MatchesRegex("(send|expose|put|signal) to " +
                                                           std::to_string(receiver - 1))));
    ASSERT_THAT(slices_under(ends.at("f"), tracks[receiver]),
                testing::ElementsAre(testing::EndsWith(" from " + std::to_string(sender - 1))));
  }
}

TEST(Timeline, StartsEachArrowOnItsSendAndEndsItOnItsReceive) {
  for (const std::string command :
       {"sim allreduce --system ideal --nodes 3 --algorithm ring --size 375000",
        "sim alltoall --system hdr-cpu --nodes 2 --ranks-per-node 4 --algorithm linear --size 1M",
        "sim allreduce --system dgx-h100 --nodes 2 --library nccl --algorithm nvlstree --size 1M",
        "emu allreduce --ranks 4 --algorithm ring --size 64K --repeats 1"}) {
    SCOPED_TRACE(command);
    const Outcome outcome = run(command + " --timeline /dev/stdout");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    expect_arrows_from_sends_to_receives(json::parse(outcome.out).at("traceEvents"));
  }
}

}  // namespace
}  // namespace collsim::test
