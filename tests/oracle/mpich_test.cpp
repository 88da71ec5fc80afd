// MPICH itself says what its profile should send.
#include <boost/algorithm/string/case_conv.hpp>

#include "algorithms/core/operations.hpp"
#include "tests/oracle/oracle.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

// Forces the algorithm of that number, in each operation that has so many.
std::string forcing(int algorithm) {
  std::string variables;
  for (std::size_t index = 0; algorithm > 0 && index < operation_names().size(); ++index) {
    const Names names = own_names(Library::Name::mpich, static_cast<Operation>(index));
    if (names.size() < 2 || std::cmp_less(names.size(), algorithm)) continue;
    variables += fmt::format("MPIR_CVAR_{}_INTRA_ALGORITHM={} ",
                             boost::to_upper_copy(std::string(operation_names()[index])),
                             names[static_cast<std::size_t>(algorithm - 1)]);
  }
  return variables;
}

void expect_same_traffic(const OracleCase& call, PeerTraffic recorded) {
  Job job = call.job;
  // MPICH cuts a broadcast into bytes, not elements.
  if (job.operation == Operation::bcast) {
    job.count = job.bytes();
    job.datatype = Datatype::u8;
  }
  const Variant variant =
      select_as({.name = Library::Name::mpich}, builtins(), std::to_string(call.algorithm), job, {})
          .at(0)
          .variant;
  const PeerTraffic ours = traffic_of(variant, job);
  // Its gather sends derived datatypes, whose bytes the observer cannot see. Its halving gives the
  // odd elements to other blocks than ours does.
  Bytes tolerance =
      variant.algorithm->name == "rabenseifner" ? 4 * static_cast<Bytes>(job.ranks()) : 0;
  if (job.operation == Operation::gather) tolerance = job.bytes();
  for (const auto& [pair, sent] : ours) {
    Bytes& bytes = recorded[pair].second;
    if (std::max(bytes, sent.second) - std::min(bytes, sent.second) <= tolerance)
      bytes = sent.second;
  }
  EXPECT_EQ(ours, recorded) << "algorithm " << call.algorithm << " as " << variant.title() << ", "
                            << describe(job);
}

class Mpich : public testing::TestWithParam<int> {};

TEST_P(Mpich, SendsWhatItsProfileSends) {
  if (shell(R"(unshare -rnm true && mpichversion | tr -d '\n' | grep '4\.0\..*ch4:ucx')").status !=
      0)
    GTEST_SKIP() << "it needs namespaces and MPICH 4.0 with ch4:ucx";
  std::map<int, std::vector<OracleCase>> launches;
  for (const OracleCase& each : oracle_cases(Library::Name::mpich, GetParam(), true))
    launches[each.algorithm].push_back(each);
  std::size_t compared = 0;
  for (const auto& [algorithm, cases] : launches) {
    const Outcome outcome = run_cases(
        cases, fmt::format("{}MPIR_CVAR_NOLOCAL=1 UCX_TLS=self,sysv mpirun.mpich -np {} {}",
                           forcing(algorithm), GetParam(), COLLSIM_MPICH_TRAFFIC));
    const std::vector<PeerTraffic> recorded = traffic_in(outcome, cases.size());
    for (std::size_t index = 0; index < cases.size(); ++index)
      expect_same_traffic(cases[index], recorded[index]);
    compared += cases.size();
  }
  std::cout << compared << " calls compared\n";
}

INSTANTIATE_TEST_SUITE_P(Oracle, Mpich, testing::ValuesIn(oracle_ranks()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace collsim::test
