// `collsim emu` as a user runs it.
#include <set>

#include "algorithms/check/symbolic_run.hpp"
#include "tests/support/isolated.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

const std::string some_sizes = " --size 0,4,1004,70004,3M --warmup 0 --repeats 1 --timeout 120";

// Each row is right, and moved what the checker's run of the same job moves.
void expect_rows_like_the_checker(const json& rows, int ranks, int root) {
  for (const json& row : rows) {
    EXPECT_EQ(row.at("wrong"), 0) << row;
    EXPECT_EQ(row.at("ranks"), ranks);
    if (row.at("algorithm") == "offload") continue;
    const auto operation = static_cast<Operation>(
        parse_name(row.at("operation").get<std::string>(), operation_names(), "an operation"));
    const Job job{.operation = operation,
                  .ranks_per_node = ranks,
                  .count = row.at("bytes").get<Bytes>() / 4,
                  .root = root};
    const auto traffic =
        checking::run_symbolically(builtin(operation, row.at("algorithm")), job, {1, ranks})
            .traffic;
    EXPECT_EQ(std::tuple(row.at("messages"), row.at("payload_bytes")),
              std::tuple(traffic.messages, traffic.payload_bytes))
        << row;
  }
}

// Two ranks suit every algorithm.
TEST(Emu, RunsEveryAlgorithmOrSaysWhatItNeeds) {
  std::set<std::pair<std::string, std::string>> ran;
  const json rows = results("emu all --algorithm all --ranks 2 --root 1" + some_sizes);
  expect_rows_like_the_checker(rows, 2, 1);
  for (const json& row : rows)
    ran.emplace(row.at("operation"), split(row.at("algorithm").get<std::string>(), ':').front());
  for (const json& entry : results("list algorithms"))
    EXPECT_EQ(ran.contains({entry.at("operation"), entry.at("algorithm")}),
              entry.at("needs").is_null())
        << entry;
  EXPECT_GE(ran.size(), 75);
}

class EveryAlgorithm : public testing::TestWithParam<std::tuple<const char*, int>> {};

TEST_P(EveryAlgorithm, RunsForReal) {
  const auto [provider, ranks] = GetParam();
  const json rows =
      results(fmt::format("emu all --algorithm all --size 4,1004,140004 --warmup 0 --repeats 1 "
                          "--timeout 120 --ranks {} --provider '{}' --root {}",
                          ranks, provider, ranks / 2));
  expect_rows_like_the_checker(rows, ranks, ranks / 2);
  const auto offloads =
      std::ranges::count_if(rows, [](const json& row) { return row.at("algorithm") == "offload"; });
  EXPECT_EQ(offloads, std::string_view(provider).ends_with("rxm") ? 4 * 3 + 1 : 0);
}

INSTANTIATE_TEST_SUITE_P(Emu, EveryAlgorithm,
                         testing::Values(std::tuple("shm", 1), std::tuple("shm", 8),
                                         std::tuple("net", 5), std::tuple("tcp;ofi_rxm", 3)));

// Large messages take other paths, and an offload is then made in parts.
TEST(Emu, RunsEveryOperationOnLargeMessages) {
  for (const char* flags : {"--provider net", "--provider 'tcp;ofi_rxm'",
                            "--provider 'tcp;ofi_rxm' --algorithm offload"})
    expect_rows_like_the_checker(results(fmt::format("emu all --ranks 5 {}{}", flags, some_sizes)),
                                 5, 0);
}

Outcome under_mpirun(const std::string& arguments, int ranks = 3) {
  return Isolated::isolated(fmt::format(
      "mpirun --allow-run-as-root --oversubscribe --bind-to none -np {} collsim {} </dev/null",
      ranks, arguments));
}

TEST_F(Isolated, EmuJoinsMpirun) {
  const json rows = results_of(under_mpirun("emu all --format json" + some_sizes));
  expect_rows_like_the_checker(rows, 3, 0);
  EXPECT_EQ(rows.at(0).at("nodes"), 1);
  const Outcome mismatch = under_mpirun("emu barrier --ranks 2");
  EXPECT_EQ(mismatch.status, 2);
  EXPECT_THAT(mismatch.err, says({"the launcher started 3"}));
}

TEST_F(Isolated, TheOnlyTaskOfALauncherMayStartRanksItself) {
  EXPECT_EQ(results_of(under_mpirun("emu barrier --ranks 2 --format json", 1)).at(0).at("ranks"),
            2);
}

