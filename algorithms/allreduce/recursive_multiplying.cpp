#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// The ranks that take part: a power of the radix, times a last, smaller factor.
int core_of(int ranks, int radix) {
  int power = 1;
  while (power <= ranks / radix) power *= radix;
  return ranks / power * power;
}

// Swaps `partial` with the ranks that differ from this one in one digit, and sums all into the
// output.
Task exchange_digit(Comm comm, Call call, Buffer partial, int distance, int width) {
  const Scratch inboxes =
      comm.scratch(partial, partial.count() * static_cast<std::uint64_t>(width - 1));
  const Blocks inbox = inboxes.split(width - 1);
  const int digit = comm.rank() / distance % width;
  const auto peer = [&](int offset) {
    return comm.rank() + ((digit + offset) % width - digit) * distance;
  };
  std::vector<Request> transfers;
  transfers.reserve(static_cast<std::size_t>(width));
  for (int offset = 1; offset < width; ++offset) {
    transfers.push_back(
        comm.sendrecv(partial, peer(offset), inbox[offset - 1], peer(width - offset)));
  }
  for (Request& transfer : transfers) co_await transfer;
  for (int block = 0; block < width - 1; ++block) {
    co_await comm.reduce(inbox[block], block == 0 ? partial : call.output, into(call.output),
                         call.op);
  }
}

// Recursive doubling in base k. Each extra rank sends its vector to a rank that takes part.
Task allreduce_multiplying(Comm comm, Call call) {
  const auto radix = call.settings->integer("radix");
  const int core = core_of(comm.size(), radix);
  if (comm.rank() >= core) {
    co_await comm.send(call.input, comm.rank() - core);
    co_await comm.recv(call.output, comm.rank() - core);
    co_return;
  }
  const int extra = comm.rank() + core;
  Buffer partial = call.input;
  if (extra < comm.size()) {
    co_await comm.recv_reduce(extra, partial, into(call.output), call.op);
    partial = call.output;
  }
  for (int distance = 1; distance < core; distance *= radix) {
    co_await exchange_digit(comm, call, partial, distance, std::min(radix, core / distance));
    partial = call.output;
  }
  co_await comm.copy(partial, into(call.output));
  if (extra < comm.size()) co_await comm.send(call.output, extra);
}

Cost allreduce_multiplying_cost(const CostModel& model, double bytes, const Settings& settings) {
  const auto radix = settings.integer("radix");
  const int core = core_of(model.ranks(), radix);
  Cost total;
  if (core < model.ranks())
    total = 2 * model.exchange(core, bytes, model.ranks() - core) + model.reduce_on_receipt(bytes);
  for (int distance = 1; distance < core; distance *= radix) {
    const int peers = std::min(radix, core / distance) - 1;
    total += model.burst(distance, peers, bytes, core) + peers * model.reduce(bytes);
  }
  return total;
}

}  // namespace

void add_allreduce_recursive_multiplying(Registry& registry) {
  registry.add(
      {.operation = Operation::allreduce,
       .name = "recursive_multiplying",
       .summary = "swaps the whole vector with k-1 ranks at a time; for the smallest messages",
       .formula = "logk(radix, P)*(a + (radix-1)*n*b)",
       .source = "Ruefenacht, Bull and Booth, EuroMPI 2016",
       .parameters = {radix_parameter({"4", "3"})},
       .cost = allreduce_multiplying_cost,
       .run = allreduce_multiplying});
}

}  // namespace collsim
