#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  if (comm.rank() != call.root) {
    co_await comm.recv(call.output, call.root);
    co_return;
  }
  const Blocks blocks = call.input.split(comm.size());
  std::vector<Request> sends;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank != call.root) sends.push_back(comm.send(blocks[rank], rank));
  }
  co_await comm.copy(blocks[call.root], into(call.output));
  for (Request& send : sends) co_await send;
}

// alpha + (P-1)/P * n * beta
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.fan(bytes / model.ranks());
}

}  // namespace

const Algorithm& scatter_linear() {
  static const Algorithm entry{.operation = Operation::scatter,
                               .name = "linear",
                               .summary = "the root sends each rank its block",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
