#include "algorithms/patterns/multi_rail.hpp"

#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {

Task on_every_rail(Comm comm, Call call) {
  const Blocks inputs = call.input.split(comm.rails());
  const Blocks outputs = call.output.split(comm.rails());
  Batch rails;
  for (int rail = 0; rail < comm.rails(); ++rail)
    rails.post(comm.on_rail(rail).fork(call.settings->algorithm("each"),
                                       call.with_buffers(inputs[rail], outputs[rail])));
  co_await rails.drain();
}

// It claims no gain, which depends on how far the other adapters are and on who else uses them.
Cost multi_rail_cost(const CostModel& model, double bytes, const Settings& settings) {
  const Variant& each = settings.algorithm("each");
  return {each.cost(model, bytes).seconds,
          model.rails() * each.cost(model, bytes / model.rails()).messages};
}

std::string multi_rail_refusal(const Job& job, const Settings& settings) {
  return inner_refusal(job, settings, "each", Part::whole);
}

}  // namespace collsim
