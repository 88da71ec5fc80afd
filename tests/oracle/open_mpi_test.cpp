// Open MPI itself says what its profile should send.
#include <sstream>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/formats/tuned_rules_file.hpp"
#include "tests/support/program.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

struct OracleCase {
  Job job;
  int algorithm;
  std::uint64_t segment;
};
// Messages and bytes, by sender and receiver.
using PeerTraffic = std::map<std::pair<int, int>, std::pair<std::uint64_t, std::uint64_t>>;

// Each forced algorithm at sizes on both sides of its fallbacks, and the rules at every power of
// two.
void add_cases(Job job, bool forces, std::vector<OracleCase>& cases) {
  const auto ranks = static_cast<Bytes>(job.ranks());
  const Bytes scale = traits_of(job.operation).blocked ? ranks : 1;
  const auto add = [&](int algorithm, Bytes segment, Bytes size) {
    job.count = count_for(job, size * scale);
    job.root = static_cast<int>(cases.size() % ranks);
    job.in_place = cases.size() % 5 == 4 && traits_of(job.operation).has_in_place;
    cases.push_back({job, algorithm, segment});
  };
  add(0, 0, 0);
  for (Bytes size = 4; job.operation != Operation::barrier && size * scale <= (2U << 20U);
       size *= 2)
    add(0, 0, size);
  const Names names = own_names(Library::Name::openmpi, job.operation);
  for (int algorithm = 1; forces && std::cmp_less_equal(algorithm, names.size()); ++algorithm) {
    if (names[static_cast<std::size_t>(algorithm - 1)] == "two_proc" && ranks != 2) continue;
    for (const Bytes size : {Bytes{4}, 4 * ranks + 4, Bytes{1004}, Bytes{70'012}}) {
      add(algorithm, 0, size);
      if (job.operation == Operation::barrier) break;
      if (size > 1000) add(algorithm, size == 1004 ? 600 : 1027, size);
    }
  }
}

Outcome run_open_mpi(const std::vector<OracleCase>& cases, int ranks, const std::string& options,
                     std::string_view argument = "") {
  std::string lines;
  for (const auto& [job, algorithm, segment] : cases)
    lines += fmt::format("{} {} {} {} {} {:d}\n", name_of(job.operation), algorithm, segment,
                         job.count, job.root, job.in_place);
  // Open MPI listens on every interface, so it gets a network that has only loopback.
  return shell(fmt::format(
      "cat >cases <<'END'\n{}END\nunshare -rnm sh -c 'ip link set lo up && mpirun "
      "--allow-run-as-root --oversubscribe --bind-to none -np {} "
      "--mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca pml ob1,monitoring "
      "--mca pml_monitoring_enable 1 --mca mpi_yield_when_idle 1 "
      "--mca coll_tuned_use_dynamic_rules 1 {} {} cases {}' >&2 && cat traffic.*",
      lines, ranks, options, COLLSIM_OPEN_MPI_TRAFFIC, argument));
}

std::vector<PeerTraffic> ask_open_mpi(const std::vector<OracleCase>& cases, int ranks,
                                      const std::string& options) {
  const Outcome outcome = run_open_mpi(cases, ranks, options);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::vector<PeerTraffic> traffic(cases.size());
  std::istringstream rows(outcome.out);
  std::size_t number = 0;
  std::pair<int, int> pair;
  std::pair<std::uint64_t, std::uint64_t> sent;
  while (rows >> number >> pair.first >> pair.second >> sent.first >> sent.second) {
    if (pair.first != pair.second) traffic.at(number)[pair] = sent;
  }
  return traffic;
}

PeerTraffic traffic_of(const Variant& variant, const Job& job) {
  PeerTraffic ours;
  for (const auto& [pair, traffic] :
       checking::run_symbolically(variant, job, {.nodes = job.ranks()}, true).sends)
    ours[pair] = {traffic.messages, traffic.payload_bytes};
  return ours;
}

bool can_ask_open_mpi() {
  return shell("unshare -rnm true && mpirun --version | grep -F '(Open MPI) 4.1.'").status == 0;
}

void compare_one_launch(const std::vector<OracleCase>& cases, int ranks, const std::string& options,
                        const std::string& rules) {
  const std::vector<PeerTraffic> recorded = ask_open_mpi(cases, ranks, options);
  ASSERT_FALSE(recorded.back().empty());
  Library library{.name = Library::Name::openmpi};
  if (!rules.empty()) library.openmpi.rules = read_tuned_rules(rules);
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
  std::vector<OracleCase> cases;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (!traits_of(operation).point_to_point)
      add_cases({.operation = operation, .nodes = ranks}, rules.empty(), cases);
  }
  std::map<std::string, std::vector<OracleCase>> launches;
  for (const OracleCase& each : cases) {
    std::string options = rules.empty() ? "" : "--mca coll_tuned_dynamic_rules_filename " + rules;
    if (traits_of(each.job.operation).varies && each.algorithm != 0)
      options = fmt::format("--mca coll_tuned_{}_algorithm {}", name_of(each.job.operation),
                            each.algorithm);
    launches[options].push_back(each);
  }
  for (const auto& [options, some] : launches) compare_one_launch(some, ranks, options, rules);
  std::cout << cases.size() << " calls compared\n";
}

class OpenMpi : public testing::TestWithParam<int> {};

TEST_P(OpenMpi, SendsWhatItsProfileSends) { expect_open_mpi_traffic(GetParam()); }

std::vector<int> oracle_ranks() {
  const char* given = std::getenv("COLLSIM_ORACLE_RANKS");
  std::vector<int> ranks;
  for (const std::string_view word : split(given != nullptr ? given : "2,5,6,8", ','))
    ranks.push_back(static_cast<int>(parse_integer(word, 2, 512)));
  return ranks;
}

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
