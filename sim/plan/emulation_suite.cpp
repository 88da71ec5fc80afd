#include "sim/plan/emulation_suite.hpp"

#include "algorithms/core/variant.hpp"
#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/adapter_params.hpp"
#include "models/machine/params.hpp"
#include "models/node/formats/this_machine.hpp"
#include "models/node/params.hpp"
#include "models/system/derived_file.hpp"

namespace collsim::plan {
namespace {

// One algorithm on one shape of job, at sizes that grow fourfold.
struct Series {
  Operation operation;
  const char* algorithm;
  int nodes;
  int ranks_per_node;
  Bytes smallest;
  Bytes largest;
};

std::vector<Series> series_for(const Layout& layout) {
  using enum Operation;
  constexpr Bytes kib = 1024;
  constexpr Bytes mib = 1024 * kib;
  const int nodes = layout.nodes;
  const int ranks = layout.min_per_node();
  std::vector<Series> all;
  const auto add_if = [&](bool is_possible, const Series& series) {
    if (is_possible) all.push_back(series);
  };
  // Latencies, overheads and the rates of one pair; then the rates that ranks share.
  add_if(nodes > 1, {pingpong, "direct", 2, 1, 8, 32 * mib});
  add_if(nodes > 1, {bandwidth, "direct", 2, 1, 8, 2 * mib});
  add_if(nodes > 1 && layout.rails > 1, {pingpong, "striped", 2, 1, 128 * kib, 32 * mib});
  add_if(nodes > 1 && ranks > 1, {bandwidth, "direct", 2, ranks, 8, 512 * kib});
  add_if(ranks > 1, {pingpong, "direct", 1, 2, 8, 32 * mib});
  add_if(ranks > 1, {bandwidth, "direct", 1, 2, 8, 2 * mib});
  add_if(ranks > 1, {allreduce, "ring", 1, ranks, 8 * kib, 8 * mib});
  // The same messages as a ping-pong, so that the difference is the cost of reducing.
  add_if(nodes > 1, {allreduce, "recursive_doubling", 2, 1, 8, 32 * mib});
  // Paths through more switches, and the fabric's bisection.
  add_if(nodes > 2, {allreduce, "recursive_doubling", nodes, 1, 8, 8 * kib});
  add_if(nodes > 2, {allgather, "ring", nodes, 1, 32 * kib, 32 * mib});
  add_if(nodes > 2, {alltoall, "pairwise", nodes, 1, 512 * kib, 8 * mib});
  add_if(nodes > 1 && ranks > 1, {allreduce, "rabenseifner", nodes, ranks, 2 * kib, 8 * mib});
  return all;
}

// `sim` spreads a node's ranks evenly over its sockets, so the members are chosen likewise.
std::vector<WorldRank> members_of(const Series& series, const emu::JobInfo& job) {
  std::vector<std::vector<WorldRank>> by_node(static_cast<std::size_t>(job.layout.nodes));
  for (int rank = 0; rank < job.layout.ranks(); ++rank)
    by_node[static_cast<std::size_t>(job.layout.node_of(WorldRank{rank}))].emplace_back(
        WorldRank{rank});
  by_node.resize(static_cast<std::size_t>(series.nodes));
  const auto count = static_cast<std::size_t>(series.ranks_per_node);
  std::vector<WorldRank> members;
  for (std::vector<WorldRank>& ranks : by_node) {
    std::ranges::stable_sort(
        ranks, {}, [&](WorldRank rank) { return job.sockets[static_cast<std::size_t>(rank)]; });
    for (std::size_t slot = 0; slot < count; ++slot)
      members.push_back(ranks[slot * ranks.size() / count]);
  }
  return members;
}

}  // namespace

// With queued calls, the skew of the barrier hardly counts.
emu::Setup suite_setup(emu::Setup setup, const System& system) {
  setup.timing = Timing::queued;
  setup.warmups = 1;
  setup.stripes = system.get(param::stripes);
  return setup;
}

std::vector<emu::BenchmarkCase> calibration_suite(const emu::JobInfo& job) {
  // A series ends after a call this long, which keeps the suite short on a slow network.
  constexpr double longest_call = 0.012;
  std::vector<emu::BenchmarkCase> cases;
  for (const Series& series : series_for(job.layout)) {
    emu::BenchmarkCase next{builtin_algorithms().find(series.operation, series.algorithm),
                            {.operation = series.operation,
                             .nodes = series.nodes,
                             .ranks_per_node = series.ranks_per_node},
                            members_of(series, job)};
    for (Bytes size = series.smallest; size <= series.largest; size *= size < 512 ? 8 : 4) {
      next.job.count = count_for(next.job, size);
      if (next.job.count == 0) continue;
      cases.push_back(next);
      next.max_seconds_before = longest_call / traits_of(series.operation).transfers;
    }
  }
  if (cases.empty()) throw InputError("measure needs at least 2 ranks.");
  return cases;
}

std::string node_xml_of(const emu::JobInfo& job) {
  std::vector<std::string> names;
  for (const emu::ProviderInfo& rail : job.rails)
    names.insert(names.end(), {rail.pci_address, rail.domain});
  return with_only_adapters(hwloc_xml_of_this_machine(), names);
}

std::string base_yaml_of(const emu::JobInfo& job, const System& system,
                         const std::filesystem::path& output) {
  const std::string description =
      fmt::format("{} that collsim measured over {}",
                  counted(static_cast<std::size_t>(job.layout.nodes), "node"), job.provider);
  std::string text = fmt::format(
      "# Written by collsim measure. Add what a node cannot see, above all the fabric's topology.\n"
      "extends: {}\ndescription: {}\n",
      yaml_scalar(base_named_from(output, system)), yaml_scalar(description));
  const KeyValues overrides = overrides_named_from(output, system);
  for (const auto& [key, value] : overrides)
    text += fmt::format("{}: {}\n", key, yaml_scalar(value));
  const auto add = [&](std::string_view key, const auto& value, std::string_view origin) {
    if (std::ranges::none_of(overrides, [&](const auto& each) { return each.first == key; }))
      text += fmt::format("{:<42} # {}\n", fmt::format("{}: {}", key, value), origin);
  };
  add(param::node_import.key, cluster_files::node, "the node of rank 0");
  if (job.layout.nodes > 1) {
    add(param::nics.key, job.layout.rails, "the rails that the job used");
    add(param::eager_limit.key, format_size(job.eager_limit), "emu's own");
    if (const std::uint64_t speed = job.rails.front().bits_per_second; speed > 0) {
      add(param::link_bandwidth.key, fmt::format("{:g}Gb/s", static_cast<double>(speed) / 1e9),
          "as the adapter reports it");
    } else {
      const System::Entry* stated = system.find(param::link_bandwidth.key);
      add(param::link_bandwidth.key,
          stated != nullptr ? stated->text : param::link_bandwidth.default_value,
          "estimate: the adapter reports no speed");
    }
  }
  if (job.layout.ranks_per_node > 1) {
    add(param::shared_memory_eager_limit.key, format_size(job.eager_limit_within_node),
        "emu's own");
  }
  for (const std::string& warning : job.warnings)
    text += fmt::format("# The run warned: {}\n", warning);
  return text;
}

std::vector<std::string> known_overrides(const System& base) {
  return {fmt::format("{}={}", param::eager_limit.key, format_size(base.get(param::eager_limit))),
          fmt::format("{}={}", param::shared_memory_eager_limit.key,
                      format_size(base.get(param::shared_memory_eager_limit))),
          fmt::format("{}={}", param::stripes.key, base.get(param::stripes))};
}

}  // namespace collsim::plan
