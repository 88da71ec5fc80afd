#include "models/fabric/imported.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/tally.hpp"
#include "models/fabric/device_names.hpp"
#include "models/fabric/formats/fabric_file.hpp"
#include "models/fabric/formats/slurm_records.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/routing/graph_router.hpp"

namespace collsim {
namespace {

constexpr Bytes largest_file = Bytes{128} << 20;

enum class Format : std::uint8_t { ibnetdiscover, slurm, simgrid, yaml };

// Detects the format from the file's name, or from the first line that is specific to a format.
Format format_of(std::string_view path, std::string_view text) {
  if (is_slurm_yaml(text)) return Format::slurm;
  if (path.ends_with(".yaml") || path.ends_with(".yml")) return Format::yaml;
  for (const std::string_view line : lines_of(text.substr(0, std::size_t{1} << 20))) {
    const std::string word = lowercase(line.substr(0, line.find_first_of(" \t=")));
    if (word.starts_with("<?xml") || word.starts_with("<!") || word.starts_with("<platform"))
      return Format::simgrid;
    if (word == "switchname" || word == "blockname" || word == "ringname") return Format::slurm;
    if (word == "hosts:" || word == "switches:" || word == "cables:") return Format::yaml;
  }
  return path.ends_with(".xml") ? Format::simgrid : Format::ibnetdiscover;
}

Routing routing_for(const System& system, Routing::Engine usual) {
  using enum Routing::Engine;
  std::vector offered{minhop, updown, dmodk, dimension_order, ecmp, adaptive};
  std::iter_swap(offered.begin(), std::ranges::find(offered, usual));
  return Routing::of(system, offered, "an imported fabric");
}

std::string_view without_domain(std::string_view name) { return name.substr(0, name.find('.')); }

class Imported final : public ImportedFabric {
 public:
  Imported(const System& system, FabricFile file, std::string file_name)
      : file_name_(std::move(file_name)),
        graph_(std::move(file.graph)),
        routing_(routing_for(system, file.default_routing)),
        switch_latency_(system.get(param::switch_latency)),
        cable_of_(graph_.devices.size()) {
    choose_hosts();
    counts_ = {std::ssize(graph_.hosts), std::ranges::count_if(graph_.devices, &Device::is_switch),
               0};
    const Bandwidth default_rate = system.get(param::link_bandwidth);
    const Time default_latency = system.get(param::link_latency);
    for (Cable& cable : graph_.cables) {
      cable.rate = cable.rate.value_or(default_rate);
      cable.latency = cable.latency.value_or(default_latency);
      for (const std::size_t end : cable.ends) cable_of_[end] = &cable;
      if (std::ranges::none_of(cable.ends, [&](std::size_t end) {
            return graph_.devices[end].kind == Device::Kind::service_port;
          }))
        counts_.cables += cable.count;
    }
    if (routing_.engine == Routing::updown) find_roots(system);
  }

  [[nodiscard]] const Routing& routing() const { return routing_; }
  [[nodiscard]] const std::string& file_name() const override { return file_name_; }
  [[nodiscard]] int nodes() const override { return available_; }
  [[nodiscard]] int rails() const override {
    return static_cast<int>(graph_.hosts.front().ports.size());
  }
  [[nodiscard]] const std::string& host_name(NodeId node) const override { return host(node).name; }
  [[nodiscard]] std::optional<int> block_of(NodeId node) const override { return host(node).block; }
  [[nodiscard]] DeviceCounts device_counts() const override { return counts_; }
  [[nodiscard]] Time switch_latency() const override { return switch_latency_; }
  [[nodiscard]] bool joins_switches(LinkId link) const override {
    const std::size_t cable = number(link) / 2;
    return cable < graph().cables.size() && graph().joins_switches(graph().cables[cable]);
  }
  [[nodiscard]] const FabricGraph& graph() const override { return graph_; }
  [[nodiscard]] std::size_t links() const override {
    return 2 * graph_.cables.size() + graph_.buses.size();
  }
  [[nodiscard]] Bandwidth bandwidth(LinkId link) const override {
    const std::size_t of_cables = 2 * graph_.cables.size();
    return number(link) < of_cables ? graph_.cables[number(link) / 2].total()
                                    : graph_.buses[number(link) - of_cables].rate;
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}, {} routing; {} of its {} {} {}", file_name_, routing_.name(),
                       available_, counted(graph_.hosts.size(), "host"),
                       available_ == 1 ? "has" : "have",
                       counted(graph_.hosts.front().ports.size(), "cabled adapter"));
  }

