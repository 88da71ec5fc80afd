#include "models/fabric/formats/simgrid_cluster.hpp"

#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/names.hpp"
#include "models/fabric/formats/fabric_file.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

using Policy = SimgridAttributes::Policy;
using Counts = std::vector<std::size_t>;

std::string with_unit(std::string_view text, std::string_view unit) {
  const bool is_bare = !text.empty() && text.find_last_of("0123456789.") == text.size() - 1;
  return fmt::format("{}{}", text, is_bare ? unit : "");
}

double product_of(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 1.0, [](double product, std::size_t count) {
    return product * static_cast<double>(count);
  });
}

class Builder {
 public:
  Builder(const SimgridAttributes& cluster, std::size_t switches, FabricGraph& graph)
      : cluster_(cluster),
        graph_(graph),
        id_(printable(cluster.document.required(cluster.element, "id"))),
        rate_(cluster.bandwidth("bw")),
        latency_(cluster.latency("lat")),
        policy_(cluster.policy("sharing_policy", Policy::splitduplex)),
        earlier_switches_(switches),
        first_host_(graph.hosts.size()) {}

  SimgridCluster build() {
    require_known_attributes();
    add_hosts();
    using enum SimgridCluster::Topology;
    result_.topology = static_cast<SimgridCluster::Topology>(reading(cite("topology"), [&] {
      return parse_name(cluster_.element.attribute("topology").as_string("flat"),
                        {"flat", "torus", "fat_tree", "dragonfly"}, "one of SimGrid's");
    }));
    if (result_.topology == flat) build_flat();
    if (result_.topology == torus) build_torus(parameters(1).front());
    if (result_.topology == fat_tree) build_fat_tree(parameters(4));
    if (result_.topology == dragonfly) build_dragonfly(parameters(4));
    return result_;
  }

 private:
  [[nodiscard]] std::string cite(const char* attribute) const {
    return cluster_.document.cite(cluster_.element, attribute);
  }
  [[nodiscard]] std::size_t hosts() const { return graph_.hosts.size() - first_host_; }
  void require_room_for(double switches, double cables) const {
    require_room(static_cast<double>(earlier_switches_ + result_.switches) + switches,
                 static_cast<double>(graph_.cables.size()) + cables,
                 cluster_.document.cite(cluster_.element));
  }

  void require_known_attributes() const {
    static const Names known = words_of(
        "id prefix suffix radical speed power core bw lat sharing_policy topology topo_parameters "
        "bb_bw bb_lat bb_sharing_policy router_id limiter_link loopback_bw loopback_lat "
        "availability_file state_file");
    for (const pugi::xml_attribute attribute : cluster_.element.attributes()) {
      reading(cluster_.document.cite(cluster_.element) + ": an attribute",
              [&] { return parse_keyword(attribute.name(), known, "one of a cluster's"); });
    }
    if (cluster_.has("topo_parameters") && !cluster_.has("topology"))
      throw InputError("{} is given, but topology is not.", cite("topo_parameters"));
    if (cluster_.policy("bb_sharing_policy", Policy::shared) == Policy::splitduplex)
      throw InputError("{} must be SHARED or FATPIPE.", cite("bb_sharing_policy"));
  }

  void add_hosts() {
    const pugi::xml_node element = cluster_.element;
    for (const std::string_view range :
         split(cluster_.document.required(element, "radical"), ',')) {
      const auto [first, last] = reading(cite("radical"), [&] { return parse_range(range); });
      require_room_for(0, static_cast<double>(hosts()) + last - first + 1);
      for (int number = first; number <= last; ++number) {
        const std::string name =
            fmt::format("{:.255}{}{:.255}", element.attribute("prefix").value(), number,
                        element.attribute("suffix").value());
        graph_.hosts.push_back({printable(name), cluster_.document.line_of(element)});
      }
    }
  }

  [[nodiscard]] std::vector<Counts> parameters(std::size_t lists) const {
    std::vector<Counts> all;
    for (const std::string_view list :
         split(cluster_.document.required(cluster_.element, "topo_parameters"), ';')) {
      all.emplace_back();
      for (const std::string_view count : split(list, ',')) {
        all.back().push_back(
            static_cast<std::size_t>(reading(cite("topo_parameters") + " has a count that",
                                             [&] { return parse_integer(count, 1, 1 << 20); })));
      }
    }
    require_form(all.size() == lists);
    return all;
  }

