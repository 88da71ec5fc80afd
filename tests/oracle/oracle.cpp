#include "tests/oracle/oracle.hpp"

#include <sstream>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"
#include "models/base/units.hpp"

namespace collsim::test {
namespace {

void add_cases(Library::Name library, Job job, bool forces, std::vector<OracleCase>& cases) {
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
  const Names names = own_names(library, job.operation);
  for (int algorithm = 1; forces && std::cmp_less_equal(algorithm, names.size()); ++algorithm) {
    if (names[static_cast<std::size_t>(algorithm - 1)] == "two_proc" && ranks != 2) continue;
    for (const Bytes size : {Bytes{4}, 4 * ranks + 4, Bytes{1004}, Bytes{70'012}}) {
      add(algorithm, 0, size);
      if (job.operation == Operation::barrier) break;
      if (size > 1000 && library == Library::Name::openmpi)
        add(algorithm, size == 1004 ? 600 : 1027, size);
    }
  }
}

}  // namespace

std::vector<OracleCase> oracle_cases(Library::Name library, int ranks, bool forces) {
  std::vector<OracleCase> cases;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (!traits_of(operation).point_to_point && has_operation(library, operation))
      add_cases(library, {.operation = operation, .nodes = ranks}, forces, cases);
  }
  return cases;
}

Outcome run_cases(const std::vector<OracleCase>& cases, const std::string& launch,
                  std::string_view argument) {
  std::string lines;
  for (const auto& [job, algorithm, segment] : cases)
    lines += fmt::format("{} {} {} {} {} {:d}\n", name_of(job.operation), algorithm, segment,
                         job.count, job.root, job.in_place);
  // A launcher listens on every interface, so it gets a network that has only loopback.
  return shell(fmt::format(
      "cat >cases <<'END'\n{}END\nunshare -rnm sh -c 'ip link set lo up && {} cases {}' >&2 && "
      "cat traffic.*",
      lines, launch, argument));
}

std::vector<PeerTraffic> traffic_in(const Outcome& outcome, std::size_t cases) {
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::vector<PeerTraffic> traffic(cases);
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

std::vector<int> oracle_ranks() {
  const char* given = std::getenv("COLLSIM_ORACLE_RANKS");
  std::vector<int> ranks;
  for (const std::string_view word : split(given != nullptr ? given : "2,5,6,8", ','))
    ranks.push_back(static_cast<int>(parse_integer(word, 2, 512)));
  return ranks;
}

}  // namespace collsim::test
