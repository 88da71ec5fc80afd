#include "models/machine/placement.hpp"

#include <random>
#include <unordered_map>
#include <unordered_set>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/fabric/generated.hpp"
#include "models/machine/params.hpp"
#include "models/node/params.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

constexpr Bytes largest_host_list = Bytes{128} << 20;

NodeId host_named(const std::string& name, const Cluster& cluster) {
  return reading(fmt::format("the host {}", in_quotes(name)), [&] {
    if (cluster.imported()) return cluster.imported()->find_host(name);
    const std::optional<NodeId> node = generated_host(name);
    if (node && number(*node) < param::nodes.most) return *node;
    throw InputError("is not one of a generated fabric's, which run from node0 to node{}.",
                     param::nodes.most - 1);
  });
}

// "a", "a:4" as MPICH has it, "a slots=4" as Open MPI does, or "a 4" as Grid Engine and LSF do.
void read_line(std::string_view line, const Cluster& cluster, std::vector<NodeId>& hosts) {
  const Names words = words_of(line.substr(0, line.find('#')));
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Names parts = split(words[at], ':');
    std::string_view count = parts.size() > 1 ? words[at].substr(parts[0].size() + 1) : "1";
    const std::string_view next = at + 1 < words.size() ? words[at + 1] : "-";
    if (next.starts_with("slots=")) count = words[++at].substr(6);
    if (is_digits(next) && parts.size() == 1 && !is_digits(parts[0])) count = words[++at];
    if (at + 1 < words.size() && words[at + 1].starts_with("max") &&
        contains(words[at + 1], "slots="))
      ++at;
    const auto ranks = static_cast<std::size_t>(
        reading("the count", [&] { return parse_integer(count, 1, max_ranks_per_node); }));
    for (const std::string& name : reading("the line", [&] { return expand_hostlist(parts[0]); })) {
      hosts.insert(hosts.end(), ranks, host_named(name, cluster));
      if (std::ssize(hosts) > param::nodes.most)
        throw InputError("the list is past the limit of {} ranks.", param::nodes.most);
    }
  }
}

}  // namespace

JobShape read_host_list(const std::string& path, const Cluster& cluster) {
  const std::string text = read_text_file(path, largest_host_list);
  JobShape shape{.ranks_per_node = 0};
  std::unordered_map<NodeId, int> ranks_on;
  for (int number = 1; const std::string_view line : lines_of(text)) {
    reading(fmt::format("{}:{}:", printable(path), number++), [&] {
      std::size_t rank = shape.hosts.size();
      for (read_line(line, cluster, shape.hosts); rank < shape.hosts.size(); ++rank) {
        shape.ranks_per_node = std::max(shape.ranks_per_node, ++ranks_on[shape.hosts[rank]]);
      }
      if (shape.ranks_per_node > max_ranks_per_node)
        throw InputError("a host is past the limit of {} ranks.", max_ranks_per_node);
    });
  }
  if (shape.hosts.empty()) throw InputError("{}:1: the file names no host.", printable(path));
  shape.nodes = static_cast<int>(ranks_on.size());
  return shape;
}

// std::shuffle differs between standard libraries, and a seed must mean the same everywhere.
void shuffle(std::vector<NodeId>& nodes, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (std::size_t last = 0; last < nodes.size(); ++last)
    std::swap(nodes[last], nodes[random() % (last + 1)]);
}

std::vector<NodeId> choose_nodes(const JobShape& shape, int others) {
  std::vector<NodeId> nodes;
  std::unordered_set<NodeId> listed;
  for (const NodeId host : shape.hosts) {
    if (listed.insert(host).second) nodes.push_back(host);
  }
  for (int node = 0; std::ssize(nodes) < shape.nodes + others; ++node) {
    if (!listed.contains(NodeId{node})) nodes.push_back(NodeId{node});
  }
  if (shape.is_shuffled) shuffle(nodes, shape.seed);
  return nodes;
}

// Each rank takes the adapter with the fastest port, then the nearest, then the least used.
std::vector<RankBinding> bind_ranks(const Cluster& cluster, int ranks_per_node) {
  const Node& node = cluster.node();
  const auto ranks = static_cast<std::size_t>(ranks_per_node);
  const bool on_gpus = ranks_per_node <= cluster.max_ranks_on_gpus();
  const bool takes_first = ranks <= node.gpus.size() && !cluster.system().get(param::spread_ranks);
  std::vector<RankBinding> bindings;
  std::vector<int> users(node.adapters.size());
  for (std::size_t slot = 0; slot < ranks; ++slot) {
    const std::size_t gpu = takes_first ? slot : slot * node.gpus.size() / ranks;
    const PcieDevice core{{}, slot * node.sockets / ranks, {}};
    const PcieDevice& home = on_gpus ? node.gpus[gpu] : core;
    const auto remoteness = [&](std::size_t rail) {
      const PcieDevice& adapter = node.adapters[rail];
      const Distance distance = distance_between(home, adapter);
      // All root complexes of a socket are equally near to its memory.
      return std::tuple(-adapter.port_rate.bytes_per_second,
                        distance == Distance::node ? Distance::phb : distance, users[rail]);
    };
    std::size_t best = 0;
    for (std::size_t rail = 1; rail < users.size(); ++rail) {
      if (remoteness(rail) < remoteness(best)) best = rail;
    }
    ++users[best];
    bindings.push_back({home.socket, gpu, static_cast<int>(best)});
  }
  const List given = cluster.system().get(param::rank_adapters);
  for (std::size_t slot = 0; !given.empty() && slot < std::max(ranks, given.size()); ++slot) {
    const std::int64_t rail =
        reading(cluster.system().cite(param::rank_adapters.key) + " has an adapter that",
                [&] { return parse_integer(given[slot % given.size()], 0, cluster.rails() - 1); });
    if (slot < ranks) bindings[slot].rail = static_cast<int>(rail);
  }
  return bindings;
}

}  // namespace collsim
