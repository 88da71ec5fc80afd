#include "algorithms/core/routing.hpp"

#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "algorithms/core/expert_choice.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

// A routing takes about 50 bytes for each.
constexpr std::int64_t max_picks = 1 << 24;

void require_within(std::string_view what, int value, int least, int most) {
  if (value < least || value > most)
    throw InputError("{} is {}, but must be from {} to {}.", what, value, least, most);
}

// The ranks on the `count` emptiest nodes.
int ranks_on_emptiest(const Layout& layout, int count) {
  if (!layout.map) return count * layout.ranks_per_node;
  std::vector<int> sizes(static_cast<std::size_t>(layout.nodes));
  for (int node = 0; int& size : sizes) size = layout.map->size_of(node++);
  std::ranges::sort(sizes);
  return std::reduce(sizes.begin(), sizes.begin() + count);
}

void require_routable(const RoutingSpec& spec, const Layout& layout) {
  const int ranks = layout.ranks();
  require_within("the number of tokens", spec.tokens, 1, max_tokens);
  require_within("the number of experts", spec.experts, 1, max_experts);
  if (spec.experts % ranks != 0)
    throw InputError("{} cannot be dealt evenly to {} ranks.\n  Use a multiple of the ranks.",
                     counted(static_cast<std::size_t>(spec.experts), "expert"), ranks);
  require_within("top-k", spec.top_k, 1, std::min(spec.experts, max_top_k));
  require_within("the limit on a token's nodes", spec.max_nodes, 0, max_ranks_in_job);
  if (spec.max_nodes > 0 && spec.max_nodes < layout.nodes) {
    const int in_reach = ranks_on_emptiest(layout, spec.max_nodes) * (spec.experts / ranks);
    if (in_reach < spec.top_k)
      throw InputError("a token picks {} experts, but may find only {} on {}.", spec.top_k,
                       in_reach, counted(static_cast<std::size_t>(spec.max_nodes), "node"));
  }
  // The greatest skew comes of all tokens picking the same experts.
  const double most = std::sqrt(static_cast<double>(spec.experts) / spec.top_k - 1);
  if (std::isnan(spec.skew) || spec.skew < 0 || spec.skew > most)
    throw InputError("the skew is {}, but must be from 0 to {} if a token picks {} of {}.",
                     spec.skew, std::floor(most * 100) / 100, spec.top_k,
                     counted(static_cast<std::size_t>(spec.experts), "expert"));
  if (std::int64_t{ranks} * blocks_for(spec, ranks) * spec.top_k > max_picks)
    throw InputError("routing tokens among {} ranks passes the limit of {} picks of an expert.",
                     ranks, max_picks);
}

std::shared_ptr<const TokenRouting> make_routing(const RoutingSpec& spec, const Layout& layout) {
  require_routable(spec, layout);
  // Each rank counts from its own node and slot, so that all ranks see the same order.
  const auto distance = [&](int host, int source) {
    const WorldRank from{host};
    const WorldRank to{source};
    const int slots = layout.ranks_per_node;
    return (layout.node_of(to) - layout.node_of(from) + layout.nodes) % layout.nodes * slots +
           (layout.slot_of(to) - layout.slot_of(from) + slots) % slots;
  };
  return std::make_shared<const TokenRouting>(spec, layout.ranks(), choose_experts(spec, layout),
                                              distance);
}

}  // namespace

Job with_routing(Job job, const RoutingSpec& spec, std::uint64_t elements_per_token) {
  job.routing = make_routing(spec, {.nodes = job.nodes,
                                    .ranks_per_node = job.ranks_per_node,
                                    .cyclic = job.is_cyclic,
                                    .map = job.node_map});
  job.count = static_cast<std::uint64_t>(spec.tokens) * elements_per_token;
  return job;
}

RoutingSpec default_routing_spec(const Job& job) {
  constexpr int experts = 256;
  const int ranks = job.ranks();
  const std::uint64_t tokens = job.count > 0 && job.count < default_tokens
                                   ? job.count
                                   : std::gcd(job.count, std::uint64_t{default_tokens});
  return {.tokens = static_cast<int>(tokens),
          .experts = (experts + ranks - 1) / ranks * ranks,
          .top_k = 8};
}

const TokenRouting& routing_of(const Job& job) {
  if (job.routing) return *job.routing;
  static std::mutex mutex;
  static std::map<std::tuple<int, int, int, bool>, std::shared_ptr<const TokenRouting>> defaults;
  // With no limit on a token's nodes, uneven nodes can be routed as any others.
  const Layout layout =
      job.node_map ? Layout{job.ranks()} : Layout{job.nodes, job.ranks_per_node, job.is_cyclic};
  const RoutingSpec spec = default_routing_spec(job);
  const std::scoped_lock lock(mutex);
  auto& routing = defaults[{spec.tokens, layout.nodes, layout.ranks_per_node, layout.cyclic}];
  if (!routing) routing = make_routing(spec, layout);
  return *routing;
}

}  // namespace collsim
