#include "models/base/hash.hpp"
#include "traces/workloads/scenario.hpp"

namespace collsim::replay {
namespace {

struct Fingerprint {
  std::uint64_t value = 0;

  void add(auto... numbers) {
    ((value = hash_mix(value, static_cast<std::uint64_t>(numbers))), ...);
  }

  void add_collective(const Collective& call, int ranks) {
    add(call.operation, call.group, call.bytes, call.root);
    for (int row = 0; call.counts && row < (call.operation == Operation::alltoallv ? ranks : 1);
         ++row) {
      for (int block = 0; block <= ranks; ++block) add(call.counts->sent_by(row)[block]);
    }
  }

  void add_rank(const RankGraph& rank) {
    add(rank.steps().size());
    for (Step step = 0; const TraceOp& op : rank.steps()) {
      add(op.kind, op.amount, op.tag, op.peer, op.stream, op.nic, rank.dependents(step).size());
      for (const StepEvent dependent : rank.dependents(step++))
        add(dependent.step(), dependent.is_start());
    }
  }

  void add_graph(const Graph& graph) {
    add(graph.is_mpi, graph.buffers_sends);
    for (const Group& group : graph.groups) {
      add(group.members.size());
      for (const int member : group.members) add(member);
    }
    for (const Collective& call : graph.collectives)
      add_collective(call, static_cast<int>(graph.ranks.size()));
    for (const auto& rank : graph.ranks) add_rank(*rank);
  }
};

}  // namespace

std::uint64_t fingerprint(const Scenario& scenario) {
  Fingerprint print;
  print.add(scenario.is_interleaved);
  for (const auto& [name, workload] : scenario.jobs) {
    if (scenario.jobs.size() > 1) print.value = hash_text(print.value, name);
    if (const auto* graph = dynamic_cast<const Graph*>(workload.get())) print.add_graph(*graph);
  }
  for (const auto& [shape, code] : scenario.hpl) {
    print.value = hash_text(print.value, code);
    print.add(shape.n, shape.nb, shape.p, shape.q, shape.swap, shape.swap_threshold);
  }
  return print.value;
}

}  // namespace collsim::replay
