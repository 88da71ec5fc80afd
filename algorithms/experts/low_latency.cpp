// DeepEP's low-latency mode: one write for each pick, straight to the other end.
#include "algorithms/catalogue.hpp"
#include "algorithms/experts/expert_kernel.hpp"
#include "algorithms/patterns/node_grid.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// No rank knows how much it will get, so every rank follows its data with a count for every other.
// A count is a few bytes that steer nothing here, so the message is empty.
void post_final_counts(ExpertKernel& kernel, const Comm& comm, const Buffer& none,
                       Batch& requests) {
  for (const int peer : peers_from_here(comm)) {
    requests.post(kernel.recv(ExpertKernel::counts, none, peer));
    requests.post(kernel.send(ExpertKernel::counts, none, peer));
  }
}

Task dispatch_direct(Comm comm, Call call) {
  const TokenRouting& routing = *call.routing;
  ExpertKernel kernel(comm, call);
  const int rank = comm.rank();
  // The NIC reads and writes only these registered buffers.
  const Scratch outbox = comm.scratch(call.input, call.input.count());
  const Scratch inbox = comm.scratch(call.output, call.output.count());
  Batch requests;
  for (const TokenRouting::Pick& pick : routing.arrivals_at(rank)) {
    if (pick.source != rank)
      requests.post(kernel.recv(ExpertKernel::tokens, routing.rows_of(inbox, pick), pick.source));
  }
  for (int block = 0; block < routing.blocks(); ++block) {
    const Buffer packed = routing.block_of(outbox, block);
    co_await comm.copy(routing.block_of(call.input, block), into(packed));
    for (const TokenRouting::Pick& pick : routing.picks_of(rank, block)) {
      requests.post(pick.host == rank ? comm.copy(packed, into(routing.rows_of(inbox, pick)))
                                      : kernel.send(ExpertKernel::tokens, packed, pick.host));
    }
  }
  post_final_counts(kernel, comm, call.input.first(0), requests);
  co_await requests.drain();
  // Only the counts tell where each token belongs among its expert's rows.
  co_await comm.copy(inbox, into(call.output));
}

Task combine_direct(Comm comm, Call call) {
  const TokenRouting& routing = *call.routing;
  ExpertKernel kernel(comm, call);
  const NodeGrid domains = NodeGrid::of_domains(comm);
  const int rank = comm.rank();
  const int top_k = routing.spec().top_k;
  const Scratch outbox = comm.scratch(call.input, call.input.count());
  const Scratch inbox =
      comm.scratch(call.output, call.output.count() * static_cast<std::uint64_t>(top_k));
  // Layer i has the result of each token's pick i.
  const Blocks layers = inbox.split(top_k);
  Batch requests;
  for (int block = 0; block < routing.blocks(); ++block) {
    for (int layer = 0; const TokenRouting::Pick& pick : routing.picks_of(rank, block)) {
      const Buffer result = routing.block_of(layers[layer++], block);
      requests.post(pick.host == rank ? comm.copy(routing.rows_of(call.input, pick), into(result))
                                      : kernel.recv(ExpertKernel::tokens, result, pick.host));
    }
  }
  for (const TokenRouting::Pick& pick : routing.arrivals_at(rank)) {
    if (pick.source == rank) continue;
    const Buffer result = routing.rows_of(call.input, pick);
    // The NIC reads only a registered buffer, but a write over NVLink needs none.
    const bool is_near = domains.node_of(pick.source) == domains.node_of(rank);
    const Buffer packed = is_near ? result : routing.rows_of(outbox, pick);
    co_await comm.copy(result, into(packed));
    requests.post(kernel.send(ExpertKernel::tokens, packed, pick.source));
  }
  post_final_counts(kernel, comm, call.output.first(0), requests);
  co_await requests.drain();
  if (top_k == 1) co_await comm.copy(layers[0], into(call.output));
  for (int layer = 1; layer < top_k; ++layer)
    co_await comm.reduce(layer == 1 ? layers[0] : call.output, layers[layer], into(call.output),
                         call.op);
}

// The writes alone.
Cost direct_writes_cost(const CostModel& model, double bytes) {
  const TokenRouting& routing = model.routing();
  const double ranks = model.ranks();
  const double near = model.ranks_in_domain();
  const double top_k = routing.spec().top_k;
  const double to_each = imbalance_of(routing) * top_k * bytes / ranks;
  return model.spread((near - 1) * to_each, (ranks - near) * to_each,
                      (ranks - 1) * (1 + routing.blocks() * top_k / ranks));
}

Cost dispatch_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  const TokenRouting& routing = model.routing();
  return direct_writes_cost(model, bytes) +
         model.copy(imbalance_of(routing) * routing.spec().top_k * bytes);
}

Cost combine_direct_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return direct_writes_cost(model, bytes) +
         model.reduce((model.routing().spec().top_k - 1) * bytes);
}

}  // namespace

void add_experts_low_latency(Registry& registry) {
  const auto add = [&](Operation operation, const char* summary, decltype(Algorithm::cost) cost,
                       Task (*run)(Comm, Call)) {
    registry.add({.operation = operation,
                  .name = "direct",
                  .summary = summary,
                  .formula = "about a + (P-1)/P*top_k*n*b",
                  .source = sources::deep_ep,
                  .parameters = {ExpertKernel::thread_blocks_parameter("32")},
                  .cost = std::move(cost),
                  .run = run});
  };
  add(Operation::dispatch, "a token goes straight to each of its experts; for decoding",
      dispatch_direct_cost, dispatch_direct);
  add(Operation::combine, "each result goes straight to its token's rank; for decoding",
      combine_direct_cost, combine_direct);
}

}  // namespace collsim