  // Jobs of all sizes share the forwarding tables of the fault-free fabric.
  [[nodiscard]] std::shared_ptr<const Router> router(const LinkFaults& link_faults,
                                                     std::uint64_t seed) const override {
    if (!link_faults.empty() || routing_.engine == Routing::ecmp)
      return make_graph_router(*this, link_faults, routing_, seed, roots_);
    if (!without_faults_)
      without_faults_ = make_graph_router(*this, link_faults, routing_, seed, roots_);
    return without_faults_;
  }

  [[nodiscard]] Bandwidth default_rate(int rail) const override {
    Tally<Bandwidth> rates;
    for (int node = 0; node < available_; ++node)
      rates.add(cable_of_[graph_.device_of({NodeId{node}, rail})]->total());
    return rates.commonest();
  }

  // The leaf group of the first host.
  [[nodiscard]] LeafGroup leaf_group() const override {
    std::set<std::size_t> leaves;
    for (const std::size_t port : graph_.hosts.front().ports) leaves.insert(leaf_of(port));
    LeafGroup group{0, Bandwidth{0}};
    for (int node = 0; node < available_; ++node)
      group.nodes += leaves.contains(leaf_of(graph_.device_of({NodeId{node}}))) ? 1 : 0;
    for (const Cable& cable : graph_.cables) {
      if (graph_.joins_switches(cable) &&
          leaves.contains(cable.ends[0]) != leaves.contains(cable.ends[1]))
        group.uplinks.bytes_per_second += cable.total().bytes_per_second;
    }
    return group.uplinks == Bandwidth{0} ? LeafGroup{} : group;
  }

  [[nodiscard]] NodeId find_host(std::string_view name) const override {
    if (by_name_.empty()) index_names();
    auto found = by_name_.find(name);
    if (found == by_name_.end()) found = by_name_.find(without_domain(name));
    if (found == by_name_.end()) {
      throw InputError("is not in {}, whose hosts run from {} to {}.", file_name_,
                       host_name(NodeId{0}), host_name(NodeId{available_ - 1}));
    }
    if (found->second < 0)
      throw InputError("could be several hosts of {}. Give its domain too.", file_name_);
    if (found->second < available_) return NodeId{found->second};
    throw InputError("has {} in {}, but a job's nodes must all have the commonest count, {}.",
                     counted(host(NodeId{found->second}).ports.size(), "cabled adapter"),
                     file_name_, rails());
  }

  void require(int nodes) const override {
    if (nodes <= available_) return;
    const std::string text = fmt::format("{}: the job needs {} nodes, but the fabric has only {}",
                                         file_name_, nodes, available_);
    if (available_ == std::ssize(graph_.hosts)) throw InputError("{}.", text);
    const Host& other = host(NodeId{available_});
    throw InputError(
        "{} with {}.\n  It does not lend the {} with another count, such as {} at line {}, which "
        "{}.",
        text, counted(graph_.hosts.front().ports.size(), "cabled adapter"),
        counted(graph_.hosts.size() - static_cast<std::size_t>(available_), "host"), other.name,
        other.line,
        other.ports.empty() ? "has no cable and is unreachable"
                            : fmt::format("has {}", other.ports.size()));
  }

 private:
  [[nodiscard]] const Host& host(NodeId node) const {
    return graph_.hosts[static_cast<std::size_t>(node)];
  }
  [[nodiscard]] std::size_t leaf_of(std::size_t port) const {
    return cable_of_[port]->ends[0] == port ? cable_of_[port]->ends[1] : cable_of_[port]->ends[0];
  }

  void choose_hosts() {
    Tally<std::size_t> adapter_counts;
    for (const Host& host : graph_.hosts) {
      if (!host.ports.empty()) adapter_counts.add(host.ports.size());
    }
    if (adapter_counts.empty()) throw InputError("{}:1: no host has a cabled adapter.", file_name_);
    const std::size_t usual = adapter_counts.commonest();
    std::ranges::sort(graph_.hosts, natural_less, &Host::name);
    const auto others = std::ranges::stable_partition(
        graph_.hosts, [&](const Host& host) { return host.ports.size() == usual; });
    available_ = static_cast<int>(others.begin() - graph_.hosts.begin());
  }

