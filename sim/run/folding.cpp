#include "sim/run/folding.hpp"

#include <unordered_set>

#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/machine/disturbance_params.hpp"
#include "sim/nic/nic.hpp"
#include "sim/run/benchmark_timer.hpp"
#include "sim/run/link_partition.hpp"
#include "sim/run/rank_program.hpp"

namespace collsim::sim {
namespace {

using detail::Action;

// True if ranks differ in a way that comparing routes cannot detect, such as noise or a late start.
bool singles_out_ranks(const Point& point) {
  const System& system = point.machine->cluster().system();
  const auto is_set = [&](const AnyParam& param) {
    const System::Entry* entry = system.find(key_of(param));
    return entry != nullptr &&
           entry->text != std::visit([](const auto* each) { return each->default_value; }, param);
  };
  const auto disturbances =
      std::to_array<AnyParam>({&param::slow_ranks, &param::late_ranks, &param::noise_duration,
                               &param::jitter, &param::background_load});
  return std::ranges::any_of(disturbances, is_set) || !point.machine->later_faults().empty() ||
         point.job.node_map || traits_of(point.job.operation).point_to_point ||
         BenchmarkTimer(point).start_of(0) != Time{};
}

// True if each copy of the first `period` slots has NICs and GPUs of its own, bound alike.
bool slots_are_independent(const Machine& machine, std::size_t period) {
  const std::vector<RankBinding>& bindings = machine.bindings();
  const auto holds_for = [&](auto device) {
    for (std::size_t a = 0; a < bindings.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const bool should_share = a / period == b / period &&
                                  bindings[a % period].*device == bindings[b % period].*device;
        if ((bindings[a].*device == bindings[b].*device) != should_share) return false;
      }
    }
    return true;
  };
  return holds_for(&RankBinding::rail) && holds_for(&RankBinding::gpu);
}

// Tests one symmetry, for one representative at a time.
class SymmetryTest {
 public:
  SymmetryTest(const RankMap& rank_map, Nic& nic, const Symmetry& symmetry)
      : rank_map_(rank_map), nic_(nic), symmetry_(symmetry) {}

  // A quick test of a few ranks, which rules most candidates out. The last node matters most,
  // since its neighbour is the first.
  bool holds_for_sample() {
    for (const int node : {layout_.nodes - 1, layout_.nodes / 2, 0}) {
      for (const int slot : {layout_.ranks_per_node - 1, 0}) {
        const WorldRank rank{layout_.rank_at(node, slot)};
        if (!holds_for(symmetry_.representative_of(layout_, rank),
                       {symmetry_.rotation_of(layout_, rank)}, nullptr))
          return false;
      }
    }
    return true;
  }

  std::optional<Folding> verify() && {
    std::vector<Symmetry::Rotation> rotations;
    for (int copy = 1; copy < symmetry_.copies(); ++copy)
      rotations.push_back({copy / symmetry_.slot_copies, copy % symmetry_.slot_copies});
    LinkPartition partition(machine_.links());
    for (int node = 0; node < std::min(layout_.nodes, symmetry_.node_period); ++node) {
      for (int slot = 0; slot < std::min(layout_.ranks_per_node, symmetry_.slot_period); ++slot) {
        if (!holds_for(WorldRank{layout_.rank_at(node, slot)}, rotations, &partition)) return {};
      }
    }
    std::vector<LinkClass> classes = partition.classes(symmetry_.copies());
    if (classes.empty() && machine_.links() > 0) return {};
    return Folding{symmetry_, std::move(classes), recorder_.traffic(), is_near_};
  }

 private:
  using Rotations = std::vector<Symmetry::Rotation>;

  bool holds_for(WorldRank representative, const Rotations& rotations, LinkPartition* partition) {
    recorder_.record(representative, program_);
    if (!program_.is_foldable) return false;
    for (const Symmetry::Rotation rotation : rotations) {
      recorder_.record(symmetry_.rotated(layout_, representative, rotation), copy_);
      const RankProgram::Likeness likeness = copy_.likeness_to(program_);
      if (!copy_.is_foldable || likeness == RankProgram::Likeness::different) return false;
      is_near_ |= likeness == RankProgram::Likeness::near;
    }
    // Channels take turns at the GPU's memory, in an order that does not rotate with them.
    is_near_ |= symmetry_.channel_step > 0 && program_.channels_copy_or_reduce;
    if (is_near_ && !rank_map_.point().shortcuts.near_symmetry) return false;
    seen_.clear();
    for (const Action& send : program_.sends) {
      if (!message_holds(send, rotations, partition)) return false;
    }
    const auto to_nvswitch_and_back = [&](Symmetry::Rotation rotation, Route& route) {
      const Endpoint gpu =
          rank_map_.endpoint(symmetry_.rotated(layout_, representative, rotation), Memory::gpu);
      const NodeTopology::Place nvswitch = machine_.cluster().node_topology().nvswitch();
      route.clear();
      machine_.add_node_hops(gpu.node, machine_.place_of(gpu), nvswitch, route);
      machine_.add_node_hops(gpu.node, nvswitch, machine_.place_of(gpu), route);
      return true;
    };
    return !program_.uses_nvls || route_holds(to_nvswitch_and_back, rotations, partition);
  }

