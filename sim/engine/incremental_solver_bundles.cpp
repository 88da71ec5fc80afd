// How IncrementalSolver keeps its bundles of flows.
#include <cmath>

#include "sim/engine/incremental_solver.hpp"

namespace collsim::sim {

// Only ranks that share a node share routes. A member of a bundle cannot be rerouted.
bool IncrementalSolver::should_bundle(const Flow& flow) const {
  constexpr int min_ranks_per_node = 4;
  constexpr double min_overload = 16;
  const auto is_crowded = [&](const LinkUse& use) {
    const Link& link = links_[number(use.link)];
    return link.demand > min_overload * link.capacity;
  };
  return machine_.shape().ranks_per_node >= min_ranks_per_node && machine_.later_faults().empty() &&
         !flow.has_detoured && std::isfinite(flow.bytes) &&
         std::ranges::any_of(flow.links, is_crowded);
}

void IncrementalSolver::add_to_bundle(Flow& flow) {
  const std::uint64_t key = FlowBundle::key_of(flow);
  FlowBundle*& bundle = bundles_[key];
  if (bundle == nullptr) {
    bundle = &bundle_pool_.take();
    bundle->key = key;
    bundle->start_with(flow);
    attach(*bundle);
    return;
  }
  const ExactTime now{ends_.now()};
  const double first_left =
      bundle->rate == 0 ? bundle->bytes : bundle->rate * bundle->end.seconds_since(now);
  update_bundle(*bundle, now, bundle->add(flow, first_left));
  enqueue(*bundle);
}

void IncrementalSolver::end_first_members(FlowBundle& bundle) {
  const double first_left = bundle.take_ended(ended_members_);
  if (bundle.size() > 0) {
    update_bundle(bundle, bundle.end, first_left);
    return;
  }
  detach(bundle);
  bundles_.erase(bundle.key);
  bundle_pool_.give_back(bundle);
}

void IncrementalSolver::update_bundle(FlowBundle& bundle, ExactTime now, double first_left) {
  bundle.members = bundle.size();
  for (std::size_t at = 0; at < bundle.links.size(); ++at) {
    LinkUse& use = bundle.links[at];
    Link& link = links_[number(use.link)];
    if (link.is_congested() && !std::exchange(link.is_dirty, true)) dirty_.push_back(&link);
    link.demand -= bundle.ceiling * use.share;
    use.share = bundle.member_shares[at] * static_cast<float>(bundle.members);
    link.demand += bundle.ceiling * use.share;
  }
  if (!bundle.turns.empty()) {
    on_detach(bundle);
    on_attach(bundle);
  }
  if (bundle.rate == 0) {
    bundle.bytes = first_left;
    return;
  }
  bundle.end = now.after(first_left / bundle.rate);
  ends_.schedule(bundle, bundle.end.tick);
}

}  // namespace collsim::sim
