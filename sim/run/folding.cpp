#include "sim/run/folding.hpp"

#include <map>
#include <set>
#include <unordered_set>

#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/machine/disturbance_params.hpp"
#include "sim/nic/nic.hpp"
#include "sim/run/benchmark_timer.hpp"
#include "sim/run/channel_folding.hpp"
#include "sim/run/link_partition.hpp"
#include "sim/run/rank_program.hpp"

namespace collsim::sim {
namespace {

using detail::Action;

// Exact symmetry costs no accuracy, so it begins at a smaller job than other shortcuts do.
constexpr double min_size_for_exact_symmetry = 0.2;

// True if ranks differ in a way that comparing routes cannot detect, such as a late start.
bool singles_out_ranks(const Point& point) {
  return is_any_set(point.machine->cluster().system(),
                    {&param::slow_ranks, &param::late_ranks, &param::background_load}) ||
         !point.machine->later_faults().empty() || point.job.node_map;
}

// True if each copy of the slots has NICs and GPUs of its own, bound alike.
bool slots_are_independent(const Machine& machine, Cycle slots) {
  const auto holds_for = [&](auto device) {
    const auto device_of = [&](int slot) {
      return machine.bindings()[static_cast<std::size_t>(slot)].*device;
    };
    for (int a = 0; a < std::ssize(machine.bindings()); ++a) {
      for (int b = 0; b < a; ++b) {
        const bool should_share =
            slots.copy_of(a) == slots.copy_of(b) &&
            device_of(slots.representative_of(a)) == device_of(slots.representative_of(b));
        if ((device_of(a) == device_of(b)) != should_share) return false;
      }
    }
    return true;
  };
  return holds_for(&RankBinding::rail) && holds_for(&RankBinding::gpu);
}

// The cycles that divide `count` indices, those with the most copies first.
std::vector<Cycle> cycles_of(int count, bool may_have_blocks) {
  std::vector<Cycle> cycles;
  for (int copies = count; copies > 1; --copies) {
    if (count % copies != 0) continue;
    const int longest = count / copies;
    for (int period = may_have_blocks ? 1 : longest; period <= longest; ++period) {
      if (longest % period == 0) cycles.push_back({period, copies});
    }
  }
  return cycles;
}

// Tests one symmetry, for one representative at a time.
class SymmetryTest {
 public:
  SymmetryTest(const RankMap& rank_map, Nic& nic, TurnFinder* turn_finder, const Symmetry& symmetry,
               const WorkloadOutline* outline, bool allows_near)
      : rank_map_(rank_map),
        nic_(nic),
        turn_finder_(turn_finder),
        symmetry_(symmetry),
        recorder_(rank_map, symmetry_, outline),
        allows_near_(allows_near) {}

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
      rotations.push_back({copy / symmetry_.slots.copies, copy % symmetry_.slots.copies});
    LinkPartition partition(machine_.links(), turn_finder_);
    for (int index = 0; index < layout_.ranks(); ++index) {
      const WorldRank rank{index};
      if (symmetry_.representative_of(layout_, rank) == rank &&
          !holds_for(rank, rotations, &partition))
        return {};
    }
    std::vector<LinkClass> classes = partition.classes(symmetry_.copies());
    std::optional<TurnClasses> turn_classes = partition.turn_classes();
    if (!turn_classes || (classes.empty() && machine_.links() > 0)) return {};
    return Folding{symmetry_, std::move(classes), recorder_.traffic(), is_near_,
                   std::move(*turn_classes)};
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
    const bool takes_turns = symmetry_.channel_step > 0 && program_.channels_copy_or_reduce;
    // Contention with another communicator's calls can magnify that to several percent.
    if (takes_turns && program_.has_several_groups) return false;
    is_near_ |= takes_turns;
    // Back-pressure can magnify the least difference between two copies.
    is_near_ |= turn_finder_ != nullptr;
    if (is_near_ && !allows_near_) return false;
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
    if (uses_nic && !pool_suffices_for(action)) return false;
    send.transfer.qp_type = connection.qp_type;
    const RouteSpec spec = connection.route_spec;
    // A host's stripes use the adapters of other slots.
    if (spec.stripes > 1 && !spec.by_kernel && symmetry_.slots.copies > 1) return false;
    const Endpoint from = send.source.endpoint;
    const Endpoint to = send.target.endpoint;
    // Such a message waits for the one that comes the other way, which may not be simulated.
    if (machine_.costs().waits_for_receive(send.transfer) &&
        send.transfer.stack == Stack::mpi_blocking) {
      machine_.route(from, to, route_, spec);
      if (machine_.costs().message_costs(send.transfer, route_).ordering == Ordering::half_duplex)
        return false;
    }
    auto path_key = static_cast<std::uint64_t>(action.peer);
    for (const int part : {action.rail + 1, from.on_gpu ? 1 : 0, uses_nic ? 1 : 0, from.rail + 1,
                           static_cast<int>(spec.kind), int{spec.stripes}})
      path_key = hash_mix(path_key << 1U, static_cast<std::uint64_t>(part));
    if (!seen_.insert(path_key).second) return true;
    if (!has_known_route(from, to, spec)) return false;

