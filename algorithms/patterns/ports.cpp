#include "algorithms/patterns/ports.hpp"

#include "algorithms/catalogue.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {

Parameter ports_parameter() {
  return choice_parameter("ports",
                          "with all, a share of the vector goes each way along each dimension",
                          {"one", "all"});
}

int ports_for(const Settings& settings, std::size_t dimensions) {
  return settings.choice("ports") == "all" ? 2 * std::max(1, static_cast<int>(dimensions)) : 1;
}

Task on_each_port(Comm comm, Call call, int ports,
                  std::function<Task(Comm, Call, TorusPort)> copy) {
  // A GPU's other adapters are usually too far from it to be worth using.
  const bool names_rails =
      ports > 1 && detail::Runtime::has_one_rank_per_node(comm) &&
      (call.output.memory() == Memory::host || !comm.torus_dimensions().empty());
  Batch running;
  for (int port = 0; port < ports; ++port) {
    const Call share =
        call.with_buffers(call.input.split(ports)[port], call.output.split(ports)[port]);
    const Comm hinted = names_rails ? comm.on_rail(port % comm.rails()) : comm;
    running.post(hinted.fork(copy, share, TorusPort{port / 2, port % 2 == 1}));
  }
  co_await running.drain();
}

}  // namespace collsim
