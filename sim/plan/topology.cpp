#include "sim/plan/topology.hpp"

#include "models/fabric/graph.hpp"
#include "sim/plan/job_placement.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/point/rank_map.hpp"
#include "sim/point/simgrid_platform.hpp"
#include "sim/point/summary.hpp"

namespace collsim::plan {
namespace {

RouteReport report_route(const Machine& machine, const Layout& layout, Memory memory,
                         std::array<int, 2> ranks) {
  require_range("--route's first rank", ranks[0], 0, layout.ranks() - 1);
  require_range("--route's second rank", ranks[1], 0, layout.ranks() - 1);
  const sim::Point point{{}, &machine, {}, placed_on({}, layout), {}, layout.cyclic};
  const sim::RankMap rank_map(point);
  RouteReport report{ranks, rank_map.endpoint(WorldRank{ranks[0]}, memory),
                     rank_map.endpoint(WorldRank{ranks[1]}, memory)};
  const RouteSpec spec = sim::usual_route(machine, report.from, report.to);
  machine.route(report.from, report.to, report.route, spec);
  std::vector<Hop>& hops = report.hops = report.route.hops;
  const auto is_in_fabric = [&](const Hop& hop) { return machine.is_in_fabric(hop.link); };
  if (const auto start = std::ranges::find_if(hops, is_in_fabric);
      start != hops.end() && spec.stripes == 1 && machine.epochs().front().router->spreads()) {
    Route route;
    machine.epochs().front().router->list_every_link(machine.working_port_of(report.from),
                                                     machine.working_port_of(report.to), route);
    const std::vector<Hop>& all = route.hops;
    hops.insert(hops.erase(start, std::find_if_not(start, hops.end(), is_in_fabric)), all.begin(),
                all.end());
  }
  return report;
}

PlacedJob only_job(const TopologyRequest& request, const Cluster& cluster) {
  std::vector<PlacedJob> jobs = place_jobs(request.job, cluster);
  if (jobs.size() > 1) throw InputError("--nodes is a list, but topo describes one size.");
  return std::move(jobs.front());
}

}  // namespace

TopologyReport describe_topology(const TopologyRequest& request, const Diagnostics& diagnostics) {
  const std::shared_ptr<const Cluster> cluster = open_cluster(request.system, diagnostics);
  const auto [shape, layout] = only_job(request, *cluster);
  TopologyReport report{cluster, std::make_shared<Machine>(*cluster, shape)};
  if (request.route)
    report.route =
        report_route(*report.machine, layout,
                     memory_for(request.job, *cluster, shape.ranks_per_node), *request.route);
  return report;
}

void write_simgrid_platform(const TopologyRequest& request,
                            const std::function<void(std::string_view)>& emit,
                            const Diagnostics& diagnostics) {
  const std::shared_ptr<const Cluster> cluster = open_cluster(request.system, diagnostics);
  const auto [shape, layout] = only_job(request, *cluster);
  const Machine machine(*cluster, shape);
  const sim::SimGridPlatform platform(machine, layout,
                                      memory_for(request.job, *cluster, shape.ranks_per_node));
  for (const std::string& warning : platform.write(emit)) diagnostics.warn(warning);
}

}  // namespace collsim::plan
