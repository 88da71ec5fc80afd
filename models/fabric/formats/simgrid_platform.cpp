// SimGrid's platform XML, as far as it consists of clusters and the routes between them.
#include <set>

#include "models/base/errors.hpp"
#include "models/fabric/formats/fabric_file.hpp"
#include "models/fabric/formats/simgrid_cluster.hpp"

namespace collsim {
namespace {

class PlatformReader {
 public:
  PlatformReader(std::string_view text, const std::string& file_name)
      : document_(text, file_name) {}

  FabricFile read() {
    const pugi::xml_node platform = document_.root("platform");
    read_zone(platform);
    if (clusters_.empty())
      throw InputError("{}: the platform has no <cluster>.", document_.cite(platform));
    for (const pugi::xml_node route : routes_) add_route(route);
    require_distinct_hosts();
    const bool are_tori = std::ranges::all_of(clusters_, [](const auto& entry) {
      return entry.second.topology == SimgridCluster::Topology::torus;
    });
    return {std::move(graph_), are_tori ? Routing::dimension_order : Routing::dmodk};
  }

 private:
  // The bus indices for the directions UP and DOWN.
  using Link = std::array<std::size_t, 2>;

  void read_zone(pugi::xml_node zone) {
    static const Names ignored{"",        "config", "prop",          "actor",
                               "process", "trace",  "trace_connect", "storage_type"};
    for (const pugi::xml_node element : zone) {
      const std::string_view name = element.name();
      if (name == "zone" || name == "AS") {
        read_zone(element);
      } else if (name == "cluster") {
        const SimgridCluster cluster = add_simgrid_cluster({document_, element}, switches_, graph_);
        switches_ += cluster.switches;
        declare(element, cluster, clusters_);
      } else if (name == "link") {
        add_link({document_, element});
      } else if (name == "zoneRoute" || name == "ASroute") {
        routes_.push_back(element);
      } else if (std::ranges::count(ignored, name) == 0) {
        throw InputError(
            "{}: collsim reads clusters and the routes between them, not <{}>.\n  Write such a "
            "platform as a graph in YAML.",
            document_.cite(element), printable(name));
      }
    }
  }

  template <class Value>
  void declare(pugi::xml_node element, const Value& value,
               std::map<std::string_view, Value>& known) const {
    const std::string_view id = document_.required(element, "id");
    if (!known.try_emplace(id, value).second)
      throw InputError("{}: {} is described twice.", document_.cite(element), in_quotes(id));
  }

  template <class Value>
  const Value& find(pugi::xml_node element, const char* attribute,
                    const std::map<std::string_view, Value>& known, std::string_view kind) const {
    const std::string_view id = document_.required(element, attribute);
    const auto found = known.find(id);
    if (found != known.end()) return found->second;
    throw InputError("{} is {}, which is not a {} of the file.", document_.cite(element, attribute),
                     in_quotes(id), kind);
  }

  void add_link(const SimgridAttributes& link) {
    using enum SimgridAttributes::Policy;
    const auto policy = link.policy("sharing_policy", shared);
    const Bus bus{link.bandwidth("bandwidth"), link.latency("latency"), policy != fatpipe};
    const std::size_t first = graph_.buses.size();
    graph_.buses.resize(first + (policy == splitduplex ? 2 : 1), bus);
    declare(link.element, Link{first, graph_.buses.size() - 1}, links_);
  }

  // A route becomes a cable with no cost of its own, and with a bus for each <link> that it
  // crosses.
  void add_route(pugi::xml_node route) {
    const SimgridCluster& from = find(route, "src", clusters_, "cluster");
    const SimgridCluster& to = find(route, "dst", clusters_, "cluster");
    if (from.topology != SimgridCluster::Topology::flat ||
        to.topology != SimgridCluster::Topology::flat) {
      throw InputError("{}: only FLAT clusters have a router to be joined by.",
                       document_.cite(route));
    }
    if (lowercase(route.attribute("symmetrical").value()) == "no") {
      throw InputError("{}: the route is one-way, but a cable runs both ways.",
                       document_.cite(route));
    }
    const std::size_t forth = 2 * graph_.cables.size();
    Cable& cable = graph_.connect(from.router, to.router);
    cable.rate = Bandwidth{};
    cable.latency = Time{};
    for (const pugi::xml_node part : route.children("link_ctn")) {
      const Link& link = find(part, "id", links_, "link");
      const std::size_t direction =
          lowercase(part.attribute("direction").value()) == "down" ? 1 : 0;
      graph_.buses_of_link.insert(
          {{forth, link.at(direction)}, {forth + 1, link.at(1 - direction)}});
    }
    if (to.backbone) graph_.buses_of_link.emplace(forth, *to.backbone);
    if (from.backbone) graph_.buses_of_link.emplace(forth + 1, *from.backbone);
  }

  void require_distinct_hosts() const {
    std::set<std::string_view> names;
    for (const Host& host : graph_.hosts) {
      if (names.insert(host.name).second) continue;
      throw InputError("{}:{}: there are two hosts named {}.", document_.file_name(), host.line,
                       in_quotes(host.name));
    }
  }

  XmlDocument document_;
  FabricGraph graph_;
  std::size_t switches_ = 0;
  std::map<std::string_view, SimgridCluster> clusters_;
  std::map<std::string_view, Link> links_;
  std::vector<pugi::xml_node> routes_;
};

}  // namespace

FabricFile read_simgrid_platform(std::string_view text, const std::string& file_name) {
  return PlatformReader(text, file_name).read();
}

}  // namespace collsim
