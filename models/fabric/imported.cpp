#include "models/fabric/imported.hpp"

#include <algorithm>
#include <boost/range/iterator_range.hpp>
#include <map>
#include <set>

#include "models/fabric/hosts.hpp"
#include "models/fabric/ibnetdiscover.hpp"
#include "models/fabric/minhop.hpp"
#include "models/fabric/params.hpp"
#include "models/system/input_file.hpp"
#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim {
namespace {

constexpr Bytes largest_dump = Bytes{256} << 20;

// The larger value wins a tie.
template <class T>
T commonest(const std::map<T, int>& tally) {
  return std::max_element(tally.rbegin(), tally.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

class Dump final : public ImportedFabric {
 public:
  Dump(const System& system, std::string_view text, std::string file_name, Warnings& warnings)
      : file_name_(std::move(file_name)),
        graph_(read_ibnetdiscover(text, file_name_, warnings)),
        tables_(graph_),
        hosts_(find_hosts(graph_)),
        cable_latency_(system.get(param::link_latency)),
        switch_latency_(system.get(param::switch_latency)) {
    take_census(system.get(param::link_bandwidth));
    std::map<std::size_t, int> adapter_counts;
    for (const Host& host : hosts_) {
      if (!host.ports.empty()) ++adapter_counts[host.ports.size()];
    }
    if (adapter_counts.empty()) throw InputError("{}:1: no host has a cabled adapter.", file_name_);
    const std::size_t usual = commonest(adapter_counts);
    const auto others = std::ranges::stable_partition(
        hosts_, [&](const Host& host) { return host.ports.size() == usual; });
    passed_over_.assign(others.begin(), others.end());
    hosts_.erase(others.begin(), others.end());
  }

  [[nodiscard]] bool has_every_rate() const { return has_every_rate_; }
  [[nodiscard]] int lendable_nodes() const override { return static_cast<int>(hosts_.size()); }
  [[nodiscard]] int rails() const override { return static_cast<int>(hosts_.front().ports.size()); }
  [[nodiscard]] const std::string& host_name(NodeId node) const override { return host(node).name; }
  [[nodiscard]] Census census() const override { return census_; }
  [[nodiscard]] std::size_t links() const override { return 2 * rates_.size(); }
  [[nodiscard]] Bandwidth bandwidth(LinkId link) const override { return rates_[number(link) / 2]; }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}, minhop; {} of its {} {} {}", file_name_, hosts_.size(),
                       counted(static_cast<std::size_t>(census_.nodes), "host"),
                       hosts_.size() == 1 ? "has" : "have",
                       counted(hosts_.front().ports.size(), "cabled adapter"));
  }

  [[nodiscard]] Bandwidth usual_rate(int rail) const override {
    std::map<Bandwidth, int> tally;
    for (const Host& host : hosts_) {
      ++tally[rates_[cable_of(host.ports.at(static_cast<std::size_t>(rail))).link / 2]];
    }
    return commonest(tally);
  }

  // That of the first host.
  [[nodiscard]] LeafGroup leaf_group() const override {
    std::set<std::size_t> leaves;
    for (const std::size_t port : hosts_.front().ports) leaves.insert(cable_of(port).peer);
    LeafGroup group{0, Bandwidth{0}};
    for (const Host& host : hosts_)
      group.nodes += leaves.contains(cable_of(host.ports[0]).peer) ? 1 : 0;
    for (const std::size_t leaf : leaves) {
      for (const Exit& exit : tables_.exits(leaf)) {
        if (is_switch(exit.peer))
          group.uplinks.bytes_per_second += rates_[exit.link / 2].bytes_per_second;
      }
    }
    return group.nodes == 0 || group.uplinks == Bandwidth{0} ? LeafGroup{} : group;
  }

  void route(Port from, Port to, Route& route) const override {
    const std::size_t destination = device_of(to);
    for (std::size_t device = device_of(from); device != destination;) {
      const Exit* exit = tables_.next_hop(device, destination);
      if (exit == nullptr) throw_unreachable(from, to);
      route.add(exit->link, rates_[exit->link / 2]);
      device = exit->peer;
      route.latency += device == destination ? cable_latency_ : cable_latency_ + switch_latency_;
    }
  }

  void require(int nodes, int rails) const override {
    if (nodes > lendable_nodes()) throw_too_few(nodes);
    Route ignored;
    for (int node = 1; node < nodes; ++node) {
      for (int rail = 0; rail < rails; ++rail) {
        ignored.clear();
        route({NodeId{0}, rail}, {NodeId{node}, rail}, ignored);
      }
    }
  }

