// NCCL's symmetric kernels, in which every GPU writes straight into the buffers of all the others.
#include "algorithms/catalogue.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/node_grid.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// Each distance has its own tag, because a block writes to one peer after another.
Comm at_distance(const Comm& comm, int from, int to) {
  return comm.tagged(static_cast<std::uint64_t>((to - from + comm.size()) % comm.size()));
}

// Every rank sends each peer `part_for(peer)`, and sums what it gets, starting with `first`'s part.
template <class PartFor>
Task sum_from_all(Comm comm, PartFor part_for, int first, Buffer result, Op op) {
  const Ring ring(comm);
  const Scratch sum = comm.scratch(result, result.count());
  Batch sends;
  for (int step = 1; step < comm.size(); ++step) {
    const int peer = ring.at(+step);
    sends.post(at_distance(comm, comm.rank(), peer).send(part_for(peer), peer));
  }
  const Buffer own = part_for(comm.rank());
  for (int step = 0; step < comm.size(); ++step) {
    const int rank = (first - step + comm.size()) % comm.size();
    const Comm group = at_distance(comm, rank, comm.rank());
    if (rank == comm.rank()) {
      if (step > 0) co_await comm.reduce(sum, own, into(sum), op);
    } else if (step == 0) {
      co_await group.recv(sum, rank);
    } else {
      const Buffer earlier = step == 1 && comm.rank() == first ? own : Buffer(sum);
      co_await group.recv_reduce(rank, earlier, into(sum), op);
    }
  }
  co_await sends.drain();
  co_await comm.copy(comm.size() == 1 ? own : Buffer(sum), into(result));
}

Task write_to_all(Comm comm, Pieces blocks) {
  const Ring ring(comm);
  Batch transfers;
  for (int step = 1; step < comm.size(); ++step) {
    transfers.post(
        at_distance(comm, 0, step)
            .sendrecv(blocks[comm.rank()], ring.at(+step), blocks[ring.at(-step)], ring.at(-step)));
  }
  co_await transfers.drain();
}

Pieces pieces_of(const Buffer& whole, const Comm& comm, const Call& call, int block) {
  return {whole.split(comm.size()), call.settings->integer("blocks"), block};
}

Task symmetric_allgather(Comm comm, Call call, int block) {
  const Pieces pieces = pieces_of(call.output, comm, call, block);
  co_await comm.copy(call.input.split(pieces.parts)[block], into(pieces[comm.rank()]));
  co_await write_to_all(comm, pieces);
}

Task symmetric_reduce_scatter(Comm comm, Call call, int block) {
  const Pieces pieces = pieces_of(call.input, comm, call, block);
  return sum_from_all(
      comm, [pieces](int rank) { return pieces[rank]; }, comm.rank(),
      call.output.split(pieces.parts)[block], call.op);
}

// Under LL there is one step, in which every rank sends its whole vector. All ranks then sum in the
// same order, so that their results are equal.
Task symmetric_allreduce(Comm comm, Call call, int block) {
  const int blocks = call.settings->integer("blocks");
  const Buffer input = call.input.split(blocks)[block];
  const Buffer output = call.output.split(blocks)[block];
  const bool has_one_step = call.settings->choice("protocol") == "ll";
  const Blocks shares = output.split(comm.size());
  const auto part_for = [=](int rank) { return has_one_step ? input : shares.over(input)[rank]; };
  co_await sum_from_all(comm, part_for, has_one_step ? 0 : comm.rank(),
                        has_one_step ? output : shares[comm.rank()], call.op);
  if (!has_one_step) co_await write_to_all(comm, {shares});
}

template <Task (*Each)(Comm, Call, int)>
Task on_blocks(Comm comm, Call call) {
  using detail::Runtime;
  const auto protocol = static_cast<Protocol>(call.settings->number("protocol"));
  // Thread blocks reach only their own NVLink domain, so a larger job sends ordinary messages.
  const bool is_one_domain = NodeGrid::of_domains(comm).nodes() == 1;
  Batch blocks;
  for (int block = 0; block < call.settings->integer("blocks"); ++block) {
    const Comm hinted = Runtime::on_own_warps(comm.on_channel(block, protocol));
    blocks.post(
        (is_one_domain ? Runtime::on_registered_buffers(hinted) : comm).fork(Each, call, block));
  }
  co_await blocks.drain();
}

Cost on_each_block(Cost cost, const Settings& settings) {
  return {cost.seconds, cost.messages * settings.integer("blocks")};
}

Cost symmetric_allgather_cost(const CostModel& model, double bytes, const Settings& settings) {
  return on_each_block(all_pairs_cost(model, bytes, settings), settings);
}

// A receiver takes the parts in turn, so only those that are sent eagerly overlap.
Cost symmetric_reduce_scatter_cost(const CostModel& model, double bytes, const Settings& settings) {
  const int at_once = model.is_eager(bytes / model.ranks()) ? model.ranks() : 1;
  return on_each_block(overlapped_cost(model, bytes, at_once), settings) +
         model.reduce_on_receipt(bytes);
}

Cost symmetric_allreduce_cost(const CostModel& model, double bytes, const Settings& settings) {
  if (settings.choice("protocol") == "ll")
    return symmetric_reduce_scatter_cost(model, bytes * model.ranks(), settings);
  return symmetric_reduce_scatter_cost(model, bytes, settings) +
         symmetric_allgather_cost(model, bytes, settings);
}

}  // namespace

void add_symmetric_kernels(Registry& registry) {
  const auto add = [&](Operation operation, const char* formula, decltype(Algorithm::cost) cost,
                       Task (*run)(Comm, Call)) {
    registry.add({.operation = operation,
                  .name = "symmetric",
                  .summary = "NCCL's symmetric kernel: every GPU writes to all the others at once",
                  .formula = formula,
                  .source = sources::nccl,
                  .parameters = {{.name = "blocks",
                                  .help = "thread blocks, each with a share of the data",
                                  .values = {"2"},
                                  .most = max_channels},
                                 choice_parameter("protocol", "how GPUs signal", {"simple", "ll"})},
                  .cost = std::move(cost),
                  .run = run,
                  .all_at_once = true});
  };
  add(Operation::allgather, "a + (P-1)/P*n*b", symmetric_allgather_cost,
      on_blocks<symmetric_allgather>);
  add(Operation::reduce_scatter, "(P-1)*(a + n/P*b)", symmetric_reduce_scatter_cost,
      on_blocks<symmetric_reduce_scatter>);
  add(Operation::allreduce, "P*a + 2*(P-1)/P*n*b", symmetric_allreduce_cost,
      on_blocks<symmetric_allreduce>);
}

}  // namespace collsim
