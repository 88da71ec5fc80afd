// MPICH itself says what its profile should send.
#include <boost/algorithm/string/case_conv.hpp>

#include "algorithms/core/operations.hpp"
#include "tests/oracle/oracle.hpp"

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

class Mpich : public testing::TestWithParam<int> {};

TEST_P(Mpich, SendsWhatItsProfileSends) {
  if (shell("unshare -rnm true && mpichversion | tr -d '\\n' | grep '4\\.0\\..*ch4:ucx'").status !=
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
    expect_profile_sends({.name = Library::Name::mpich}, cases, traffic_in(outcome, cases.size()));
    compared += cases.size();
  }
  std::cout << compared << " calls compared\n";
}

INSTANTIATE_TEST_SUITE_P(Oracle, Mpich, testing::ValuesIn(oracle_ranks()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace collsim::test
