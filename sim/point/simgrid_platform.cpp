#include "sim/point/simgrid_platform.hpp"

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <set>

#include "models/base/errors.hpp"
#include "models/fabric/graph.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/compute_params.hpp"
#include "models/machine/disturbance_params.hpp"
#include "models/system/technology.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {
namespace {

// SimGrid's defaults model TCP. These settings leave only latencies and bandwidths.
constexpr std::string_view platform_start = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Written by collsim topo. Each route ends with a link named "path", which no flows share. It has
     the latency of adapters, buses and spread hops, and any limit on the rate of one flow. The file
     has no protocols, packet headers, overheads of cores, or offloads. -->
<platform version="4.1">
<config>
<prop id="network/model" value="CM02"/>
<prop id="network/crosstraffic" value="0"/>
<prop id="network/TCP-gamma" value="1e18"/>
<prop id="network/weight-S" value="0"/>
<prop id="smpi/bw-factor" value="0:1"/>
<prop id="smpi/lat-factor" value="0:1"/>
</config>
<zone id="collsim" routing="Full">
)";

std::string as_xml(const std::string& text) {
  return boost::property_tree::xml_parser::encode_char_entities(printable(text));
}

// A link of SimGrid's carries all of a flow, once for each time that the route lists it.
int repeats_of(const Hop& hop) { return std::max(1, static_cast<int>(std::lround(hop.share))); }

class PlatformWriter {
 public:
  using Host = SimGridPlatform::Host;

  PlatformWriter(const Machine& machine, const std::vector<Host>& hosts,
                 const std::function<void(std::string_view)>& emit)
      : machine_(machine), hosts_(hosts), emit_(emit) {}

  // False if a link carries different shares of different flows.
  bool write() {
    for_each_route([this](const Host& /*from*/, const Host& /*to*/) { add_shares(); });
    emit_(platform_start);
    const double flops = machine_.cluster().system().get(param::host_flops).per_second;
    for (const Host& host : hosts_) {
      text_ += fmt::format("<host id=\"{}\" speed=\"{}f\" core=\"{}\"/>\n", as_xml(host.name),
                           flops, host.ranks);
    }
    write_links();
    // All links must come before the first route.
    for_each_route([this](const Host& /*from*/, const Host& /*to*/) { path_link(); });
    for_each_route(std::bind_front(&PlatformWriter::write_route, this));
    emit_(text_ + "</zone>\n</platform>\n");
    return std::ranges::all_of(links_, [](const auto& each) { return each.second.is_uniform; });
  }

 private:
  struct Link {
    double shares = 0;
    double routes = 0;
    bool is_uniform = true;
    bool is_spread = false;
    Time latency{};
    std::string reference{};
  };

  void for_each_route(const auto& visit) {
    for (const Host& source : hosts_) {
      for (const Host& target : hosts_) {
        const auto [from, to] = SimGridPlatform::ends_of(source, target);
        machine_.route(from, to, route_);
        const PeerLocality locality = machine_.locality(from, to);
        latency_ = machine_.costs()
                       .message_costs({.locality = locality, .on_gpu = from.on_gpu}, route_)
                       .latency;
        // The last hop within a node is the receiver's core, and a host may have many.
        if (const Bandwidth core = machine_.costs().copying(false);
            locality == PeerLocality::same_node && !from.on_gpu && !core.unlimited()) {
          route_.hops.pop_back();
          route_.limit = std::min(route_.limit, core);
        }
        visit(source, target);
      }
    }
  }

  void add_shares() {
    for (const Hop& hop : route_.hops) {
      Link& link = links_[hop.link];
      const double share = static_cast<double>(hop.share) / repeats_of(hop);
      link.is_uniform &= std::abs(link.shares - share * link.routes) <= 1e-3 * link.shares;
      link.is_spread |= hop.share != 1;
      link.shares += share;
      ++link.routes;
    }
  }

  // A cable's latency, with that of the switch that it leads to.
  [[nodiscard]] Time latency_of(LinkId id) const {
    const FabricGraph& graph = machine_.fabric().graph();
    if (!machine_.is_in_fabric(id) || number(id) / 2 >= graph.cables.size()) return {};
    const Cable& cable = graph.cables[number(id) / 2];
    const bool enters_switch = graph.devices[cable.ends.at(1 - number(id) % 2)].is_switch();
    return cable.latency.value_or(Time{}) +
           (enters_switch ? machine_.fabric().switch_latency() : Time{});
  }

  std::string write_link(const std::string& name, double bytes_per_second, Time latency,
                         std::string_view sharing) {
    text_ += fmt::format(
        "<link id=\"{}\" bandwidth=\"{:.9g}Bps\" latency=\"{}ps\" sharing_policy=\"{}\"/>\n", name,
        bytes_per_second, latency.count(), sharing);
    return fmt::format("<link_ctn id=\"{}\"/>", name);
  }

