#include "sim/transport/rail_symmetry.hpp"

#include <set>

#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

bool RailSymmetry::suits(const Point& point) {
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

void RailSymmetry::require_images(Endpoint from, Endpoint to, RouteKind route_kind) {
  if (to.slot != 0 || from.slot != 0 || from.rail >= 0 || to.rail >= 0 || !from.on_gpu ||
      !to.on_gpu || route_kind != RouteKind::plain)
    throw Broken();
  if (!routes_.insert(
          {PairTable::Key::pack(number(from.node), 0), PairTable::Key::pack(number(to.node), 0)}))
    return;
  require_images([&](std::uint16_t slot, Route& route) {
    machine_.route({from.node, slot, true}, {to.node, slot, true}, route);
  });
}

void RailSymmetry::keep_first_rail(NodeId node, Route& route) {
  const NodeTopology::Place nvswitch = machine_.cluster().node_topology().nvswitch();
  require_images([&](std::uint16_t slot, Route& loop) {
    const NodeTopology::Place gpu = machine_.place_of({node, slot, true});
    machine_.add_node_hops(node, gpu, nvswitch, loop);
    machine_.add_node_hops(node, nvswitch, gpu, loop);
  });
  std::erase_if(route.hops, [this](const Hop& hop) { return originals_.at(hop.link).second != 0; });
}

template <class Trace>
void RailSymmetry::require_images(const Trace& trace) {
  Route first;
  trace(0, first);
  for (std::uint16_t slot = 0; std::cmp_less(slot, machine_.bindings().size()); ++slot) {
    Route image;
    trace(slot, image);
    require_image(first, image, slot);
  }
}

void RailSymmetry::require_image(const Route& first, const Route& image, std::uint16_t slot) {
  Route original = image;
  for (std::size_t at = 0; at < std::min(first.hops.size(), image.hops.size()); ++at) {
    const Copy copy{first.hops[at].link, slot};
    const LinkId link = std::exchange(original.hops[at].link, copy.first);
    if (originals_.try_emplace(link, copy).first->second != copy ||
        images_.try_emplace(copy, link).first->second != link)
      throw Broken();
  }
  if (original != first) throw Broken();
}

}  // namespace collsim::sim
