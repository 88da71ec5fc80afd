// Uses the installed headers and library alone.
#include <cmath>
#include <collsim/predict.hpp>
#include <future>
#include <iostream>

namespace {

// Each rank passes the data on to the next, starting from the root.
collsim::Task relay(collsim::Comm comm, collsim::Call call) {
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  const int next = (comm.rank() + 1) % comm.size();
  if (comm.rank() != call.root) co_await comm.recv(call.output, previous);
  if (next != call.root) co_await comm.send(call.output, next);
}

collsim::Task idle(collsim::Comm /*comm*/, collsim::Call /*call*/) { co_return; }

collsim::Question bcast_by(const collsim::Algorithm& algorithm, int nodes) {
  return {.operation = "bcast",
          .system = "ideal",
          .nodes = nodes,
          .size = 1'000'000,
          .algorithm = algorithm.name,
          .algorithms = {algorithm}};
}

template <class Error>
bool is_refused(const collsim::Question& question, std::string_view words) {
  try {
    collsim::predict(question);
  } catch (const Error& error) {
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

}  // namespace

int main() {
  int failures = 0;
  const auto expect = [&](bool holds, const char* what) {
    if (holds) return;
    std::cerr << "failed: " << what << '\n';
    ++failures;
  };
  const collsim::Algorithm right{
      .operation = collsim::Operation::bcast, .name = "relay", .run = relay};
  const collsim::Algorithm wrong{
      .operation = collsim::Operation::bcast, .name = "idle", .run = idle};
  expect(collsim::check(right).passed, "the check");
  expect(is_refused<std::runtime_error>(bcast_by(wrong, 4), "idle"), "a wrong algorithm");
  expect(is_refused<std::invalid_argument>(bcast_by(right, -1), "nodes"), "bad input");
  expect(is_refused<std::invalid_argument>(
             {.operation = "bcast", .system = "ideal", .size = 8, .algorithm = "all"}, "answers"),
         "several answers");
  expect(collsim::predict({.operation = "bcast",
                           .system = "hdr-cpu",
                           .set = {"nic.dc.latency=1us"},
                           .nodes = 2,
                           .size = 8})
                 .warnings.size() == 1,
         "a key with no effect");

  // On `ideal`, each hop takes two cables of 1 us, and then 80 us at 100 Gb/s.
  std::vector<std::future<collsim::Answer>> answers;
  for (int nodes = 2; nodes < 10; ++nodes)
    answers.push_back(std::async(std::launch::async, collsim::predict, bcast_by(right, nodes)));
  for (auto& future : answers) {
    const collsim::Answer answer = future.get();
    expect(std::abs(answer.seconds - (answer.nodes - 1) * 82e-6) < 1e-11, "the time");
  }

  // For the caller to compare with the program's.
  std::cout.precision(12);
  std::cout << collsim::predict({.operation = "allreduce",
                                 .system = "dgx-h100",
                                 .nodes = 4,
                                 .size = 1 << 26,
                                 .library = "nccl"})
                       .seconds *
                   1e6
            << '\n';
  return failures;
}
