#include "models/fabric/graph.hpp"
#include "models/fabric/metrics.hpp"
#include "reports/commands.hpp"
#include "reports/shares.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::reports {
namespace {

void print_fact(Output& output, std::string_view name, const auto& value) {
  output.write(fmt::format("{:<18}{}\n", name, value));
}

std::string_view gpu_interconnect(const Node& node) {
  if (!node.gpu_to_switch.empty()) return "NVSwitch";
  return node.gpu_to_gpu.empty() ? "PCIe" : "direct links";
}

void print_gpu_peers(Output& output, const Cluster& cluster) {
  Bandwidth slowest;
  Bandwidth fastest{0};
  const NodeTopology& node_topology = cluster.node_topology();
  for (std::size_t from = 0; from < cluster.node().gpus.size(); ++from) {
    for (std::size_t to = 0; to < from; ++to) {
      const Bandwidth rate =
          node_topology.path(node_topology.gpu(from), node_topology.gpu(to)).narrowest();
      slowest = std::min(slowest, rate);
      fastest = std::max(fastest, rate);
    }
  }
  const std::string upper = slowest == fastest ? "" : " to " + format_bandwidth(fastest);
  print_fact(output, "GPU to GPU",
             fmt::format("{}, {}{} usable", gpu_interconnect(cluster.node()),
                         format_bandwidth(slowest), upper));
}

std::string gpu_to_adapter(const Machine& machine, const RankBinding& binding) {
  const Node& node = machine.cluster().node();
  const NodeTopology& node_topology = machine.cluster().node_topology();
  const auto rail = static_cast<std::size_t>(binding.rail);
  const Distance distance = distance_between(node.gpus[binding.gpu], node.adapters[rail]);
  return fmt::format(
      "{}, {}", distance_names().at(static_cast<std::size_t>(distance)),
      node_topology.path(node_topology.gpu(binding.gpu), node_topology.adapter(rail)).is_staged()
          ? "staged in host memory"
          : "GPUDirect RDMA");
}

void print_bindings(Output& output, const Machine& machine) {
  const Node& node = machine.cluster().node();
  const bool has_gpus = machine.shape().ranks_per_node <= machine.cluster().max_ranks_on_gpus();
  output.write(fmt::format(
      "\nOn each node:\n{:>6}{:>8}  {}\n", "rank", "socket",
      has_gpus ? fmt::format("{:<14}{:<14}GPU to adapter", "adapter", "GPU") : "adapter"));
  for (std::size_t slot = 0; slot < machine.bindings().size(); ++slot) {
    const RankBinding& binding = machine.bindings()[slot];
    std::string devices = node.adapters[static_cast<std::size_t>(binding.rail)].name;
    if (has_gpus)
      devices = fmt::format("{:<13} {:<13} {}", devices, node.gpus[binding.gpu].name,
                            gpu_to_adapter(machine, binding));
    output.write(fmt::format("{:>6}{:>8}  {}\n", slot, binding.socket, devices));
  }
}

int max_ports_in_use(const FabricGraph& graph) {
  std::vector<int> cables(graph.devices.size() + 1);
  for (const Cable& cable : graph.cables) {
    for (const std::size_t end : cable.ends) {
      if (graph.devices[end].is_switch()) cables[end] += cable.count;
    }
  }
  return std::ranges::max(cables);
}

void print_fabric(Output& output, const Machine& machine, const FabricMetrics& found) {
  const Fabric::DeviceCounts counts = machine.fabric().device_counts();
  print_fact(output, "fabric", machine.fabric().describe());
  print_fact(output, "nodes", counts.nodes);
  if (machine.cluster().imported()) {
    const auto [first, last] = std::ranges::minmax(machine.nodes());
    print_fact(output, "lent to a job",
               fmt::format("{}, from {} to {}", machine.shape().nodes, machine.host_name(first),
                           machine.host_name(last)));
  }
  print_fact(output, "switches", counts.switches);
  print_fact(output, "largest switch",
             fmt::format("{} ports in use", max_ports_in_use(machine.fabric().graph())));
  print_fact(output, "cables", counts.cables);
  if (const LinkFaults& link_faults = machine.link_faults(); !link_faults.empty()) {
    const auto failed =
        std::ranges::count(link_faults, Bandwidth{0}, &LinkFaults::value_type::second);
    print_fact(
        output, "faults",
        fmt::format("{} failed and {} slowed", counted(static_cast<std::size_t>(failed), "cable"),
                    std::ssize(link_faults) - failed));
  }
  if (found.components > 1)
    print_fact(output, "partitioned",
               fmt::format("into {} parts that no cable joins", found.components));
  if (found.diameter)
    print_fact(output, "diameter", fmt::format("{} cables from node to node", *found.diameter));
  if (found.bisection)
    print_fact(output, "bisection", format_bandwidth(*found.bisection) + " each way");
  if (found.oversubscription)
    print_fact(output, "oversubscription", fmt::format("{:.3g}:1", *found.oversubscription));
}

void print_node(Output& output, const Machine& machine) {
  const Cluster& cluster = machine.cluster();
  print_fact(output, "each node",
             fmt::format("{}, {}, {}", counted(cluster.node().sockets, "socket"),
                         counted(cluster.node().gpus.size(), "GPU"),
                         counted(cluster.node().adapters.size(), "adapter")));
  if (cluster.gpus() > 1) print_gpu_peers(output, cluster);
  const auto domain = std::ranges::count_if(machine.nodes(), [&](NodeId node) {
    return machine.share_nvswitch(machine.nodes().front(), node);
  });
  if (domain > 1)
    print_fact(output, "NVLink domain", fmt::format("{} of the job's nodes in the first", domain));
  print_bindings(output, machine);
}

void print_degraded(Output& output, const FabricGraph& graph,
                    const std::vector<DegradedCable>& degraded) {
  if (!degraded.empty())
    output.write("\nDegraded cables, slower than the others on their switches:\n");
  for (const auto& [index, expected] : degraded) {
    const Cable& cable = graph.cables[index];
    output.write(fmt::format("  {}: {}, not {}\n", graph.describe(cable),
                             format_bandwidth(cable.rate.value_or(Bandwidth{})),
                             format_bandwidth(expected)));
  }
}

std::vector<std::string> links_of(const Machine& machine, const plan::RouteReport& report) {
  std::vector<std::string> links;
  links.reserve(report.hops.size());
  for (const Hop& hop : report.hops) links.push_back(machine.name_of(hop.link));
  return links;
}

void print_route(Output& output, const Machine& machine, const plan::RouteReport& report) {
  output.write(fmt::format("\nFrom rank {} on {} to rank {} on {}, in {} memory:\n",
                           report.ranks[0], machine.host_name(report.from.node), report.ranks[1],
                           machine.host_name(report.to.node), report.from.on_gpu ? "GPU" : "host"));
  const std::vector<std::string> links = links_of(machine, report);
  std::size_t width = 0;
  for (const std::string& link : links) width = std::max(width, link.size());
  for (std::size_t at = 0; const Hop& hop : report.hops) {
    output.write(
        fmt::format("  {:<{}}  {}{}\n", links[at++], width, format_bandwidth(hop.bandwidth),
                    hop.share == 1 ? "" : fmt::format(", carrying {:.3g}%", 100 * hop.share)));
  }
  output.write(fmt::format("  {} us over the links, and at most {}{}\n",
                           format_microseconds(to_seconds(report.route.latency)),
                           format_bandwidth(report.route.narrowest()),
                           report.route.is_staged() ? ", staged in host memory" : ""));
}

Value gigabytes_per_second(std::optional<Bandwidth> rate) {
  return rate && !rate->unlimited() ? Value(rate->bytes_per_second / 1e9) : Value();
}

}  // namespace

