#include <collsim/plugin.hpp>

using namespace collsim;

Task relay(Comm comm, Call call) {
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  const int next = (comm.rank() + 1) % comm.size();
  const Blocks segments = call.output.segments(call.settings->size("segment"));

  Request sending;
  for (int index = 0; index < segments.size(); ++index) {
    if (comm.rank() != call.root) co_await comm.recv(segments[index], previous);
    co_await sending;  // the segment before, which left while this one came
    if (next != call.root) sending = comm.send(segments[index], next);
  }
  co_await sending;
}

COLLSIM_PLUGIN(registry) {
  registry.add({.operation = Operation::bcast,
                .name = "relay",
                .summary = "my first algorithm",
                .parameters = {{.name = "segment",
                                .type = Parameter::Type::size,
                                .values = {"256K"}}},
                .run = relay});
}