TEST_F(Isolated, EmuListensOnLoopbackOnly) {
  const Outcome outcome = isolated(R"(
    ip link add eth0 up type veth peer name far
    ip address add 10.0.0.1/24 dev eth0 && ip link set far up
    collsim emu bandwidth --ranks 2 --provider net --size 8,4M --repeats 10000 >table & job=$!
    until grep -q direct table; do kill -0 $job || exit 1; sleep 0.1; done
    ss -Hlntu | awk '{sub(/:[0-9]+$/, "", $5); print $5}' | sort -u
    kill $job; wait)");
  EXPECT_EQ(outcome.out, "127.0.0.1\n") << outcome.err;
}

// `how` ends a running job, whose supervisor is $job and whose ranks are $ranks.
Outcome end_a_job(const std::string& how) {
  constexpr const char* script = R"sh(set -m
    collsim emu bandwidth --ranks 2 --size 8,4M --repeats 10000 >table & job=$!
    until grep -q direct table; do kill -0 $job || exit 1; sleep 0.1; done
    ranks=$(pgrep -P $job | xargs)
    left() {
      for rank in $ranks; do grep -ls '^State:.[^Z]' /proc/$rank/status; compgen -G "/dev/shm/$rank:*"; done | wc -l
    }
    echo "before $(left)"
    set +m; HOW
    wait $job; echo "status $?"
    for try in {1..100}; do (($(left) == 0)) || sleep 0.1; done
    echo "after $(left)")sh";
  return shell(replaced(script, "HOW", how));
}

TEST(Emu, LeavesNothingBehindHoweverItEnds) {
  EXPECT_EQ(end_a_job("kill -INT -- -$job").out, "before 4\nstatus 130\nafter 0\n");
  EXPECT_EQ(end_a_job("kill -TERM $job").out, "before 4\nstatus 143\nafter 0\n");
  EXPECT_EQ(end_a_job("kill -KILL $job").out, "before 4\nstatus 137\nafter 0\n");
  const Outcome killed = end_a_job("kill -KILL ${ranks%% *}");
  EXPECT_EQ(killed.out, "before 4\nstatus 1\nafter 0\n");
  EXPECT_THAT(killed.err, says({"rank 0 died in bandwidth/direct"}));
}

TEST(Emu, FailsEvenIfItsParentIgnoresChildren) {
  EXPECT_EQ(
      shell("env --ignore-signal=CHLD collsim emu barrier --ranks 2 --provider pigeon").status, 2);
}

TEST(Emu, ReportsTheSpreadUnderEachTiming) {
  for (const char* timing : {"slowest", "mean", "queued"}) {
    const json row =
        results(fmt::format("emu allreduce --ranks 2 --size 1K --repeats 9 --timing {}", timing))
            .at(0);
    EXPECT_EQ(
        std::tuple(row.at("timing"), row.at("provider"), row.at("repeats"), row.at("gpu_path")),
        std::tuple(timing, "shm", 9, nullptr));
    EXPECT_LE(row.at("min_us"), row.at("time_us"));
    EXPECT_LE(row.at("time_us"), row.at("max_us"));
  }
}

TEST(Emu, RefusesBadInputWithStatus2AndNoResults) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "--ranks is required"},
      {"--ranks 1000", "limit of 256"},
      {"--ranks 3 --ranks-per-node 2", "does not divide"},
      {"--ranks 2 --provider pigeon", "shm, sockets"},
      {"--ranks 2 --provider net --interface lo,nowhere", "\"nowhere\", which is missing"},
      {"--ranks 2 --provider shm --interface lo", "tcp;ofi_rxm on lo"},
      {"--ranks 2 --interface lo,lo", "twice"},
      {"--ranks 2 --size 8,8T", "is free"},
      {"--ranks 2 --algorithm offload", "no fi_collective"},
      {"--ranks 2 --algorithm offload --provider 'tcp;ofi_rxm' --datatype bf16",
       "no 16-bit floats"},
      {"--ranks 2 --netns nowhere", "network namespace"},
      {"--ranks 2 --memory gpu", "finds no GPU"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run("emu allreduce " + arguments, "export CUDA_VISIBLE_DEVICES=");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, says({cause})) << arguments;
  }
  EXPECT_THAT(run("emu barrier", "export SLURM_STEP_NUM_TASKS=4").err, says({"--mpi=pmix"}));
}

}  // namespace
}  // namespace collsim::test
