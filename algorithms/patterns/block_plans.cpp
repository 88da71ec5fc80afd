#include "algorithms/patterns/block_plans.hpp"

#include <cmath>

#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/hypercube.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

// The ranks that `rank` reaches from that step on.
BlockList reached_by_swing(const Swing& swing, int rank, int step, int ranks) {
  BlockList reached{rank};
  for (; 2 << step <= ranks; ++step) {
    for (std::size_t index = 0, known = reached.size(); index < known; ++index)
      reached.push_back(swing.peer(reached[index], step));
  }
  return reached;
}

std::uint64_t blocks_in_chunk(std::uint64_t chunk, std::uint64_t block_bytes) {
  return chunk == 0 || block_bytes == 0 ? UINT64_MAX
                                        : std::max<std::uint64_t>(1, chunk / block_bytes);
}

}  // namespace

// A binomial tree for each block, with the near dimensions first.
std::vector<BlockExchange> pat_exchanges(const Comm& comm, const Buffer& whole,
                                         const Settings& settings) {
  const std::uint64_t max_blocks =
      blocks_in_chunk(settings.size("chunk"), whole.split(comm.size())[0].bytes());
  const Ring ring(comm);
  std::vector<BlockExchange> exchanges;
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    for (int offset = 0; offset + distance < comm.size(); offset += 2 * distance) {
      if (offset == 0 || exchanges.back().outgoing.size() == max_blocks)
        exchanges.push_back({{}, ring.at(+distance), {}, ring.at(-distance)});
      exchanges.back().outgoing.push_back(ring.at(offset + distance));
      exchanges.back().incoming.push_back(ring.at(offset));
    }
  }
  return exchanges;
}

std::vector<BlockExchange> swing_exchanges(const Comm& comm) {
  const Swing swing(comm.size(), detail::Runtime::torus_grid(comm));
  std::vector<BlockExchange> exchanges;
  for (int step = 0; 2 << step <= comm.size(); ++step) {
    const int peer = swing.peer(comm.rank(), step);
    exchanges.push_back({reached_by_swing(swing, peer, step + 1, comm.size()), peer,
                         reached_by_swing(swing, comm.rank(), step + 1, comm.size()), peer});
  }
  return exchanges;
}

Parameter pat_parameter() {
  return {.name = "chunk",
          .help = "the most in one message, but at least a block; 0 for no limit",
          .type = Parameter::Type::size,
          .values = {"0"},
          .least = 0};
}

Task reduce_scatter_by_exchanges(Comm comm, Call call, std::vector<BlockExchange> exchanges) {
  const Scratch partial = comm.scratch(call.input, call.input.count());
  const Blocks blocks = partial.split(comm.size());
  co_await comm.copy(call.input, into(partial));
  for (BlockExchange& exchange : exchanges) {
    const Task step = exchange_blocks(comm, blocks, std::move(exchange), &call.op);
    co_await step;
  }
  co_await comm.copy(blocks[comm.rank()], into(call.output));
}

Task allgather_by_exchanges(Comm comm, Call call, std::vector<BlockExchange> exchanges) {
  const Blocks blocks = call.output_blocks(comm.size());
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  for (auto exchange = exchanges.rbegin(); exchange != exchanges.rend(); ++exchange) {
    const Task step = exchange_blocks(comm, blocks,
                                      {std::move(exchange->incoming), exchange->from,
                                       std::move(exchange->outgoing), exchange->to});
    co_await step;
  }
}

Cost pat_cost(const CostModel& model, double bytes, const Settings& settings) {
  const double block = bytes / model.ranks();
  const auto most = static_cast<double>(
      blocks_in_chunk(settings.size("chunk"), static_cast<std::uint64_t>(block)));
  Cost total;
  for (int distance = 1; distance < model.ranks(); distance *= 2) {
    const int blocks = (model.ranks() + distance - 1) / (2 * distance);
    const double messages = std::ceil(blocks / most);
    total += messages * model.shift(distance, blocks * block / messages);
    if (messages < blocks) total += model.copy(2 * blocks * block);
  }
  return total;
}

Cost swing_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return halving_cost(model, Hypercube::Order::swing, bytes, false) + model.copy(2 * bytes);
}

Cost bine_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  if (model.ranks() == 1) return {};
  return halving_cost(model, Hypercube::Order::swing, bytes, false) +
         model.exchange(model.ranks() / 2, bytes / model.ranks(), model.ranks() - 1);
}

std::vector<CirculantRound> circulant_rounds(int ranks) {
  std::vector<CirculantRound> rounds;
  for (int slots = ranks; slots > 1; slots = (slots + 1) / 2)
    rounds.push_back({(slots + 1) / 2, slots});
  return rounds;
}

Cost circulant_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  Cost total = model.copy(bytes);
  for (const auto [skip, slots] : circulant_rounds(model.ranks()))
    total += model.shift(skip, (slots - skip) * bytes / model.ranks());
  return total;
}

}  // namespace collsim