  // A link that carries a tenth of each of its flows is written as ten times as fast.
  void write_links() {
    std::set<std::string> names;
    for (auto& [id, link] : links_) {
      std::string name = as_xml(machine_.name_of(id));
      if (!names.insert(name).second) name += fmt::format(" ({})", number(id));
      if (!link.is_spread) link.latency = latency_of(id);
      link.reference =
          write_link(name, machine_.bandwidth(id).bytes_per_second * link.routes / link.shares,
                     link.latency, "SHARED");
    }
  }

  // SMPI's factors multiply a route's latency, so that must not be zero.
  const std::string& path_link() {
    constexpr double no_limit = 1e18;
    Time on_links{};
    for (const Hop& hop : route_.hops) on_links += links_.at(hop.link).latency;
    const Time rest = std::max(latency_, from_seconds(1e-9)) - on_links;
    const double limit = std::min(route_.limit.bytes_per_second, no_limit);
    std::string& reference = paths_[{rest, limit}];
    if (reference.empty())
      reference = write_link(fmt::format("path {}", paths_.size()), limit, rest, "FATPIPE");
    return reference;
  }

  void write_route(const Host& from, const Host& to) {
    text_ += fmt::format(R"(<route src="{}" dst="{}" symmetrical="NO">)", as_xml(from.name),
                         as_xml(to.name));
    for (const Hop& hop : route_.hops) {
      for (int repeat = 0; repeat < repeats_of(hop); ++repeat)
        text_ += links_.at(hop.link).reference;
    }
    text_ += path_link() + "</route>\n";
    constexpr std::size_t piece = 1 << 20;
    if (text_.size() > piece) emit_(std::exchange(text_, {}));
  }

  const Machine& machine_;
  const std::vector<Host>& hosts_;
  const std::function<void(std::string_view)>& emit_;
  std::map<LinkId, Link> links_;
  std::map<std::pair<Time, double>, std::string> paths_;
  Route route_;
  Time latency_{};  // of an empty message on `route_`
  std::string text_;
};

}  // namespace

SimGridPlatform::SimGridPlatform(const Machine& machine, const Layout& layout, Memory memory)
    : machine_(machine) {
  const Point point{{}, &machine, {}, placed_on({}, layout), {}, layout.cyclic};
  const RankMap rank_map(point);
  std::map<std::tuple<NodeId, NodeTopology::Place, int>, std::size_t> numbers;
  std::map<NodeId, int> hosts_on_node;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    const Endpoint end = rank_map.endpoint(WorldRank{rank}, memory);
    const auto [entry, is_new] = numbers.try_emplace(
        {end.node, machine.place_of(end), machine.port_of(end).rail}, hosts_.size());
    if (is_new) hosts_.push_back({std::to_string(hosts_on_node[end.node]++), end});
    if (hosts_.size() > max_hosts) {
      throw InputError(
          "the job is past the limit of {} SimGrid hosts, as a platform lists a route for every "
          "pair.\n  A node is one host for each socket, adapter or GPU in use. Lower --nodes.",
          max_hosts);
    }
    ++hosts_[entry->second].ranks;
    hosts_[entry->second].last_slot = end.slot;
    hosts_of_ranks_.push_back(entry->second);
  }
  for (Host& host : hosts_) {
    const NodeId node = host.endpoint.node;
    host.name = machine.host_name(node) + (hosts_on_node[node] > 1 ? "." + host.name : "");
  }
}

std::pair<Endpoint, Endpoint> SimGridPlatform::ends_of(const Host& from, const Host& to) {
  Endpoint target = to.endpoint;
  if (&from == &to) target.slot = to.last_slot;
  return {from.endpoint, target};
}

Warnings SimGridPlatform::write(const std::function<void(std::string_view)>& emit) const {
  const System& system = machine_.cluster().system();
  Warnings warnings;
  if (!PlatformWriter(machine_, hosts_, emit).write()) {
    warnings.emplace_back(
        "a SimGrid route cannot split a flow. Links that carry different shares of different flows "
        "have the capacity that suits their mean share, so contention on them is approximate.");
  }
  const auto lacks = [&](bool is_in_use, std::string_view what) {
    if (is_in_use) warnings.push_back(fmt::format("the SimGrid platform leaves out {}.", what));
  };
  lacks(!machine_.later_faults().empty(), "the cables that fail or slow down after time 0");
  lacks(system.get(param::background_load).value > 0, "the background traffic");
  lacks(machine_.is_lossless(), "back-pressure: its links are shared max-min");
  lacks(machine_.epochs().front().router->has_detours() &&
            technology_named(system.get(param::technology)).takes_detours,
        "any detours: its routes are the minimal ones");
  lacks(machine_.stripes() > 1, "striping: each rank uses only its nearest adapter");
  lacks(system.get(param::noise_duration) > Time{} || system.get(param::jitter) > Time{},
        "the noise");
  lacks(!system.get(param::slow_ranks).empty() || !system.get(param::late_ranks).empty(),
        "the slow and late ranks");
  return warnings;
}

}  // namespace collsim::sim
