#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_moves.hpp"
#include "algorithms/patterns/channels.hpp"

namespace collsim {
namespace {

// Each rail gathers its blocks, and each node its rails'.
template <class Within>
Task allgather_by_node(Comm comm, Call call, Within within) {
  const NodeGrid grid(comm);
  const Scratch scratch = comm.scratch(call.output, call.output.count());
  const Buffer rail = scratch.split(grid.node.size())[grid.node.rank()];
  co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(call.input, rail));
  co_await within(grid.node, call.with_buffers(rail, scratch));
  const int rows = grid.in_blocks ? grid.node.size() : 1;
  co_await transpose(comm, scratch, call.output, rows, comm.size() / rows);
}

Task allgather_hierarchical(Comm comm, Call call) {
  return allgather_by_node(comm, call, std::cref(call.settings->algorithm("within")));
}

Task allgather_leaders(Comm comm, Call call) {
  const NodeGrid grid(comm);
  const Scratch scratch = comm.scratch(call.output, grid.in_blocks ? 0 : call.output.count());
  const Buffer by_node = grid.in_blocks ? call.output : Buffer(scratch);
  const Buffer node = by_node.split(grid.rail.size())[grid.rail.rank()];
  call.root = 0;
  co_await use<"gather/binomial">()(grid.node, call.with_buffers(call.input, node));
  if (grid.node.rank() == 0)
    co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(node, by_node));
  co_await call.settings->algorithm("within")(grid.node, call.with_buffers(by_node, by_node));
  if (!grid.in_blocks)
    co_await transpose(comm, scratch, call.output, grid.rail.size(), grid.node.size());
}

Cost allgather_leaders_cost(const CostModel& model, double bytes, const Settings& settings) {
  const CostModel node = model.within_node();
  return use<"gather/binomial">().cost(node, bytes * node.ranks() / model.ranks()) +
         settings.algorithm("between").cost(model.leaders(), bytes) +
         settings.algorithm("within").cost(node, bytes);
}

Task allgather_in_nvswitch(Comm comm, Call call) {
  co_await comm.offload_allgather(Offload::nvls, call.input, into(call.output));
}

Task allgather_nvls(Comm comm, Call call) {
  if (comm.offers(Offload::nvls)) return allgather_in_nvswitch(comm, call);
  return allgather_by_node(comm, call, allgather_in_nvswitch);
}

Task allgather_on_channel(Comm comm, Call call, int channel) {
  const Tour tour(comm, channel);
  const Blocks blocks = call.output.split(comm.size());
  const Slices slices(blocks, *call.settings, channel);
  const int channels = call.settings->integer("channels");
  co_await comm.copy(call.input.split(channels)[channel],
                     into(blocks[comm.rank()].split(channels)[channel]));
  for (int loop = 0; loop < slices.loops(); ++loop)
    co_await gather_round_tour(comm, &tour, slices, loop, blocks);
}

}  // namespace

void add_allgather_layered(Registry& registry) {
  registry.add({.operation = Operation::allgather,
                .name = "hierarchical",
                .summary = "along each rail, then within the nodes",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {algorithm_parameter("between", "the allgather between nodes",
                                                   Operation::allgather, {"ring", "bruck"}),
                               algorithm_parameter("within", "the allgather within a node",
                                                   Operation::allgather, {"ring"})},
                .refusal = equal_layers_refusal,
                .cost = block_layers_cost,
                .run = allgather_hierarchical});
  registry.add({.operation = Operation::allgather,
                .name = "leaders",
                .summary = "each node gathers to one rank, and those allgather; for small messages",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {algorithm_parameter("between", "the allgather between nodes",
                                                   Operation::allgather, {"bruck"}),
                               algorithm_parameter("within", "the bcast within a node",
                                                   Operation::bcast, {"binomial"})},
                .refusal = equal_layers_refusal,
                .cost = allgather_leaders_cost,
                .run = allgather_leaders});
  registry.add({.operation = Operation::allgather,
                .name = "channel_ring",
                .summary = "NCCL's: a pipelined ring on each channel",
                .formula = "(P-1)*(m*a + n/P*b)",
                .source = sources::nccl,
                .parameters = ring_channel_parameters(),
                .cost = tour_cost,
                .run = on_channels<allgather_on_channel>});
  registry.add(
      {.operation = Operation::allgather,
       .name = "nvls",
       .summary = "NVSwitches multicast each block",
       .formula = "as between",
       .source = sources::nccl,
       .parameters = {algorithm_parameter("between", "the allgather between NVLink domains",
                                          Operation::allgather, {"ring"})},
       .needs = Offload::nvls,
       .refusal = nvls_blocks_refusal,
       .run = allgather_nvls});
}

}  // namespace collsim
