#include "sim/seating.hpp"

#include <unordered_map>

namespace collsim::sim {

using detail::Action;

namespace {

Software software_of(const Point& point) {
  if (point.on_bare_verbs) return Software::verbs;
  if (!point.habits.is_mpi) return Software::own;
  return point.habits.sends_block ? Software::mpi_blocking : Software::mpi;
}

// Its messages are mostly of data that the sender has just received.
bool passes_data_on(Operation operation) {
  using enum Operation;
  return operation == allgather || operation == allgatherv || operation == bcast ||
         traits_of(operation).reduces;
}

}  // namespace

Seating::Seating(const Point& point)
    : point_(point),
      machine_(*point.machine),
      layout_{point.job.nodes, point.job.ranks_per_node, point.cyclic, machine_.cluster().rails(),
              &machine_.rings()},
      extent_(static_cast<std::size_t>(std::ranges::max(machine_.nodes())) + 1),
      rails_(static_cast<std::size_t>(layout_.rails)),
      software_(software_of(point)),
      uncached_share_(machine_.costs().uncached_share(point.job.bytes())),
      sources_are_recent_(uncached_share_ > 0 && passes_data_on(point.job.operation)) {
  layout_.nodes_per_domain =
      static_cast<int>(std::ranges::count_if(machine_.nodes(), [&](NodeId node) {
        return machine_.share_nvswitch(machine_.nodes().front(), node);
      }));
  homes_.reserve(static_cast<std::size_t>(layout_.ranks()));
  std::unordered_map<NodeId, std::uint16_t> seated;
  for (const NodeId node : machine_.shape().hosts) homes_.push_back({node, seated[node]++});
  for (auto rank = static_cast<int>(homes_.size()); rank < layout_.ranks(); ++rank) {
    homes_.push_back({machine_.nodes()[static_cast<std::size_t>(layout_.node_of(WorldRank{rank}))],
                      static_cast<std::uint16_t>(layout_.slot_of(WorldRank{rank}))});
  }
}

Dispatch Seating::dispatch(const Action& action) const {
  const bool is_receive = action.kind == Action::recv || action.kind == Action::recv_reduce;
  const bool is_inbound = is_receive || action.kind == Action::get;
  const Buffer& data = is_receive ? action.target : action.source;
  Transfer transfer{.software = software_,
                    .uncached = uncached_share_,
                    .bytes = action.kind == Action::expose ? 0 : data.bytes(),
                    .block = point_.stride_block};
  if (sources_are_recent_)
    transfer.uncached = (uncached_share_ + machine_.costs().uncached_share(transfer.bytes)) / 2;
  // One end of a send cannot know the other's memory, and takes it to be like its own.
  Memory from = data.memory();
  Memory to = from;
  if (action.kind == Action::signal) {
    transfer.verb = Verb::put;
    from = to = point_.job.memory;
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
  transfer.reach = machine_.reach(start, end);
  if (action.by_adapter) {
    if (start.node == end.node && source != target) transfer.reach = Reach::other_node;
    transfer.by_adapter = transfer.reach == Reach::other_node;
  }
  return {{source, start}, {target, end}, transfer};
}

}  // namespace collsim::sim