  void require_form(bool holds) const {
    static constexpr std::array forms{"", "side,side,...",
                                      "levels;children,...;parents,...;cables,...",
                                      "groups,links;chassis,links;routers,links;hosts"};
    if (holds) return;
    throw InputError("{} is not of the form \"{}\".", cite("topo_parameters"),
                     forms.at(static_cast<std::size_t>(result_.topology)));
  }

  void require_hosts(double count) const {
    if (count == static_cast<double>(hosts())) return;
    throw InputError("{} makes room for {} hosts, but radical lists {}.", cite("topo_parameters"),
                     count, hosts());
  }

  // Returns the device index of the first new switch.
  std::size_t add_switches(std::size_t count, std::string_view kind) {
    require_room_for(static_cast<double>(count), 0);
    result_.switches += count;
    for (std::size_t index = 0; index < count; ++index) {
      graph_.add({.id = fmt::format("{}.{}{}", id_, kind, index),
                  .line = cluster_.document.line_of(cluster_.element)});
    }
    return graph_.devices.size() - count;
  }

  std::size_t add_bus(Bus bus) {
    graph_.buses.push_back(bus);
    return graph_.buses.size() - 1;
  }

  // A cap on all that passes through a host or a switch.
  void limit(std::size_t link, std::size_t device) {
    if (!cluster_.has("limiter_link")) return;
    const auto [entry, is_new] = limiters_.try_emplace(device, graph_.buses.size());
    if (is_new) add_bus({cluster_.bandwidth("limiter_link")});
    graph_.buses_of_link.emplace(link, entry->second);
  }

  // Gives the newest cable its rate, and returns its first link.
  std::size_t finish_cable(std::size_t count) {
    Cable& cable = graph_.cables.back();
    const std::size_t link = 2 * (graph_.cables.size() - 1);
    cable.rate = policy_ == Policy::fatpipe ? Bandwidth{} : rate_;
    cable.latency = latency_;
    cable.count = static_cast<int>(count);
    if (policy_ != Policy::splitduplex) {
      const std::size_t bus = add_bus({rate_ * cable.count, {}, policy_ == Policy::shared});
      graph_.buses_of_link.insert({{link, bus}, {link + 1, bus}});
    }
    return link;
  }

  std::size_t plug(std::size_t host, std::size_t chip) {
    require_room_for(0, 1);
    graph_.plug(first_host_ + host, chip);
    const std::size_t up = finish_cable(1);
    for (const std::size_t link : {up, up + 1})
      limit(link, graph_.hosts[first_host_ + host].ports.front());
    if (result_.topology != SimgridCluster::Topology::flat) limit(up, chip);
    return up;
  }

  void connect(std::size_t first, std::size_t second, std::size_t count = 1) {
    require_room_for(0, 1);
    graph_.connect(first, second);
    const std::size_t link = finish_cable(count);
    limit(link, second);
    limit(link + 1, first);
  }

  void build_flat() {
    result_.router = add_switches(1, "router");
    if (cluster_.has("bb_bw") || cluster_.has("bb_lat")) {
      result_.backbone =
          add_bus({cluster_.has("bb_bw") ? cluster_.bandwidth("bb_bw") : Bandwidth{},
                   cluster_.latency("bb_lat"),
                   cluster_.policy("bb_sharing_policy", Policy::shared) != Policy::fatpipe});
    }
    for (std::size_t host = 0; host < hosts(); ++host) {
      const std::size_t up = plug(host, result_.router);
      if (result_.backbone) graph_.buses_of_link.emplace(up, *result_.backbone);
    }
  }

  // SimGrid's torus hosts forward traffic, so each gets a switch, on a cable too fast to be a
  // bottleneck.
  void build_torus(const Counts& sides) {
    require_hosts(product_of(sides));
    const std::size_t first = add_switches(hosts(), "switch");
    for (std::size_t host = 0; host < hosts(); ++host) {
      Cable& cable = graph_.plug(first_host_ + host, first + host);
      cable.rate = policy_ == Policy::fatpipe ? Bandwidth{}
                                              : rate_ * (2.0 * static_cast<double>(sides.size()));
      cable.latency = Time{};
      limit(2 * (graph_.cables.size() - 1), first + host);
    }
    for (std::size_t stride = 1; const std::size_t side : sides) {
      for (std::size_t host = 0; side > 1 && host < hosts(); ++host) {
        const bool wraps = host / stride % side == side - 1;
        connect(first + host, first + (wraps ? host - (side - 1) * stride : host + stride));
      }
      stride *= side;
    }
  }