 private:
  [[nodiscard]] const Host& host(NodeId node) const {
    return hosts_[static_cast<std::size_t>(node)];
  }
  [[nodiscard]] std::size_t device_of(Port port) const {
    return host(port.node).ports[static_cast<std::size_t>(port.rail)];
  }
  [[nodiscard]] const Exit& cable_of(std::size_t port) const { return tables_.exits(port).front(); }
  [[nodiscard]] bool is_switch(std::size_t device) const {
    return graph_[device].kind == Device::Kind::switch_chip;
  }

  void take_census(Bandwidth fallback) {
    census_.nodes = std::ssize(hosts_);
    for (std::size_t device = 0; device < boost::num_vertices(graph_); ++device) {
      if (is_switch(device)) ++census_.switches;
    }
    rates_.resize(boost::num_edges(graph_));
    for (const auto edge : boost::make_iterator_range(boost::edges(graph_))) {
      const Cable& cable = graph_[edge];
      rates_[cable.index] = cable.rate.value_or(fallback);
      has_every_rate_ = has_every_rate_ && cable.rate.has_value();
      if (graph_[boost::source(edge, graph_)].kind != Device::Kind::service_port &&
          graph_[boost::target(edge, graph_)].kind != Device::Kind::service_port) {
        ++census_.cables;
      }
    }
  }

  [[noreturn]] void throw_unreachable(Port from, Port to) const {
    const Device& source = graph_[device_of(from)];
    const Device& target = graph_[device_of(to)];
    throw InputError(
        "{}:{}: node {} is unreachable from node {}.\n  No cables lead to its adapter {} from {} "
        "at line {}.",
        file_name_, target.line, host(to.node).name, host(from.node).name,
        in_quotes(target.description.empty() ? target.id : target.description),
        in_quotes(source.description.empty() ? source.id : source.description), source.line);
  }

  [[noreturn]] void throw_too_few(int nodes) const {
    std::string text = fmt::format("{}: the job needs {} nodes, but the fabric has only {}",
                                   file_name_, nodes, hosts_.size());
    if (passed_over_.empty()) throw InputError("{}.", text);
    const Host& other = passed_over_.front();
    throw InputError(
        "{} with {}.\n  It does not lend the {} with another count, such as {} at line {}, which "
        "{}.",
        text, counted(hosts_.front().ports.size(), "cabled adapter"),
        counted(passed_over_.size(), "host"), other.name, other.line,
        other.ports.empty() ? "has no cable and is unreachable"
                            : fmt::format("has {}", other.ports.size()));
  }

  std::string file_name_;
  FabricGraph graph_;
  MinhopTables tables_;
  std::vector<Host> hosts_;
  std::vector<Host> passed_over_;
  std::vector<Bandwidth> rates_;  // per cable
  Time cable_latency_;
  Time switch_latency_;
  Census census_;
  bool has_every_rate_ = true;
};

}  // namespace

std::unique_ptr<ImportedFabric> import_fabric(const System& system, Warnings& warnings) {
  const FileName path = system.get(param::fabric_import);
  const std::string text = reading(system.cite(param::fabric_import.key) + ":",
                                   [&] { return read_input_file(path, largest_dump); });
  auto fabric = std::make_unique<Dump>(system, text, printable(path), warnings);

  if (fabric->lendable_nodes() == 1) {
    warnings.push_back(
        fmt::format("{} lends only one host, {}, with {}. The first word of an adapter's "
                    "description is taken as its host.",
                    printable(path), in_quotes(fabric->host_name(NodeId{0})),
                    counted(static_cast<std::size_t>(fabric->rails()), "adapter")));
  }
  Names replaced{param::topology.key, param::hosts_per_leaf.key, param::uplinks_per_leaf.key,
                 param::rail_optimized.key};
  if (fabric->has_every_rate()) replaced.push_back(param::link_bandwidth.key);
  for (const std::string_view key : replaced) {
    if (!system.set_since(key, param::fabric_import.key)) continue;
    warnings.push_back(system.cite(key) + " has no effect, as fabric.import takes its place.");
  }
  if (system.get(param::routing) == "dmodk" &&
      system.set_since(param::routing.key, param::fabric_import.key)) {
    warnings.push_back(system.cite(param::routing.key) +
                       " has no effect, as an imported fabric is routed by minhop.");
  }
  return fabric;
}

}  // namespace collsim
