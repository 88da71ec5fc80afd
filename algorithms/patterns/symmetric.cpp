// NCCL's symmetric kernels, in which every GPU writes straight into the buffers of all the others.
#include "algorithms/catalogue.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/ring.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// Each distance has its own tag, because a block writes to one peer after another.
Comm at_distance(const Comm& comm, int from, int to) {
  return comm.tagged(static_cast<std::uint64_t>((to - from + comm.size()) % comm.size()));
}

// Every rank sends each peer `part_for(peer)`, and sums what it gets in the order of the ranks.
template <class PartFor>
Task sum_from_all(Comm comm, PartFor part_for, Buffer result, Op op) {
  const Ring ring(comm);
  const Scratch sum = comm.scratch(result, result.count());
  Batch sends;
  for (int step = 1; step < comm.size(); ++step) {
    const int peer = ring.at(+step);
    sends.post(at_distance(comm, comm.rank(), peer).send(part_for(peer), peer));
  }
  const Buffer own = part_for(comm.rank());
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Comm group = at_distance(comm, rank, comm.rank());
    if (rank == comm.rank()) {
      if (rank > 0) co_await comm.reduce(sum, own, into(sum), op);
    } else if (rank == 0) {
      co_await group.recv(sum, rank);
    } else {
      const Buffer earlier = rank == 1 && comm.rank() == 0 ? own : Buffer(sum);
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
      comm, [pieces](int rank) { return pieces[rank]; }, call.output.split(pieces.parts)[block],
      call.op);
}

// Under LL there is one step, in which every rank sends its whole vector.
Task symmetric_allreduce(Comm comm, Call call, int block) {
  const int blocks = call.settings->integer("blocks");
  const Buffer input = call.input.split(blocks)[block];
  const Buffer output = call.output.split(blocks)[block];
  const bool has_one_step = call.settings->choice("protocol") == "ll";
  const Blocks shares = output.split(comm.size());
  const auto part_for = [=](int rank) { return has_one_step ? input : shares.over(input)[rank]; };
  co_await sum_from_all(comm, part_for, has_one_step ? output : shares[comm.rank()], call.op);
  if (!has_one_step) co_await write_to_all(comm, {shares});
}

template <Task (*Each)(Comm, Call, int)>
Task on_blocks(Comm comm, Call call) {
  using detail::Runtime;
  const auto protocol = static_cast<Protocol>(call.settings->number("protocol"));
  Batch blocks;
  for (int block = 0; block < call.settings->integer("blocks"); ++block) {
    const Comm hinted = Runtime::on_own_warps(comm.on_channel(block, protocol));
    blocks.post(Runtime::on_registered_buffers(hinted).fork(Each, call, block));
  }
  co_await blocks.drain();
}

}  // namespace

void add_symmetric_kernels(Registry& registry) {
  const auto add = [&](Operation operation, const char* formula, Task (*run)(Comm, Call)) {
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
                  .run = run,
                  .all_at_once = true});
  };
  add(Operation::allgather, "a + (P-1)/P*n*b", on_blocks<symmetric_allgather>);
  add(Operation::reduce_scatter, "a + (P-1)/P*n*b", on_blocks<symmetric_reduce_scatter>);
  add(Operation::allreduce, "2*(a + (P-1)/P*n*b)", on_blocks<symmetric_allreduce>);
}

}  // namespace collsim