    const auto route_of_copy = [&](Symmetry::Rotation rotation, Route& route) {
      Action rotated = action;
      rotated.rank = symmetry_.rotated(layout_, action.rank, rotation);
      rotated.peer = symmetry_.rotated(layout_, action.peer, rotation);
      const SendDescriptor copy = rank_map_.describe(rotated);
      if (copy.transfer.locality != send.transfer.locality ||
          copy.is_relayed() != send.is_relayed())
        return false;
      machine_.route(copy.source.endpoint, copy.target.endpoint, route, spec);
      return true;
    };
    return route_holds(route_of_copy, rotations, partition);
  }

  // False if the message may take links that its route does not show yet. A rotation of the slots
  // leaves the links of a detour in place, but a rotation of the nodes does not.
  bool has_known_route(Endpoint from, Endpoint to, RouteSpec spec) {
    if (spec.queue_pairs == 0 && (!spec.may_detour || symmetry_.nodes.copies == 1)) return true;
    machine_.route(from, to, route_, spec);
    return std::ranges::none_of(route_.hops,
                                [&](const Hop& hop) { return machine_.joins_switches(hop.link); });
  }

  // Either end of a message may need a queue pair, as a rendezvous is answered.
  bool pool_suffices_for(const Action& send) {
    if (nic_.queue_pair_pool() == no_limit) return true;
    const auto add_peer = [&](WorldRank rank, WorldRank peer) {
      const Symmetry::Rotation back = symmetry_.to_representative(layout_, rank);
      std::set<WorldRank>& peers = peers_[symmetry_.rotated(layout_, rank, back)];
      peers.insert(symmetry_.rotated(layout_, peer, back));
      return std::ssize(peers) <= nic_.queue_pair_pool();
    };
    return add_peer(send.rank, send.peer) && add_peer(send.peer, send.rank);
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
  TurnFinder* turn_finder_;
  Symmetry symmetry_;
  ProgramRecorder recorder_;
  bool allows_near_;
  bool is_near_ = false;
  std::map<WorldRank, std::set<WorldRank>> peers_;  // on other nodes, by representative
  // Scratch values, reused to avoid allocations.
  RankProgram program_;
  RankProgram copy_;
  std::unordered_set<std::uint64_t> seen_;  // hashes of the representative's routes
  Route route_;
  Route copied_route_;
};

class SymmetrySearch {
 public:
  SymmetrySearch(const Point& point, const WorkloadOutline* outline)
      : rank_map_(point), outline_(outline) {
    if (outline == nullptr) {
      if (const BenchmarkTimer timer(point); timer.has_skew()) skew_period_ = timer.skew_period();
      return;
    }
    for (const drivers::Selection& selection : outline->selections)
      rank_map_.add_call(selection.job, selection.library_traits);
  }

  std::optional<Folding> run() {
    const bool has_pool = nic_->queue_pair_pool() != no_limit;
    if (nic_->depends_on_history() || (has_pool && outline_ != nullptr)) return {};
    const double size = relative_size();
    if (size < min_size_for_exact_symmetry) return {};
    allows_near_ = size >= 1 && rank_map_.point().shortcuts.near_symmetry;
    std::optional<Folding> folding =
        singles_out_ranks(rank_map_.point()) ? std::nullopt : fold_ranks();
    if (outline_ != nullptr || has_pool || skew_period_) return folding;
    return with_channels_folded(rank_map_, std::move(folding));
  }

