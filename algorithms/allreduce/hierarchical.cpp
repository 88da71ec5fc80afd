#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

const Variant& between_nodes(const Settings& settings) {
  const std::string& name = settings.choice("between");
  if (name == "ring") return plain<allreduce_ring>();
  return name == "rabenseifner" ? plain<allreduce_rabenseifner>()
                                : plain<allreduce_recursive_doubling>();
}

// Each node reduce-scatters, each rank allreduces its share with its like on the other nodes, and
// each node allgathers. The three stages work on consecutive segments at once.
Task run(Comm comm, Call call) {
  const Comm node = comm.within_node();
  const Comm rail = comm.across_nodes();
  const auto segments = static_cast<int>(call.settings->number("segments"));
  const Blocks inputs = call.input.split(segments);
  const Blocks outputs = call.output.split(segments);
  const auto share = [&](int segment) { return outputs[segment].split(node.size())[node.rank()]; };

  for (int tick = 0; tick < segments + 2; ++tick) {
    Request scattering;
    Request reducing;
    if (const int at = tick; at < segments) {
      scattering =
          node.fork(plain<reduce_scatter_ring>(), call.with_buffers(inputs[at], share(at)));
    }
    if (const int at = tick - 1; at >= 0 && at < segments) {
      reducing = rail.fork(between_nodes(*call.settings), call.with_buffers(share(at), share(at)));
    }
    if (const int at = tick - 2; at >= 0) {
      const Call gather = call.with_buffers(share(at), outputs[at]);
      co_await plain<allgather_ring>()(node, gather);
    }
    co_await scattering;
    co_await reducing;
  }
}

// With k segments of n/k: the three stages once, and k - 1 times the busier kind of link.
Cost cost(const CostModel& model, double bytes, const Settings& settings) {
  const auto segments = static_cast<double>(settings.number("segments"));
  const CostModel node = model.within_node();
  const Cost within = plain<allreduce_ring>().cost(node, bytes / segments);
  const Cost between =
      between_nodes(settings).cost(model.across_nodes(), bytes / segments / node.ranks());
  return {.seconds = (within + between).seconds +
                     (segments - 1) * std::max(within.seconds, between.seconds),
          .messages = segments * (within + between).messages};
}

}  // namespace

const Algorithm& allreduce_hierarchical() {
  static const Algorithm entry{
      .operation = Operation::allreduce,
      .name = "hierarchical",
      .summary = "rings within each node, and an allreduce per rail between nodes",
      .parameters =
          {{.name = "between",
            .help = "the allreduce between nodes",
            .type = Parameter::Type::choice,
            .values = {"rabenseifner", "recursive_doubling", "ring"}},
           {.name = "segments",
            .help = "pieces in a pipeline, so that links within and between nodes work at once",
            .values = {"1", "4", "16"},
            .most = 1024}},
      .cost = cost,
      .run = run};
  return entry;
}

}  // namespace collsim
