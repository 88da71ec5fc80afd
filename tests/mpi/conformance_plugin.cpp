// The conformance suite as a plug-in. MPI has no collective that shifts a buffer, so each program
// that does becomes the step of a ring allgather.
#include "algorithms/patterns/ring.hpp"
#include "collsim/plugin.hpp"
#include "tests/support/conformance.hpp"

namespace collsim::test {
namespace {

Task allgather_by_shifts(const Algorithm* shift, Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.output_blocks(comm.size());
  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  for (int step = 0; step + 1 < comm.size(); ++step)
    co_await shift->run(comm,
                        call.with_buffers(blocks[ring.at(-step)], blocks[ring.at(-step - 1)]));
}

}  // namespace
}  // namespace collsim::test

COLLSIM_PLUGIN(registry) {
  using namespace collsim;
  for (const Algorithm& program : test::conformance_programs()) {
    Algorithm entry = program;
    entry.summary = "a conformance program";
    if (program.operation == Operation::sendrecv) {
      entry.operation = Operation::allgather;
      entry.run = std::bind_front(test::allgather_by_shifts, &program);
    }
    registry.add(entry);
  }
}
