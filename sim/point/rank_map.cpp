#include "sim/point/rank_map.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "models/node/params.hpp"
#include "sim/point/summary.hpp"

namespace collsim::sim {

using detail::Action;

namespace {

Stack stack_of(const LibraryTraits& library_traits) {
  if (!library_traits.is_mpi) return Stack::native;
  return library_traits.sends_block ? Stack::mpi_blocking : Stack::mpi;
}

// True if most of the operation's messages carry data that their sender has just received.
bool forwards_data(Operation operation) {
  using enum Operation;
  return operation == allgather || operation == allgatherv || operation == bcast ||
         traits_of(operation).reduces;
}

}  // namespace

RankMap::RankMap(const Point& point)
    : point_(point),
      machine_(*point.machine),
      layout_(layout_on(machine_, {.nodes = point.job.nodes,
                                   .ranks_per_node = point.job.ranks_per_node,
                                   .cyclic = point.cyclic,
                                   .map = point.job.node_map})),
      node_count_(static_cast<std::size_t>(std::ranges::max(machine_.nodes())) + 1),
      rails_(static_cast<std::size_t>(layout_.rails)) {
  add_call(point.job, point.library_traits);
  endpoints_.reserve(static_cast<std::size_t>(layout_.ranks()));
  std::unordered_map<NodeId, std::uint16_t> slots_taken;
  for (const NodeId node : machine_.shape().hosts)
    endpoints_.push_back({node, slots_taken[node]++});
  for (auto rank = static_cast<int>(endpoints_.size()); rank < layout_.ranks(); ++rank) {
    endpoints_.push_back(
        {machine_.nodes()[static_cast<std::size_t>(layout_.node_of(WorldRank{rank}))],
         static_cast<std::uint16_t>(layout_.slot_of(WorldRank{rank}))});
  }
  if (symmetry().copies() > 1) fold_nics();
}

// An algorithm may name any rail, except where slots rotate.
void RankMap::fold_nics() {
  simulated_nics_.resize(nics());
  const int named_rails = symmetry().slots.copies == 1 ? layout_.rails : 0;
  for (int rank = 0; rank < layout_.ranks(); ++rank) {
    const WorldRank representative = symmetry().representative_of(layout_, WorldRank{rank});
    for (int rail = -1; rail < named_rails; ++rail) {
      const auto hint = static_cast<std::int8_t>(rail);
      simulated_nics_[nic_of(endpoint(WorldRank{rank}, Memory::host, hint))] =
          nic_of(endpoint(representative, Memory::host, hint));
    }
  }
}

std::pair<MessageEnd, MessageEnd> RankMap::copy_to_simulated(const MessageEnd& from,
                                                             const MessageEnd& to) const {
  if (symmetry().copies() == 1) return {from, to};
  const Symmetry::Rotation back = symmetry().to_representative(layout_, to.rank);
  const auto rotated = [&](const MessageEnd& end) {
    const WorldRank rank = symmetry().rotated(layout_, end.rank, back);
    return MessageEnd{
        rank, endpoint(rank, end.endpoint.on_gpu ? Memory::gpu : Memory::host, end.endpoint.rail)};
  };
  return {rotated(from), rotated(to)};
}

std::uint32_t RankMap::add_call(const Job& job, const LibraryTraits& library_traits,
                                bool sends_are_eager, std::uint8_t block_set) {
  const Costs& costs = machine_.costs();
  const Memory memory = library_traits.through_host ? Memory::host : job.memory;
  const float uncached = memory == Memory::host ? costs.uncached_share(job.bytes()) : 0;
  CallContext& call = calls_.emplace_back(
      CallContext{.library_traits = library_traits,
                  .bytes = job.bytes(),
                  .memory = memory,
                  .stack = point_.on_bare_verbs ? Stack::verbs : stack_of(library_traits),
                  .sends_are_eager = sends_are_eager,
                  .uncached_share = uncached,
                  .forwards_data = uncached > 0 && forwards_data(job.operation),
                  .block_set = block_set});
  call.is_memory_bound = is_memory_bound(call);
  return static_cast<std::uint32_t>(calls_.size() - 1);
}

// True if the buffers are too large to stay in cache, and a socket's cores and adapters could
// together saturate its memory bandwidth. Only then are local copies simulated as flows.
bool RankMap::is_memory_bound(const CallContext& call) const {
  const System& system = machine_.cluster().system();
  if (call.uncached_share == 0) return false;
  const Bandwidth core =
      std::max(machine_.costs().host_copying(call.uncached_share) * passes_of_copy,
               machine_.costs().host_reducing(call.uncached_share) * passes_of_reduction) *
      call.uncached_share;
  std::map<std::size_t, double> demands;
  std::set<int> rails;
  for (const RankBinding& binding : machine_.bindings()) {
    demands[binding.socket] += core.bytes_per_second;
    const Node& node = machine_.cluster().node();
    if (rails.insert(binding.rail).second)
      demands[binding.socket] +=
          2 * node.pcie[node.adapters[static_cast<std::size_t>(binding.rail)].pcie.back()]
                  .bytes_per_second;
  }
  const double supply = system.get(param::memory_bandwidth).bytes_per_second;
  return std::ranges::any_of(demands, [&](const auto& demand) { return demand.second > supply; });
}

bool RankMap::offers(Offload engine, detail::Group group) const {
  if (!point_.job.offloads.test(static_cast<std::size_t>(engine))) return false;
  if (engine != Offload::nvls) return true;
  if (point_.job.memory != Memory::gpu) return false;
  detail::Group& known = in_one_domain_[group[0]];
  if (known.has_members_of(group)) return true;
  const auto node_of = [&](int member) { return endpoint(group[member], Memory::gpu).node; };
  for (int member = 1; member < group.size; ++member) {
    if (!machine_.share_nvswitch(node_of(0), node_of(member))) return false;
  }
  known = group;
  return true;
}

SendDescriptor RankMap::describe(const Action& action) const {
  const CallContext& call = calls_[action.call_id];
  const bool is_receive = action.kind == Action::recv || action.kind == Action::recv_reduce;
  const bool is_inbound = is_receive || action.kind == Action::get;
  const Buffer& data = is_receive ? action.target : action.source;
  Transfer transfer{.is_eager = call.sends_are_eager,
                    .stack = call.stack,
                    .uncached = call.uncached_share,
                    .bytes = action.kind == Action::expose ? 0 : data.bytes(),
                    .block = point_.stride_block};
  if (call.forwards_data)
    transfer.uncached = (call.uncached_share + machine_.costs().uncached_share(transfer.bytes)) / 2;
  // A sender cannot know where the receiver's buffer is, and assumes the same kind of memory.
  Memory from = data.memory();
  Memory to = from;
  if (action.kind == Action::signal) {
    transfer.verb = Verb::put;
    from = to = call.memory;
  } else if (action.kind == Action::put || action.kind == Action::get) {
    transfer.verb = is_inbound ? Verb::get : Verb::put;
    to = action.target.memory();
  }
  const WorldRank source = is_inbound ? action.peer : action.rank;
  const WorldRank target = is_inbound ? action.rank : action.peer;
  const Endpoint start = endpoint(source, from, action.rail);
  const Endpoint end = endpoint(target, to, action.rail);
  transfer.on_gpu = start.on_gpu || end.on_gpu;
  if (transfer.is_by_kernel() && action.channel >= 0 && !action.by_adapter)
    transfer.protocol = static_cast<std::int8_t>(action.protocol);
  transfer.locality = machine_.locality(start, end);
  if (action.by_adapter) {
    if (start.node == end.node && source != target) transfer.locality = PeerLocality::other_node;
    transfer.by_adapter = transfer.locality == PeerLocality::other_node;
  }
  SendDescriptor send{{source, start}, {target, end}, transfer};
  if (transfer.protocol >= 0) send.channel = action.channel;
  if (transfer.protocol >= 0 && transfer.locality == PeerLocality::other_node &&
      transfer.verb == Verb::send && action.rail < 0 && !action.is_gpu_initiated &&
      start.slot != end.slot)
    add_relay(send);
  return send;
}

// PXN keeps a message on the receiver's rail. It needs RDMA, which UD lacks.
void RankMap::add_relay(SendDescriptor& send) const {
  if (!layout_.has_pxn || point_.transport == Transport::ud ||
      point_.transport == Transport::hybrid)
    return;
  const int node = layout_.node_of(send.source.rank);
  const int slot = send.target.endpoint.slot;
  if (layout_.map && slot >= layout_.map->size_of(node)) return;
  const int rail = machine_.port_of(send.target.endpoint).rail;
  if (rail == machine_.port_of(send.source.endpoint).rail) return;
  send.relay = WorldRank{layout_.rank_at(node, slot)};
  send.source.endpoint.rail = static_cast<std::int8_t>(rail);
}

}  // namespace collsim::sim