  void find_roots(const System& system) {
    for (const std::string& name : system.get(param::roots)) {
      const std::string key = system.cite(param::roots.key);
      const std::vector<std::size_t> devices =
          reading(key, [&] { return devices_named(graph_, name); });
      if (devices.empty() || !graph_.devices[devices.front()].is_switch())
        throw InputError("{} names {}, which is not a switch.", key, in_quotes(name));
      roots_.push_back(devices.front());
    }
  }

  // A short name that several hosts share maps to -1.
  void index_names() const {
    for (int node = 0; node < std::ssize(graph_.hosts); ++node) {
      const auto [entry, is_new] =
          by_name_.try_emplace(without_domain(host_name(NodeId{node})), node);
      if (!is_new) entry->second = -1;
    }
    for (int node = 0; node < std::ssize(graph_.hosts); ++node)
      by_name_[host_name(NodeId{node})] = node;
  }

  std::string file_name_;
  FabricGraph graph_;
  Routing routing_;
  Time switch_latency_;
  std::vector<const Cable*> cable_of_;  // by device; meaningful for adapter ports
  std::vector<std::size_t> roots_;
  int available_ = 0;
  DeviceCounts counts_;
  mutable std::shared_ptr<const Router> without_faults_;
  mutable std::unordered_map<std::string_view, int> by_name_;
};

void warn_replaced_keys(const System& system, const FabricGraph& graph, Format format,
                        Warnings& warnings) {
  Names replaced;
  for (const AnyParam& each : param::of_shape) replaced.push_back(key_of(each));
  if (format == Format::slurm) {
    std::erase(replaced, param::uplinks_per_leaf.key);
    std::erase(replaced, param::uplinks_per_spine.key);
  }
  if (std::ranges::all_of(graph.cables, [](const Cable& cable) { return cable.rate.has_value(); }))
    replaced.push_back(param::link_bandwidth.key);
  if (std::ranges::all_of(graph.cables,
                          [](const Cable& cable) { return cable.latency.has_value(); }))
    replaced.push_back(param::link_latency.key);
  system.warn_unused(replaced, param::fabric_import.key, "fabric.import takes its place", warnings);
}

std::unique_ptr<ImportedFabric> read_fabric(const System& system,
                                            const std::function<int()>& count_adapters,
                                            Warnings& warnings) {
  const FileName path = system.get(param::fabric_import);
  const std::string name = printable(path);
  const std::string text = reading(system.cite(param::fabric_import.key) + ":",
                                   [&] { return read_text_file(path, largest_file); });
  const Format format = format_of(lowercase(path), text);
  FabricFile file;
  switch (format) {
    case Format::slurm:
      file = read_slurm_topology(text, name, system, count_adapters(), warnings);
      break;
    case Format::simgrid:
      file = read_simgrid_platform(text, name);
      break;
    case Format::yaml:
      file = read_yaml_graph(text, name);
      break;
    case Format::ibnetdiscover:
      file.graph = read_ibnetdiscover(text, name, warnings);
  }
  warn_replaced_keys(system, file.graph, format, warnings);
  auto fabric = std::make_unique<Imported>(system, std::move(file), name);
  fabric->routing().warn_unused_keys(system, warnings);
  if (format == Format::ibnetdiscover && fabric->nodes() == 1) {
    warnings.push_back(
        fmt::format("{} lends only one host, {}, with {}. The first word of an adapter's "
                    "description is taken as its host.",
                    name, in_quotes(fabric->host_name(NodeId{0})),
                    counted(static_cast<std::size_t>(fabric->rails()), "adapter")));
  }
  return fabric;
}

}  // namespace

std::unique_ptr<ImportedFabric> import_fabric(const System& system,
                                              const std::function<int()>& count_adapters,
                                              Warnings& warnings) {
  return within_memory(system.get(param::fabric_import),
                       [&] { return read_fabric(system, count_adapters, warnings); });
}

}  // namespace collsim
