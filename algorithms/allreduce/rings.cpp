#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

// All blocks are reduced a part at a time, and then gathered whole. As in Open MPI, rank r reduces
// block r + 1.
Task allreduce_in_phases(Comm comm, Call call, int phases) {
  const Ring ring(comm);
  const Blocks blocks = call.output.split(comm.size());
  for (int phase = 0; phase < phases; ++phase) {
    const Pieces parts{blocks, phases, phase};
    co_await reduce_round_ring(comm, ring, parts.over(call.input), parts[ring.at(+1)], call.op, +1);
  }
  co_await gather_round_ring(comm, ring, blocks, +1);
}

Cost phases_cost(const CostModel& model, double bytes, int phases) {
  return phases * use<"reduce_scatter/ring">().cost(model, bytes / phases) +
         use<"allgather/ring">().cost(model, bytes);
}

Task allreduce_ring(Comm comm, Call call) { return allreduce_in_phases(comm, call, 1); }

Cost allreduce_ring_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return phases_cost(model, bytes, 1);
}

// The nearest number of segments in a block, and at least one.
int phases_for(std::uint64_t count, std::uint64_t segment, int ranks) {
  const auto blocks = static_cast<std::uint64_t>(ranks);
  const std::uint64_t round = std::max<std::uint64_t>(segment, 1) * blocks;
  const std::uint64_t rest = count % round;
  const std::uint64_t phases = count / round + (rest > round / 2 && rest >= blocks ? 1 : 0);
  return static_cast<int>(std::clamp<std::uint64_t>(phases, 1, max_segments));
}

Task allreduce_segmented_ring(Comm comm, Call call) {
  const std::uint64_t segment = call.settings->size("segment") / size_of(call.input.datatype());
  return allreduce_in_phases(comm, call, phases_for(call.input.count(), segment, comm.size()));
}

Cost allreduce_segmented_ring_cost(const CostModel& model, double bytes, const Settings& settings) {
  return phases_cost(
      model, bytes,
      phases_for(static_cast<std::uint64_t>(bytes), settings.size("segment"), model.ranks()));
}

}  // namespace

void add_allreduce_rings(Registry& registry) {
  registry.add({.operation = Operation::allreduce,
                .name = "ring",
                .summary = "reduce-scatter then allgather round a ring; for large messages",
                .formula = "2*(P-1)*(a + n/P*b)",
                .source = sources::ring,
                .cost = allreduce_ring_cost,
                .run = allreduce_ring});
  registry.add({.operation = Operation::allreduce,
                .name = "segmented_ring",
                .summary = "a ring that reduces one segment of each block at a time",
                .formula = "(P-1)*((max(1, ceil(s/P - 1/2))+1)*a + 2*n/P*b)",
                .source = sources::open_mpi,
                .parameters = {{.name = "segment",
                                .help = "the part of a block in one message",
                                .type = Parameter::Type::size,
                                .values = {"1M"}}},
                .cost = allreduce_segmented_ring_cost,
                .run = allreduce_segmented_ring});
}

}  // namespace collsim
