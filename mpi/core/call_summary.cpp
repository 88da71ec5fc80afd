#include "mpi/core/call_summary.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "algorithms/core/operations.hpp"

namespace collsim::mpi {
namespace {

using nlohmann::json;
using Totals = std::map<std::pair<std::string, std::string>, std::uint64_t>;

std::uint64_t add_counts(const json& counts, std::string_view prefix, Totals& totals) {
  std::uint64_t sum = 0;
  for (const auto& [key, calls] : counts.get<Totals>()) {
    totals[{key.first, std::string(prefix) + key.second}] += calls;
    sum += calls;
  }
  return sum;
}

}  // namespace

std::string CallSummary::to_text() const {
  json all{{"operations", operations_}, {"warnings", warnings_}};
  all["ours"] = ours_;
  all["library"] = library_;
  all["unrecorded"] = json::object();
  for (const auto& [function, calls] : unrecorded_) all["unrecorded"][function] = calls;
  return all.dump();
}

std::string CallSummary::report(const std::vector<std::string>& ranks, const Settings& settings) {
  Totals totals;
  std::uint64_t ours = 0;
  std::uint64_t library = 0;
  std::map<std::string, std::uint64_t> unrecorded;
  std::set<Operation> operations;
  std::set<std::string> warnings;
  for (const std::string& text : ranks) {
    const json rank = json::parse(text);
    ours += add_counts(rank.at("ours"), "", totals);
    library += add_counts(rank.at("library"), "left to the MPI library: ", totals);
    for (const auto& [function, calls] : rank.at("unrecorded").items())
      unrecorded[function] += calls.get<std::uint64_t>();
    operations.merge(rank.at("operations").get<std::set<Operation>>());
    warnings.merge(rank.at("warnings").get<std::set<std::string>>());
  }

  std::string text =
      fmt::format("collsim: {} ran collsim's algorithms, and {} went to the MPI library.\n",
                  counted(ours, "collective call"), library);
  for (const auto& [key, calls] : totals)
    text += fmt::format("{:>10}  {:<26}{}\n", calls, key.first, printable(key.second));

  // A bare name is a rule for every operation that has it, and one use is enough.
  std::map<std::string, bool> is_used;
  for (const auto& [operation, name] : settings.algorithms)
    is_used[name] |= operations.contains(operation);
  for (const auto& [name, used] : is_used) {
    if (!used) warnings.insert(fmt::format("--algorithm {} served no call of this program.", name));
  }
  for (const auto& [function, calls] : unrecorded) {
    warnings.insert(
        fmt::format("the recording lacks the transfers of {}, and has only their duration ({} on "
                    "all ranks together).",
                    function, counted(calls, "call")));
  }
  for (const std::string& warning : warnings) text += "warning: " + printable(warning) + "\n";
  if (!settings.recording.empty())
    text += fmt::format("collsim: the recording is in {}.\n", printable(settings.recording));
  return text;
}

}  // namespace collsim::mpi
