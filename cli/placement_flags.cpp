#include "cli/placement_flags.hpp"

#include <filesystem>

#include "cli/job_flags.hpp"
#include "cli/values.hpp"
#include "sim/point/summary.hpp"

namespace collsim::cli {
namespace {

enum class Placement : std::uint8_t { block, cyclic, random };

Names placement_names() { return {"block", "cyclic", "random"}; }

PlacedJob place_by_list(const SystemFlags& flags, const std::string& path, const Cluster& cluster) {
  const JobShape shape = reading("--placement:", [&] { return read_host_list(path, cluster); });
  const auto require_same = [&](std::string_view name, const Flag& flag, int listed) {
    if (!flag || parse_count(name, *flag, 1, max_ranks_in_job) == listed) return;
    throw InputError("{} is {}, but {} makes it {}.", name, *flag, printable(path), listed);
  };
  require_same("--nodes", flags.nodes, shape.nodes);
  require_same("--ranks-per-node", flags.ranks_per_node, shape.ranks_per_node);
  return {shape, sim::layout_of(shape)};
}

}  // namespace

bool is_placed_by_list(const PlacementFlags& flags) {
  const std::string& text = flags.placement;
  std::error_code ignored;
  return std::ranges::count(placement_names(), lowercase(text)) == 0 &&
         (text.find_first_of("./") != std::string::npos || std::filesystem::exists(text, ignored));
}

std::vector<PlacedJob> place_jobs(const SystemFlags& flags, const PlacementFlags& placement,
                                  const Cluster& cluster) {
  const auto seed = static_cast<std::uint64_t>(
      reading("--seed", [&] { return parse_integer(placement.seed, 0, INT64_MAX); }));
  if (is_placed_by_list(placement)) {
    PlacedJob job = place_by_list(flags, placement.placement, cluster);
    job.shape.seed = seed;
    return {job};
  }
  const auto kind = parse_choice<Placement>("--placement", placement.placement, placement_names(),
                                            "a placement or a file");
  const int ranks_per_node =
      flags.ranks_per_node
          ? parse_count("--ranks-per-node", *flags.ranks_per_node, 1, max_ranks_per_node)
          : cluster.default_ranks_per_node();
  std::vector<PlacedJob> jobs;
  for (const int nodes :
       flags.nodes ? parse_counts("--nodes", *flags.nodes, max_ranks_in_job, Steps::doubling)
                   : std::vector{cluster.default_nodes()}) {
    if (nodes > max_ranks_in_job / ranks_per_node) {
      throw InputError("{} nodes of {} ranks are past the limit of {} ranks.", nodes,
                       ranks_per_node, max_ranks_in_job);
    }
    jobs.push_back({{nodes, ranks_per_node, kind == Placement::random, seed},
                    {nodes, ranks_per_node, kind == Placement::cyclic}});
  }
  return jobs;
}

Memory memory_for(const PlacementFlags& flags, const Cluster& cluster, int ranks_on_node) {
  const Memory memory = parse_memory(flags.memory, cluster.gpus() > 0 ? Memory::gpu : Memory::host);
  if (memory == Memory::gpu && ranks_on_node > cluster.max_ranks_on_gpus()) {
    throw InputError(
        "GPU buffers need a GPU for each rank, but a node of {} has {} for {}.\n  Use {}--memory "
        "host.",
        printable(cluster.system().name), counted(static_cast<std::size_t>(cluster.gpus()), "GPU"),
        counted(static_cast<std::size_t>(ranks_on_node), "rank"),
        cluster.gpus() > 0 ? "a lower --ranks-per-node, a higher node.ranks_per_gpu, or " : "");
  }
  return memory;
}

}  // namespace collsim::cli