std::array<int, 2> parse_route(std::string_view text) {
  const Names ends = split(text, ',');
  if (ends.size() != 2)
    throw InputError("--route is {}.\n  Give two ranks, like 0,5.", in_quotes(text));
  return {plan::parse_count("--route's first rank", ends[0], 0, max_ranks_in_job),
          plan::parse_count("--route's second rank", ends[1], 0, max_ranks_in_job)};
}

void run_topo(const plan::TopologyRequest& request, TopologyView view, Output& output) {
  if (view != TopologyView::facts && request.route)
    throw InputError("--route does not go with --format {}.",
                     view == TopologyView::dot ? "dot" : "simgrid");
  if (view == TopologyView::simgrid) {
    plan::write_simgrid_platform(request, std::bind_front(&Output::write, &output),
                                 output.diagnostics());
    return;
  }
  const plan::TopologyReport report = plan::describe_topology(request, output.diagnostics());
  const Cluster& cluster = *report.cluster;
  const Machine& machine = *report.machine;
  const std::optional<plan::RouteReport>& route = report.route;
  const Fabric& fabric = machine.fabric();
  if (view == TopologyView::dot) {
    output.write(to_dot(fabric.graph(), machine.link_faults()));
    return;
  }
  const FabricMetrics found = fabric_metrics(fabric, machine.link_faults());
  const std::vector<DegradedCable> degraded =
      cluster.imported() ? degraded_cables(fabric.graph()) : std::vector<DegradedCable>{};
  if (output.wants_text()) {
    print_fact(output, "system", printable(cluster.system().name));
    print_fabric(output, machine, found);
    print_node(output, machine);
    print_degraded(output, fabric.graph(), degraded);
    if (route) print_route(output, machine, *route);
  }
  const Fabric::DeviceCounts counts = fabric.device_counts();
  const std::vector<std::string> links =
      route ? links_of(machine, *route) : std::vector<std::string>();
  output.add_row(
      {{"nodes", counts.nodes},
       {"switches", counts.switches},
       {"cables", counts.cables},
       {"gpus_per_node", cluster.gpus()},
       {"nics_per_node", cluster.rails()},
       {"diameter", found.diameter ? Value(*found.diameter) : Value()},
       {"bisection_GBps", gigabytes_per_second(found.bisection)},
       {"oversubscription", found.oversubscription ? Value(*found.oversubscription) : Value()},
       {"degraded_cables", std::ssize(degraded)},
       {"most_ports", max_ports_in_use(fabric.graph())},
       {"route", route ? Value(join({links.begin(), links.end()}, "; ")) : Value()},
       {"route_us", route ? Value(to_seconds(route->route.latency) * 1e6) : Value()},
       {"route_GBps", route ? gigabytes_per_second(route->route.narrowest()) : Value()}});
  output.finish_rows();
}

}  // namespace collsim::reports
