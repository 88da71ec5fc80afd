// Open MPI itself says what its profile should send.
#include "algorithms/core/operations.hpp"
#include "algorithms/formats/tuned_rules_file.hpp"
#include "tests/oracle/oracle.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

Outcome run_open_mpi(const std::vector<OracleCase>& cases, int ranks, const std::string& options,
                     std::string_view argument = "") {
  return run_cases(cases,
                   fmt::format("mpirun --allow-run-as-root --oversubscribe --bind-to none -np {} "
                               "--mca btl self,vader --mca btl_vader_single_copy_mechanism none "
                               "--mca pml ob1,monitoring "
                               "--mca pml_monitoring_enable 1 --mca mpi_yield_when_idle 1 "
                               "--mca coll_tuned_use_dynamic_rules 1 {} {}",
                               ranks, options, COLLSIM_OPEN_MPI_TRAFFIC),
                   argument);
}

std::vector<PeerTraffic> ask_open_mpi(const std::vector<OracleCase>& cases, int ranks,
                                      const std::string& options) {
  return traffic_in(run_open_mpi(cases, ranks, options), cases.size());
}

bool can_ask_open_mpi() {
  return shell("unshare -rnm true && mpirun --version | grep -F '(Open MPI) 4.1.'").status == 0;
}

void expect_profile_sends(Library library, const std::vector<OracleCase>& cases,
                          const std::vector<PeerTraffic>& recorded) {
  ASSERT_TRUE(std::ranges::any_of(recorded, [](const PeerTraffic& each) { return !each.empty(); }));
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const auto& [job, algorithm, segment] = cases[index];
    library.openmpi.forced.segment = segment;
    const Variant variant =
        select_as(library, builtins(), std::to_string(algorithm), job, {}).at(0).variant;
    EXPECT_EQ(traffic_of(variant, job), recorded[index])
        << "algorithm " << algorithm << " with segment " << segment << " as " << variant.title()
        << ", " << describe(job);
  }
}

void expect_open_mpi_traffic(int ranks, const std::string& rules = "") {
  if (!can_ask_open_mpi()) GTEST_SKIP() << "it needs namespaces and Open MPI 4.1";
  const std::vector<OracleCase> cases = oracle_cases(Library::Name::openmpi, ranks, rules.empty());
  Library library{.name = Library::Name::openmpi};
  if (!rules.empty()) library.openmpi.rules = read_tuned_rules(rules);
  std::map<std::string, std::vector<OracleCase>> launches;
  for (const OracleCase& each : cases) {
    std::string options = rules.empty() ? "" : "--mca coll_tuned_dynamic_rules_filename " + rules;
    if (traits_of(each.job.operation).varies && each.algorithm != 0)
      options = fmt::format("--mca coll_tuned_{}_algorithm {}", name_of(each.job.operation),
                            each.algorithm);
    launches[options].push_back(each);
  }
  for (const auto& [options, some] : launches)
    expect_profile_sends(library, some, ask_open_mpi(some, ranks, options));
  std::cout << cases.size() << " calls compared\n";
}

class OpenMpi : public testing::TestWithParam<int> {};

TEST_P(OpenMpi, SendsWhatItsProfileSends) { expect_open_mpi_traffic(GetParam()); }

INSTANTIATE_TEST_SUITE_P(Oracle, OpenMpi, testing::ValuesIn(oracle_ranks()),
                         testing::PrintToStringParamName());

Job job_of(const json& row, int ranks, Bytes bytes) {
  Job job{.operation = static_cast<Operation>(parse_name(row.at("operation").get<std::string>(),
                                                         operation_names(), "an operation")),
          .nodes = ranks};
  job.count = count_for(job, bytes);
  return job;
}

TEST(Oracle, OpenMpiRunsWhatTuneHasChosenAndOtherwiseItsDefault) {
  if (!can_ask_open_mpi()) GTEST_SKIP() << "it needs namespaces and Open MPI 4.1";
  const TempDir folder;
  const std::string rules = folder.path() / "tuned.rules";
  const std::string with_rules = "--mca coll ^han --mca coll_tuned_dynamic_rules_filename " + rules;
  // With a high cost for each message, alltoall gains even on 8 ranks.
  const json rows = results(
      "tune --emit openmpi --system hdr-cpu --set host.send_overhead=2us --nodes 4,8 --size "
      "256,16K,1M -o " +
      rules);
  std::vector<OracleCase> tuned;
  std::vector<PeerTraffic> chosen;
  std::map<int, std::vector<OracleCase>> untuned;
  for (const json& row : rows) {
    if (row.at("ranks") != 8) continue;
    const Bytes bytes = row.at("bytes");
    const Job job = job_of(row, 8, bytes);
    tuned.push_back({job, 0, 0});
    chosen.push_back(
        traffic_of(builtins().find(job.operation, row.at("algorithm").get<std::string>()), job));
    for (const Bytes size : {bytes - 32, bytes + 32})
      untuned[8].push_back({job_of(row, 8, size), 0, 0});
    for (const int ranks : {3, 6, 9}) untuned[ranks].push_back({job_of(row, ranks, bytes), 0, 0});
  }
  EXPECT_EQ(ask_open_mpi(tuned, 8, with_rules), chosen);
  EXPECT_NE(ask_open_mpi(tuned, 8, ""), chosen);
  for (const auto& [ranks, cases] : untuned)
    EXPECT_EQ(ask_open_mpi(cases, ranks, with_rules), ask_open_mpi(cases, ranks, "")) << ranks;
}

TEST(Oracle, OpenMpiKeepsTheOrderOfANonCommutativeOperatorUnderTunedRules) {
  if (!can_ask_open_mpi()) GTEST_SKIP() << "it needs namespaces and Open MPI 4.1";
  const TempDir folder;
  const std::string rules = folder.path() / "tuned.rules";
  const auto status_under = [&](int ranks, std::string_view flag) {
    std::vector<OracleCase> cases;
    for (const json& row : results(fmt::format(
             "tune allreduce,reduce,reduce_scatter --emit openmpi --system hdr-cpu --nodes {} "
             "--ranks-per-node 1 --size 64:2M -o {} {}",
             ranks, rules, flag)))
      cases.push_back({job_of(row, ranks, row.at("bytes")), 0, 0});
    return run_open_mpi(cases, ranks, "--mca coll_tuned_dynamic_rules_filename " + rules, "ordered")
        .status;
  };
  EXPECT_EQ(status_under(4, ""), 0);
  EXPECT_EQ(status_under(6, ""), 0);
  EXPECT_EQ(status_under(6, "--commutative"), 4);
}

TEST(Oracle, OpenMpiReadsARulesFileAlike) { expect_open_mpi_traffic(7, fixture("open_mpi.rules")); }

}  // namespace
}  // namespace collsim::test
