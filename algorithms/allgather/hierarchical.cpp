#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_moves.hpp"
#include "algorithms/patterns/nvls_channels.hpp"
#include "algorithms/patterns/redistribute.hpp"

namespace collsim {
namespace {

// Allgathers along each rail, and then within each node.
template <class Within>
Task allgather_on_even_nodes(Comm comm, Call call, Within within) {
  const NodeGrid grid(comm);
  const Scratch scratch = comm.scratch(call.output, call.output.count());
  const Buffer rail = scratch.split(grid.node.size())[grid.node.rank()];
  co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(call.input, rail));
  co_await within(grid.node, call.with_buffers(rail, scratch));
  const int rows = grid.in_blocks ? grid.node.size() : 1;
  co_await transpose(comm, scratch, call.output, rows, comm.size() / rows);
}

// The blocks are first redistributed evenly over the full rails.
template <class Within>
Task allgather_on_uneven_nodes(Comm comm, Call call, Within within) {
  const NodeGrid grid(comm);
  const Distribution by_rail = Distribution::by_rail(call.output, grid);
  const Buffer own = by_rail.part_of(call.output, comm.rank());
  co_await redistribute(comm, call.input, Distribution::by_rank(call.output, comm.size()), own,
                        by_rail);
  if (grid.has_full_rail()) {
    const Buffer rail = call.output.split(grid.min_slots())[grid.node.rank()];
    co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(own, rail));
  }
  co_await redistribute(grid.node, call.output, grid.min_slots(), grid.node.size());
  const Buffer share = call.output.split(grid.node.size())[grid.node.rank()];
  co_await within(grid.node, call.with_buffers(share, call.output));
}

template <class Within>
Task allgather_by_node(Comm comm, Call call, Within within) {
  return NodeGrid(comm).is_uneven() ? allgather_on_uneven_nodes(comm, call, within)
                                    : allgather_on_even_nodes(comm, call, within);
}

Task allgather_hierarchical(Comm comm, Call call) {
  return allgather_by_node(comm, call, std::cref(call.settings->algorithm("within")));
}

Task allgather_leaders(Comm comm, Call call) {
  const NodeGrid grid(comm);
  const Scratch scratch = comm.scratch(call.output, grid.in_blocks ? 0 : call.output.count());
  const Buffer by_node = grid.in_blocks ? call.output : Buffer(scratch);
  const std::uint64_t block = call.input.count();
  const int own_node = grid.node_of(comm.rank());
  const auto ranks_before = [&](int node) {
    return static_cast<std::uint64_t>(grid.is_uneven() ? grid.layout.map->ranks_before(node)
                                                       : node * grid.node.size());
  };
  const Buffer node = by_node.slice(block * ranks_before(own_node),
                                    block * static_cast<std::uint64_t>(grid.node.size()));
  call.root = 0;
  co_await use<"gather/binomial">()(grid.node, call.with_buffers(call.input, node));
  if (grid.node.rank() == 0) {
    // Between uneven nodes, this is an allgatherv.
    Call between = call.with_buffers(node, by_node);
    std::vector<std::uint64_t> offsets;
    for (int each = 0; grid.is_uneven() && each <= grid.nodes(); ++each)
      offsets.push_back(block * ranks_before(each));
    if (!offsets.empty()) between.output_offsets = offsets.data();
    co_await call.settings->algorithm("between")(grid.rail, between);
  }
  co_await call.settings->algorithm("within")(grid.node, call.with_buffers(by_node, by_node));
  if (grid.in_blocks) co_return;
  const Task reordering =
      grid.is_uneven()
          ? unpack(comm, scratch, call.output.split(comm.size()), grid.layout.map->ranks_by_node())
          : transpose(comm, scratch, call.output, grid.rail.size(), grid.node.size());
  co_await reordering;
}

std::string allgather_leaders_refusal(const Job& job, const Settings& settings) {
  const Variant& between = settings.algorithm("between");
  const auto is_its_v_form = [&](const Algorithm& other) {
    return other.operation == Operation::allgatherv && other.name == between.algorithm->name &&
           std::ranges::count(other.parameters, Parameter::Type::algorithm, &Parameter::type) == 0;
  };
  if (job.node_map && std::ranges::none_of(*between.algorithm->siblings, is_its_v_form))
    return "between=" + between.name() + " takes only equal blocks, and these nodes are uneven";
  return equal_layers_refusal(job, settings);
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
  const ChannelRing ring(comm, *call.settings, channel);
  const Blocks blocks = call.output.split(comm.size());
  const Slices slices(blocks, *call.settings, channel);
  const int channels = call.settings->integer("channels");
  co_await comm.copy(call.input.split(channels)[channel],
                     into(blocks[comm.rank()].split(channels)[channel]));
  for (const int loop : comm.repeat(slices.loops()))
    co_await channel_ring_gather(comm, &ring, slices, loop, blocks);
}

}  // namespace

void add_allgather_hierarchical(Registry& registry) {
  registry.add({.operation = Operation::allgather,
                .name = "hierarchical",
                .summary = "along each rail, then within the nodes",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {between_parameter(Operation::allgather, {"ring", "bruck"}),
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
                .parameters = {between_parameter(Operation::allgather, {"bruck"}),
                               algorithm_parameter("within", "the bcast within a node",
                                                   Operation::bcast, {"binomial"})},
                .refusal = allgather_leaders_refusal,
                .cost = allgather_leaders_cost,
                .run = allgather_leaders});
  registry.add(channel_ring_entry(Operation::allgather, "(P-1)*(m*a + n/P*b)", channel_ring_cost,
                                  on_channels<allgather_on_channel>));
  registry.add(
      nvls_entry(Operation::allgather, "NVSwitches multicast each block", "ring", allgather_nvls));
  registry.add(blocked_channel_nvls_entry(Operation::allgather));
}

}  // namespace collsim