 private:
  std::optional<Folding> fold_ranks() {
    const Symmetry of_slots = best_of_slots();
    const Symmetry of_nodes = best_of_nodes();
    std::vector<Symmetry> candidates{of_nodes, of_slots};
    std::ranges::sort(candidates, std::greater(), &Symmetry::copies);
    if (candidates.back().copies() > 1) {
      candidates.insert(candidates.begin(),
                        {of_nodes.nodes, of_slots.slots, of_slots.channel_step});
    }
    for (const Symmetry& symmetry : candidates) {
      if (symmetry.copies() == 1) break;
      if (auto folding =
              SymmetryTest(rank_map_, *nic_, turn_finder_.get(), symmetry, outline_, allows_near_)
                  .verify())
        return folding;
    }
    return {};
  }

  // The job's estimated actions, divided by `min_actions`.
  double relative_size() {
    const Point& point = rank_map_.point();
    const Symmetry none;
    ProgramRecorder recorder(rank_map_, none, outline_);
    RankProgram program;
    recorder.record(WorldRank{layout_.ranks() / 2}, program);
    const auto sends = static_cast<double>(recorder.traffic().messages);
    return (1 + 2 * sends * layout_.ranks() * point.calls()) /
           static_cast<double>(1 + point.shortcuts.min_actions);
  }

  bool may_hold(const Symmetry& symmetry) {
    return SymmetryTest(rank_map_, *nic_, turn_finder_.get(), symmetry, outline_, allows_near_)
        .holds_for_sample();
  }

  Symmetry best_of_nodes() {
    if (turn_finder_ && !turn_finder_->has_levels()) return {};
    for (const Cycle nodes : cycles_of(layout_.nodes, outline_ != nullptr)) {
      if (nodes.period % skew_period_.value_or(1) == 0 && may_hold({.nodes = nodes}))
        return {.nodes = nodes};
    }
    return {};
  }

  Symmetry best_of_slots() {
    if (rank_map_.call(0).memory != Memory::gpu || skew_period_) return {};
    for (const Cycle slots : cycles_of(layout_.ranks_per_node, outline_ != nullptr)) {
      if (!slots_are_independent(rank_map_.machine(), slots)) continue;
      for (const int channel_step : {0, 1, 2, 4}) {
        const Symmetry symmetry{.slots = slots, .channel_step = channel_step};
        if (may_hold(symmetry)) return symmetry;
      }
    }
    return {};
  }

  RankMap rank_map_;
  const WorkloadOutline* outline_;
  std::optional<int> skew_period_;  // set if the ranks leave the barrier at different times
  bool allows_near_ = false;
  const Layout& layout_ = rank_map_.layout();
  // These three serve only to ask the NIC which kind of route a message takes.
  EventQueue queue_;
  Processors processors_{rank_map_, queue_};
  std::unique_ptr<Nic> nic_ = make_nic(rank_map_, queue_, processors_);
  std::unique_ptr<TurnFinder> turn_finder_ = make_turn_finder(rank_map_.machine());
};

std::optional<Folding> search(const Point& point, const WorkloadOutline* outline) {
  // Noise gives each rank, and each message, delays of its own.
  if (point.job.ranks() == 1 ||
      is_any_set(point.machine->cluster().system(), {&param::noise_duration, &param::jitter}))
    return {};
  try {
    return SymmetrySearch(point, outline).run();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    // The ranks cannot run alone. If the algorithm is at fault, the timed run will say so.
    return {};
  }
}

}  // namespace

std::optional<Folding> find_folding(const Point& point) {
  if (traits_of(point.job.operation).point_to_point) return {};
  return search(point, nullptr);
}

std::optional<Folding> find_folding(const Point& point, const WorkloadOutline& outline) {
  // A replay has no warm-up, which would tell whether hybrid runs out of RC queue pairs.
  if (point.transport == Transport::hybrid) return {};
  return search(point, &outline);
}

}  // namespace collsim::sim
