#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/multi_rail.hpp"

namespace collsim {
namespace {

// Reduce-scatter within each node, allreduce along each rail, and allgather within each node. The
// three stages work on consecutive segments at once.
Task allreduce_hierarchical(Comm comm, Call call) {
  const Comm node = comm.within_node();

  const Settings& settings = *call.settings;
  const int segments = settings.integer("segments");
  const Blocks inputs = call.input.split(segments);
  const Blocks outputs = call.output.split(segments);
  const auto share = [&](int segment) { return outputs[segment].split(node.size())[node.rank()]; };

  for (int tick = 0; tick < segments + 2; ++tick) {
    Request scattering;
    Request reducing;
    if (const int at = tick; at < segments) {
      scattering =
          node.fork(settings.algorithm("reduce_scatter"), call.with_buffers(inputs[at], share(at)));
    }
    if (const int at = tick - 1; at >= 0 && at < segments) {
      reducing = comm.fork(allreduce_shares, call.with_buffers(outputs[at], outputs[at]),
                           std::cref(settings.algorithm("between")));
    }
    if (const int at = tick - 2; at >= 0) {
      const Call gather = call.with_buffers(share(at), outputs[at]);
      co_await settings.algorithm("allgather")(node, gather);
    }
    co_await scattering;
    co_await reducing;
  }
}

// With k segments of n/k: the three stages once, and k - 1 times the busier kind of link.
Cost allreduce_hierarchical_cost(const CostModel& model, double bytes, const Settings& settings) {
  const auto segments = static_cast<double>(settings.number("segments"));
  const CostModel node = model.within_node();
  const Cost within = settings.algorithm("reduce_scatter").cost(node, bytes / segments) +
                      settings.algorithm("allgather").cost(node, bytes / segments);
  const Cost between =
      settings.algorithm("between").cost(model.across_nodes(), bytes / segments / node.ranks());
  return {.seconds = (within + between).seconds +
                     (segments - 1) * std::max(within.seconds, between.seconds),
          .messages = segments * (within + between).messages};
}

Cost allreduce_leaders_cost(const CostModel& model, double bytes, const Settings& settings) {
  return use<"allreduce/reduce_bcast">().cost(model.within_node(), bytes) +
         settings.algorithm("between").cost(model.leaders(), bytes);
}

}  // namespace

void add_allreduce_hierarchical(Registry& registry) {
  registry.add(
      {.operation = Operation::allreduce,
       .name = "hierarchical",
       .summary = "within each node, and an allreduce per rail between nodes",
       .formula = "as between",
       .source = sources::by_node,
       .parameters =
           {between_parameter(Operation::allreduce, {"rabenseifner", "recursive_doubling", "ring"}),
            {.name = "segments",
             .help = "pieces in a pipeline, so that links within and between nodes work at once",
             .values = {"1", "4", "16"},
             .most = 1024},
            algorithm_parameter("reduce_scatter", "the first step within a node",
                                Operation::reduce_scatter, {"ring"}),
            algorithm_parameter("allgather", "the last", Operation::allgather, {"ring"})},
       .refusal = layers_refusal,
       .cost = allreduce_hierarchical_cost,
       .run = allreduce_hierarchical});
  registry.add({.operation = Operation::allreduce,
                .name = "leaders",
                .summary = "each node reduces to one rank, and those allreduce",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {between_parameter(Operation::allreduce,
                                                 {"recursive_doubling", "rabenseifner"})},
                .refusal = layers_refusal,
                .cost = allreduce_leaders_cost,
                .run = allreduce_leaders});
  registry.add(multi_rail_entry(Operation::allreduce, "ring"));
}

}  // namespace collsim
