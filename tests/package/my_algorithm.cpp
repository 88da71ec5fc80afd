// Writes an algorithm with the installed headers alone, and checks it.
#include <collsim/registry.hpp>
#include <iostream>

namespace {

// Each rank passes the data on to the next, starting from the root.
collsim::Task chain(collsim::Comm comm, collsim::Call call) {
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  const int next = (comm.rank() + 1) % comm.size();
  if (comm.rank() != call.root) co_await comm.recv(call.output, previous);
  if (next != call.root) co_await comm.send(call.output, next);
}

}  // namespace

int main() {
  const collsim::CheckResult result =
      collsim::check({.operation = collsim::Operation::bcast, .name = "chain", .run = chain});
  std::cout << (result.passed ? "passed" : result.report) << '\n';
  return result.passed ? 0 : 1;
}