  // A level's members are numbered by their subtree, and then among the `peers` that share it.
  void build_fat_tree(const std::vector<Counts>& lists) {
    const std::size_t levels = lists[0].front();
    require_form(lists[0].size() == 1 && lists[1].size() == levels && lists[2].size() == levels &&
                 lists[3].size() == levels);
    require_hosts(product_of(lists[1]));
    std::size_t subtrees = hosts();
    std::size_t peers = 1;
    std::size_t below = 0;
    for (std::size_t level = 0; level < levels; ++level) {
      const std::size_t children = lists[1][level];
      const std::size_t parents = lists[2][level];
      const std::size_t above = add_switches(subtrees / children * peers * parents,
                                             fmt::format("level{}.switch", level + 1));
      for (std::size_t child = 0; child < subtrees * peers; ++child) {
        for (std::size_t cable = 0; cable < parents * lists[3][level]; ++cable) {
          const std::size_t parent =
              above + (child / peers / children * parents + cable % parents) * peers +
              child % peers;
          if (level == 0) {
            plug(child, parent);  // NOLINT(readability-suspicious-call-argument)
          } else {
            connect(below + child, parent);
          }
        }
      }
      subtrees /= children;
      peers *= parents;
      below = above;
    }
  }

  // Routers are fully connected within a chassis, and to the router at the same position in the
  // group's other chassis. Router j of group i is joined to router i of group j.
  void build_dragonfly(const std::vector<Counts>& lists) {
    require_form(lists[0].size() == 2 && lists[1].size() == 2 && lists[2].size() == 2 &&
                 lists[3].size() == 1);
    require_hosts(product_of({lists[0][0], lists[1][0], lists[2][0], lists[3][0]}));
    const std::size_t groups = lists[0][0];
    const std::size_t per_chassis = lists[2][0];
    const std::size_t per_group = lists[1][0] * per_chassis;
    if (groups > per_group) {
      throw InputError("{} has {} groups, more than a group's {} routers can join.",
                       cite("topo_parameters"), groups, per_group);
    }
    const std::size_t first = add_switches(groups * per_group, "router");
    for (std::size_t host = 0; host < hosts(); ++host) plug(host, first + host / lists[3][0]);
    for (std::size_t router = 0; router < groups * per_group; ++router) {
      const std::size_t group = router / per_group;
      const std::size_t place = router % per_group;
      for (std::size_t other = router + 1; other % per_chassis != 0; ++other)
        connect(first + router, first + other, lists[2][1]);
      for (std::size_t other = router + per_chassis; other / per_group == group;
           other += per_chassis)
        connect(first + router, first + other, lists[1][1]);
      if (group < place && place < groups)
        connect(first + router, first + place * per_group + group, lists[0][1]);
    }
  }

  const SimgridAttributes& cluster_;
  FabricGraph& graph_;
  std::string id_;
  Bandwidth rate_;
  Time latency_;
  Policy policy_;
  std::size_t earlier_switches_;
  std::size_t first_host_;
  std::map<std::size_t, std::size_t> limiters_;
  SimgridCluster result_;
};

}  // namespace

Bandwidth SimgridAttributes::bandwidth(const char* name) const {
  const std::string text = with_unit(document.required(element, name), "Bps");
  return reading(document.cite(element, name), [&] { return parse_bandwidth(text); });
}

Time SimgridAttributes::latency(const char* name) const {
  if (!has(name)) return {};
  return reading(document.cite(element, name),
                 [&] { return parse_time(with_unit(element.attribute(name).value(), "s")); });
}

Policy SimgridAttributes::policy(const char* name, Policy default_value) const {
  if (!has(name)) return default_value;
  const std::string word = lowercase(element.attribute(name).value());
  if (word == "fullduplex") return Policy::splitduplex;
  return static_cast<Policy>(reading(document.cite(element, name), [&] {
    return parse_name(word, {"splitduplex", "shared", "fatpipe"}, "a policy that collsim models");
  }));
}

SimgridCluster add_simgrid_cluster(const SimgridAttributes& cluster, std::size_t switches,
                                   FabricGraph& graph) {
  return Builder(cluster, switches, graph).build();
}

}  // namespace collsim