  bool message_holds(const Action& action, const Rotations& rotations, LinkPartition* partition) {
    SendDescriptor send = rank_map_.describe(action);
    const bool uses_nic = send.transfer.locality == PeerLocality::other_node;
    const Nic::Connection connection = uses_nic ? nic_.connect(send) : Nic::Connection{};
    send.transfer.qp_type = connection.qp_type;
    if (connection.route_kind == RouteKind::striped && symmetry_.slot_copies > 1) return false;
    const Endpoint from = send.source.endpoint;
    const Endpoint to = send.target.endpoint;
    // Such a message waits for the one that comes the other way, which may not be simulated.
    if (machine_.costs().waits_for_receive(send.transfer) &&
        send.transfer.stack == Stack::mpi_blocking) {
      machine_.route(from, to, route_, connection.route_kind);
      if (machine_.costs().message_costs(send.transfer, route_).ordering == Ordering::half_duplex)
        return false;
    }
    auto path_key = static_cast<std::uint64_t>(action.peer);
    for (const int part : {action.rail + 1, from.on_gpu ? 1 : 0, uses_nic ? 1 : 0,
                           static_cast<int>(connection.route_kind)})
      path_key = hash_mix(path_key << 1U, static_cast<std::uint64_t>(part));
    if (!seen_.insert(path_key).second) return true;

    const auto route_of_copy = [&](Symmetry::Rotation rotation, Route& route) {
      const Memory memory = from.on_gpu ? Memory::gpu : Memory::host;
      const Endpoint start = rank_map_.endpoint(symmetry_.rotated(layout_, action.rank, rotation),
                                                memory, action.rail);
      const Endpoint end = rank_map_.endpoint(symmetry_.rotated(layout_, action.peer, rotation),
                                              memory, action.rail);
      machine_.route(start, end, route, connection.route_kind);
      return machine_.locality(start, end) == machine_.locality(from, to);
    };
    return route_holds(route_of_copy, rotations, partition);
  }

  bool route_holds(const auto& route_of_copy, const Rotations& rotations,
                   LinkPartition* partition) {
    route_of_copy({}, route_);
    if (partition != nullptr) partition->add_route(route_);
    for (const Symmetry::Rotation rotation : rotations) {
      if (!route_of_copy(rotation, copied_route_) ||
          !LinkPartition::are_congruent(route_, copied_route_))
        return false;
      if (partition != nullptr) partition->add_copy(copied_route_);
    }
    return true;
  }

  const RankMap& rank_map_;
  const Machine& machine_ = rank_map_.machine();
  const Layout& layout_ = rank_map_.layout();
  Nic& nic_;
  Symmetry symmetry_;
  ProgramRecorder recorder_{rank_map_, symmetry_};
  bool is_near_ = false;
  // Scratch values, reused to avoid allocations.
  RankProgram program_;
  RankProgram copy_;
  std::unordered_set<std::uint64_t> seen_;  // hashes of the representative's routes
  Route route_;
  Route copied_route_;
};

class SymmetrySearch {
 public:
  explicit SymmetrySearch(const Point& point) : rank_map_(point) {}

  std::optional<Folding> run() {
    if (nic_->depends_on_history() || nic_->pools_queue_pairs() || !is_worthwhile()) return {};
    const Symmetry of_slots = best_of_slots();
    const Symmetry of_nodes = best_of_nodes();
    std::vector<Symmetry> candidates{of_nodes, of_slots};
    std::ranges::sort(candidates, std::greater(), &Symmetry::copies);
    if (candidates.back().copies() > 1) {
      candidates.insert(candidates.begin(),
                        {of_nodes.node_period, of_nodes.node_copies, of_slots.slot_period,
                         of_slots.slot_copies, of_slots.channel_step});
    }
    for (const Symmetry& symmetry : candidates) {
      if (symmetry.copies() == 1) break;
      if (auto folding = SymmetryTest(rank_map_, *nic_, symmetry).verify()) return folding;
    }
    return {};
  }

 private:
  bool is_worthwhile() {
    const Point& point = rank_map_.point();
    UntimedBackend backend(rank_map_, true);
    backend.spawn(WorldRank{layout_.ranks() / 2});
    backend.runtime().run();
    const auto sends = static_cast<double>(backend.runtime().traffic().messages);
    return 2 * sends * layout_.ranks() * point.calls() >=
           static_cast<double>(point.shortcuts.min_actions);
  }

  bool may_hold(const Symmetry& symmetry) {
    return SymmetryTest(rank_map_, *nic_, symmetry).holds_for_sample();
  }

  Symmetry best_of_nodes() {
    for (int period = 1; 2 * period <= layout_.nodes; ++period) {
      const Symmetry symmetry{.node_period = period, .node_copies = layout_.nodes / period};
      if (layout_.nodes % period == 0 && may_hold(symmetry)) return symmetry;
    }
    return {};
  }

  Symmetry best_of_slots() {
    const int slots = layout_.ranks_per_node;
    if (rank_map_.call(0).memory != Memory::gpu) return {};
    for (int period = 1; 2 * period <= slots; ++period) {
      if (slots % period != 0 ||
          !slots_are_independent(rank_map_.machine(), static_cast<std::size_t>(period)))
        continue;
      for (const int channel_step : {0, 1, 2, 4}) {
        const Symmetry symmetry{
            .slot_period = period, .slot_copies = slots / period, .channel_step = channel_step};
        if (may_hold(symmetry)) return symmetry;
      }
    }
    return {};
  }

  RankMap rank_map_;
  const Layout& layout_ = rank_map_.layout();
  // These three serve only to ask the NIC which kind of route a message takes.
  EventQueue queue_;
  Processors processors_{rank_map_, queue_};
  std::unique_ptr<Nic> nic_ = make_nic(rank_map_, queue_, processors_);
};

}  // namespace

std::optional<Folding> find_folding(const Point& point) {
  if (point.job.ranks() == 1 || singles_out_ranks(point)) return {};
  try {
    return SymmetrySearch(point).run();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    // The ranks cannot run alone. If the algorithm is at fault, the timed run will say so.
    return {};
  }
}

}  // namespace collsim::sim
