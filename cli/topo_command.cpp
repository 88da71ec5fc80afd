#include "algorithms/core/layout.hpp"
#include "cli/records.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/machine/machine.hpp"

namespace collsim::cli {
namespace {

void print_fact(std::string_view name, const auto& value) {
  emit(fmt::format("{:<15}{}\n", name, value));
}

std::string_view gpu_interconnect(const Node& node) {
  if (!node.gpu_to_switch.empty()) return "NVSwitch";
  return node.gpu_to_gpu.empty() ? "PCIe" : "direct links";
}

void print_gpu_peers(const Cluster& cluster) {
  Bandwidth slowest;
  Bandwidth fastest{0};
  const Interior& interior = cluster.interior();
  for (std::size_t from = 0; from < cluster.node().gpus.size(); ++from) {
    for (std::size_t to = 0; to < from; ++to) {
      const Bandwidth rate = interior.path(interior.gpu(from), interior.gpu(to)).narrowest;
      slowest = std::min(slowest, rate);
      fastest = std::max(fastest, rate);
    }
  }
  const std::string upper = slowest == fastest ? "" : " to " + format_bandwidth(fastest);
  print_fact("GPU to GPU", fmt::format("{}, {}{} usable", gpu_interconnect(cluster.node()),
                                       format_bandwidth(slowest), upper));
}

void print_seats(const Machine& machine) {
  const Cluster& cluster = machine.cluster();
  const Node& node = cluster.node();
  const bool has_gpus = machine.seats().size() <= node.gpus.size();
  emit(fmt::format(
      "\nOn each node:\n{:>6}{:>8}  {}\n", "rank", "socket",
      has_gpus ? fmt::format("{:<14}{:<14}GPU to adapter", "adapter", "GPU") : "adapter"));
  for (std::size_t slot = 0; slot < machine.seats().size(); ++slot) {
    const Machine::Seat& seat = machine.seats()[slot];
    const PcieDevice& adapter = node.adapters[static_cast<std::size_t>(seat.rail)];
    std::string devices = adapter.name;
    if (has_gpus) {
      devices = fmt::format("{:<14}{:<14}{}", adapter.name, node.gpus[slot].name,
                            has_gpudirect(cluster.system(), node.gpus[slot], adapter)
                                ? "GPUDirect RDMA"
                                : "staged in host memory");
    }
    emit(fmt::format("{:>6}{:>8}  {}\n", slot, seat.socket, devices));
  }
}

void print_table(const Machine& machine) {
  const Cluster& cluster = machine.cluster();
  const Fabric::Census census = machine.fabric().census();
  print_fact("system", printable(cluster.system().name));
  print_fact("fabric", machine.fabric().describe());
  print_fact("nodes", census.nodes);
  if (const auto& imported = cluster.imported()) {
    const int nodes = machine.shape().nodes;
    print_fact("lent to a job",
               fmt::format("{}, from {} to {}", nodes, imported->host_name(NodeId{0}),
                           imported->host_name(NodeId{nodes - 1})));
  }
  print_fact("switches", census.switches);
  print_fact("cables", census.cables);
  print_fact("each node", fmt::format("{}, {}, {}", counted(cluster.node().sockets, "socket"),
                                      counted(cluster.node().gpus.size(), "GPU"),
                                      counted(cluster.node().adapters.size(), "adapter")));
  if (cluster.gpus() > 1) print_gpu_peers(cluster);
  print_seats(machine);
}

}  // namespace

int run_topo(const TopoFlags& flags) {
  const Format format = parse_format(flags.format);
  const Cluster cluster = open_cluster(flags);
  const int nodes = flags.nodes ? parse_count("--nodes", *flags.nodes, 1, most_ranks_in_job)
                                : cluster.default_nodes();
  const Machine machine(cluster, {nodes, ranks_per_node(flags, cluster)});
  if (format == Format::table) print_table(machine);

  const Fabric::Census census = machine.fabric().census();
  RecordWriter writer(format);
  writer.add({{"nodes", census.nodes},
              {"switches", census.switches},
              {"cables", census.cables},
              {"gpus_per_node", cluster.gpus()},
              {"nics_per_node", cluster.rails()}});
  writer.finish();
  return 0;
}

}  // namespace collsim::cli
