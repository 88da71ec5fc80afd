// The files that users bring: MSCCL programs, Open MPI rules and counts.
#include "tests/support/program.hpp"

namespace collsim::test {
namespace {

// Runs the arguments with that text saved as the file.
Outcome with_file(const std::string& name, const std::string& text, const std::string& arguments) {
  return run(arguments, fmt::format("cat >{} <<'END'\n{}\nEND\ntrue", name, text));
}

void expect_refusal(const Outcome& outcome, int status, const Words& parts) {
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, says(parts));
}

TEST(Msccl, TakesTheTimeOfItsMessages) {
  // Two steps of 2 us and half of 25,000 B. The size rounds down to two equal chunks.
  const json row = results("sim allreduce --system ideal --nodes 2 --size 25004 --algorithm " +
                           fixture("exchange.msccl.xml"))
                       .at(0);
  EXPECT_EQ(std::tuple(row.at("algorithm"), row.at("bytes"), row.at("messages"), row.at("time_us")),
            std::tuple("msccl_two_gpu_exchange", 25'000, 4, 6));
}

TEST(Msccl, AWrongProgramGetsAReportAndNoTime) {
  const std::string good = read_file(fixture("exchange.msccl.xml"));
  for (const auto& [from, to, report] : std::vector<std::tuple<std::string, std::string, Words>>{
           {R"(type="rrc")", R"(type="r")", {"leaves out a contribution", "p.xml:6"}},
           {R"(depid="0" deps="1")", R"(depid="-1" deps="-1")", {"still in use", "p.xml:19"}},
           {R"(type="s")", R"(type="nop")", {"deadlocks", "p.xml:16"}}}) {
    for (const char* command :
         {"sim allreduce --system ideal --nodes 2 --size 0,1M", "emu allreduce --ranks 2"})
      expect_refusal(
          with_file("p.xml", replaced(good, from, to), std::string(command) + " --algorithm p.xml"),
          1, report);
  }
}

TEST(Msccl, RefusesAMalformedProgram) {
  const std::string good = read_file(fixture("exchange.msccl.xml"));
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {R"(ngpus="2")", R"(ngpus="3")", "p.xml:2: ngpus is 3, but the file has 2"},
           {R"(coll="allreduce")", R"(coll="gather")", "p.xml:2: coll"},
           {R"(srcoff="1")", R"(srcoff="2")", "p.xml:5: srcoff is 2"},
           {R"(nchannels="2")", R"(nchannels="1")", "p.xml:8: chan"},
           {R"(i_chunks="2")", R"(i_chunks="1")", "that buffer has 1 chunk"},
           {R"(hasdep="1")", R"(hasdep="0")", "p.xml:9: the step waits for the one on line 6"},
           {R"(chan="1")", R"(chan="0")", "p.xml:8: send is 1, as in another"},
           {R"(<tb id="1")", R"(<tb id="2")", "no <tb> has 1"},
           {"</algo>", "", "p.xml:"}}) {
    expect_refusal(with_file("p.xml", replaced(good, from, to), "check --algorithm p.xml"), 2,
                   {cause});
  }
  expect_refusal(with_file("p.xml", good, "sim allreduce --system ideal --algorithm p.xml"), 2,
                 {"p.xml is for 2 ranks", "These can:"});
  expect_refusal(with_file("p.xml", good, "sim bcast --system ideal --algorithm p.xml"), 2,
                 {"for allreduce, not bcast"});
}

// The message counts are those of the samples' index.
TEST_F(ReferenceData, MscclSamplesPassAndRun) {
  for (const auto& [name, ranks, messages] :
       std::vector<std::tuple<std::string, int, int>>{{"allgather-hier-4", 4, 48},
                                                      {"allreduce-tree-4", 4, 144},
                                                      {"allreduce-ring-8", 8, 896},
                                                      {"allreduce-allpairs-8", 8, 224},
                                                      {"allgather-inplace-8", 8, 112},
                                                      {"alltoall-8", 8, 56}}) {
    const std::string program = " --algorithm " + file("formats/msccl/" + name + ".xml");
    EXPECT_EQ(results("check" + program).at(0).at("passed"), true) << name;
    const json rows = results(fmt::format("emu {} --ranks {} --size 6K,1M --warmup 0 --repeats 1{}",
                                          name.substr(0, name.find('-')), ranks, program));
    EXPECT_EQ(rows.at(0).at("messages"), messages) << name;
    EXPECT_EQ(rows.at(1).at("wrong"), 0) << name;
  }
}

TEST_F(ReferenceData, OpenMpiRulesSamplesChooseAsTheirIndexSays) {
  const auto job = [&](const std::string& name, const std::string& arguments) {
    return fmt::format("sim {} --system ideal --nodes 64 --library openmpi:rules={}", arguments,
                       file("formats/ompi-rules/" + name));
  };
  const auto choices = [&](const std::string& name, const std::string& arguments) {
    Words names;
    for (const json& row : results(job(name, arguments)))
      names.push_back(row.at("algorithm").get<std::string>().substr(0, 12));
    return names;
  };
  EXPECT_EQ(choices("alltoall-2009.rules", "alltoall --size 4K,8K"), (Words{"bruck", "pairwise"}));
  EXPECT_EQ(choices("allreduce.json", "allreduce --size 256,512,511996,1M"),
            (Words{"recursive_do", "reduce_bcast", "reduce_bcast", "recursive_do"}));
  EXPECT_THAT(choices("alltoall-v2.rules", "alltoall --size 512000").at(0),
              testing::StartsWith("linear_sync"));
  EXPECT_EQ(choices("pico-benchmark.rules", "barrier"), Words{"recursive_do"});
  expect_refusal(run(job("tuning-tool-output-malformed.rules", "barrier")), 2,
                 {"tuning-tool-output-malformed.rules:"});
}

TEST(OpenMpiRules, NameTheLineOfAMistake) {
  for (const auto& [text, cause] : std::vector<std::array<std::string, 2>>{
           {"1\n2 1\n2 1\n8 3 0 0", "r:4: the first rule is for 8 bytes"},
           {"1\n2 1\n2 2\n0 3 0 0", "r:4: the file ends where a message size"},
           {"1\n2 1\n2 1\n0 3 0 0\n64 4 0 0", "r:5: this comes after"},
           {"1\n2 1\n2 1\n0 9 0 0", "r:4: the algorithm is 9"},
           {"1\n2 1\n2 2\n0 3 0 0\n8K 4 0 0", "r:5: a message size is \"8K\""},
           {"{\"collectives\": {\"allreduce\": [\n{\"rules\": [{\"alg\": \"rng\"}]}]}}",
            "r:2: alg"},
           {"{\"collectives\": {\"allreduce\": [\n{\"rules\": [{\"alg\": 1, \"msg_min\": 2}]}]}}",
            "msg_size_min"}}) {
    expect_refusal(with_file("r", text, "sim allreduce --system ideal --library openmpi:rules=r"),
                   2, {cause});
  }
}

TEST(Counts, SetEachBlock) {
  const auto row_for = [](const std::string& text, const std::string& arguments) {
    const json row =
        results_of(with_file("c", text, arguments + " --counts c --datatype u8 --format json"))
            .at(0);
    EXPECT_EQ(row.value("wrong", 0), 0);
    return std::tuple(row.at("bytes"), row.at("messages"), row.at("payload_bytes"));
  };
  const std::string matrix = "1 2 3\n40,50,60, # a row for each sender\n0;0;7";
  for (const std::string where : {" --system ideal --nodes 3", " --ranks 3 --repeats 1"}) {
    const std::string command = where.starts_with(" --ranks") ? "emu " : "sim ";
    EXPECT_EQ(row_for("5\n0\n700", fmt::format("{}gatherv --algorithm linear{}", command, where)),
              std::tuple(705, 1, 700));
    EXPECT_EQ(row_for("5.0 0 7e+02",
                      fmt::format("{}allgatherv --algorithm bruck --size 7050{}", command, where)),
              std::tuple(7050, 6, 14'100));
    EXPECT_EQ(row_for(matrix, fmt::format("{}alltoallv --algorithm pairwise{}", command, where)),
              std::tuple(150, 6, 105));
  }
  for (const auto& [text, arguments, cause] : std::vector<std::array<std::string, 3>>{
           {"1 2", "scatterv", "c:1: the file has 2 counts, but scatterv needs 3"},
           {"1 2 3\n4 5\n6 7 8 9", "alltoallv", "c:2: the line has 2 counts"},
           {"1\n-2\n3", "gatherv", "c:2: a count"},
           {"1,,2,3", "gatherv", "is missing"},
           {"1,000 2", "gatherv", "thousands"},
           {"1,2,3,#REF!", "gatherv", "#REF!"},
           {matrix, "alltoallv --in-place", "must get as much"},
           {"1 2 3", "gather", "--counts does not apply to gather"}}) {
    expect_refusal(
        with_file("c", text, fmt::format("sim {} --system ideal --nodes 3 --counts c", arguments)),
        2, {cause});
  }
}

TEST(Plugins, ThatAreNotAreRefused) {
  expect_refusal(run("list --plugin nowhere.so"), 2, {"cannot load", "nowhere.so"});
  expect_refusal(
      shell("collsim list --plugin \"$(ldd \"$(command -v collsim)\" | grep -o '/.*libm.so.6')\""),
      2, {"is not a collsim plug-in"});
}

}  // namespace
}  // namespace collsim::test
