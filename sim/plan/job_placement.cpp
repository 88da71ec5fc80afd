#include "sim/plan/job_placement.hpp"

#include "sim/plan/request_text.hpp"
#include "sim/point/summary.hpp"

namespace collsim::plan {
namespace {

PlacedJob place_by_list(const JobRequest& request, const Cluster& cluster) {
  const std::string& path = request.placement.path;
  JobShape shape = reading("--placement:", [&] { return read_host_list(path, cluster); });
  shape.seed = request.seed;
  const auto require_same = [&](std::string_view flag, int given, int listed) {
    if (given != listed)
      throw InputError("{} is {}, but {} makes it {}.", flag, given, printable(path), listed);
  };
  for (const int nodes : request.nodes) require_same("--nodes", nodes, shape.nodes);
  if (request.ranks_per_node)
    require_same("--ranks-per-node", *request.ranks_per_node, shape.ranks_per_node);
  return {shape, sim::layout_of(shape)};
}

}  // namespace

std::vector<PlacedJob> place_jobs(const JobRequest& request, const Cluster& cluster) {
  const Placement::Kind kind = request.placement.kind;
  if (kind == Placement::host_list) return {place_by_list(request, cluster)};
  const int ranks_per_node = request.ranks_per_node.value_or(cluster.default_ranks_per_node());
  require_range("--ranks-per-node", ranks_per_node, 1, max_ranks_per_node);
  std::vector<PlacedJob> jobs;
  for (const int nodes :
       request.nodes.empty() ? std::vector{cluster.default_nodes()} : request.nodes) {
    require_range("--nodes", nodes, 1, max_ranks_in_job);
    if (nodes > max_ranks_in_job / ranks_per_node)
      throw InputError("{} nodes of {} ranks are past the limit of {} ranks.", nodes,
                       ranks_per_node, max_ranks_in_job);
    jobs.push_back({{nodes, ranks_per_node, kind == Placement::random, request.seed},
                    {nodes, ranks_per_node, kind == Placement::cyclic}});
  }
  return jobs;
}

Memory memory_for(const JobRequest& request, const Cluster& cluster, int ranks_on_node) {
  const Memory memory = request.memory.value_or(cluster.gpus() > 0 ? Memory::gpu : Memory::host);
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

}  // namespace collsim::plan
