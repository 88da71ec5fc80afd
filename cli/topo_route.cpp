#include "cli/topo_route.hpp"

#include "cli/values.hpp"
#include "models/fabric/graph.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::cli {
namespace {

// Told of any damage, a router names each link, rather than letting one stand for its like.
std::vector<Hop> every_link_between(const Machine& machine, Endpoint from, Endpoint to) {
  LinkFaults listed = machine.link_faults();
  listed.try_emplace(0, machine.fabric().graph().cables.front().total());
  Route route;
  machine.fabric()
      .router(listed, machine.shape().seed)
      ->route(machine.port_of(from), machine.port_of(to), route);
  return route.hops;
}

}  // namespace

RouteReport report_route(const Machine& machine, const Layout& layout, Memory memory,
                         std::string_view ranks) {
  const Names ends = split(ranks, ',');
  if (ends.size() != 2)
    throw InputError("--route is {}.\n  Give two ranks, like 0,5.", in_quotes(ranks));
  const sim::Point point{
      .machine = &machine, .variant = {}, .job = placed_on({}, layout), .cyclic = layout.cyclic};
  const sim::RankMap rank_map(point);
  const WorldRank first{parse_count("--route's first rank", ends[0], 0, layout.ranks() - 1)};
  const WorldRank second{parse_count("--route's second rank", ends[1], 0, layout.ranks() - 1)};
  const Endpoint from = rank_map.endpoint(first, memory);
  const Endpoint to = rank_map.endpoint(second, memory);

  RouteReport report;
  report.title = fmt::format("From rank {} on {} to rank {} on {}, in {} memory", number(first),
                             machine.host_name(from.node), number(second),
                             machine.host_name(to.node), memory == Memory::gpu ? "GPU" : "host");
  machine.route(from, to, report.route);
  std::vector<Hop> hops = report.route.hops;
  const auto is_in_fabric = [&](const Hop& hop) { return machine.is_in_fabric(hop.link); };
  if (const auto start = std::ranges::find_if(hops, is_in_fabric);
      start != hops.end() && machine.epochs().front().router->spreads()) {
    const std::vector<Hop> all = every_link_between(machine, from, to);
    hops.insert(hops.erase(start, std::find_if_not(start, hops.end(), is_in_fabric)), all.begin(),
                all.end());
  }
  for (const Hop& hop : hops) {
    report.links.push_back(machine.name_of(hop.link));
    report.rates.push_back(
        format_bandwidth(hop.bandwidth) +
        (hop.share == 1 ? "" : fmt::format(", carrying {:.3g}%", 100 * hop.share)));
  }
  return report;
}

}  // namespace collsim::cli
