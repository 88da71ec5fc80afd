#include "sim/transport/rail_symmetry.hpp"

#include <set>

#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

bool RailSymmetry::may_hold(const Point& point) {
  const Algorithm& algorithm = *point.variant.algorithm;
  const Machine& machine = *point.machine;
  if (!algorithm.is_builtin || algorithm.has_like_rails == nullptr ||
      !algorithm.has_like_rails(point.job, point.variant.settings))
    return false;
  if (point.solver != Solver::fast || point.job.ranks_per_node == 1 ||
      point.library_traits.is_mpi || point.overlap.computes || !machine.shape().hosts.empty())
    return false;
  const System& system = machine.cluster().system();
  const auto is_disturbed = [&](const AnyParam& param) {
    const System::Entry* entry = system.find(key_of(param));
    return entry != nullptr &&
           entry->text != std::visit([](const auto* each) { return each->default_value; }, param);
  };
  std::set<int> rails;
  std::set<std::size_t> gpus;
  return std::ranges::none_of(param::of_disturbances, is_disturbed) &&
         std::ranges::all_of(machine.bindings(), [&](const RankBinding& binding) {
           return rails.insert(binding.rail).second && gpus.insert(binding.gpu).second;
         });
}

void RailSymmetry::check_route(Endpoint from, Endpoint to, RouteKind route_kind) {
  if (to.slot != 0 || from.slot != 0 || from.rail >= 0 || to.rail >= 0 || !from.on_gpu ||
      !to.on_gpu || route_kind != RouteKind::plain)
    throw Violated();
  if (!routes_.insert(
          {PairTable::Key::pack(number(from.node), 0), PairTable::Key::pack(number(to.node), 0)}))
    return;
  check_all_rails([&](std::uint16_t slot, Route& route) {
    machine_.route({from.node, slot, true}, {to.node, slot, true}, route);
  });
}

void RailSymmetry::restrict_to_first_rail(NodeId node, Route& route) {
  const NodeTopology::Place nvswitch = machine_.cluster().node_topology().nvswitch();
  check_all_rails([&](std::uint16_t slot, Route& loop) {
    const NodeTopology::Place gpu = machine_.place_of({node, slot, true});
    machine_.add_node_hops(node, gpu, nvswitch, loop);
    machine_.add_node_hops(node, nvswitch, gpu, loop);
  });
  std::erase_if(route.hops,
                [this](const Hop& hop) { return rail_links_.at(hop.link).second != 0; });
}

template <class RouteOnRail>
void RailSymmetry::check_all_rails(const RouteOnRail& route_on_rail) {
  Route first;
  route_on_rail(0, first);
  for (std::uint16_t slot = 0; std::cmp_less(slot, machine_.bindings().size()); ++slot) {
    Route on_rail;
    route_on_rail(slot, on_rail);
    check_rail(first, on_rail, slot);
  }
}

void RailSymmetry::check_rail(const Route& first, const Route& on_rail, std::uint16_t slot) {
  Route mapped = on_rail;
  for (std::size_t at = 0; at < std::min(first.hops.size(), on_rail.hops.size()); ++at) {
    const RailLink rail_link{first.hops[at].link, slot};
    const LinkId link = std::exchange(mapped.hops[at].link, rail_link.first);
    if (rail_links_.try_emplace(link, rail_link).first->second != rail_link ||
        links_.try_emplace(rail_link, link).first->second != link)
      throw Violated();
  }
  if (mapped != first) throw Violated();
}

}  // namespace collsim::sim
