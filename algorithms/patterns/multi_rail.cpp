#include "algorithms/patterns/multi_rail.hpp"

#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/by_node.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

Task on_every_rail(Comm comm, Call call) {
  const Blocks inputs = call.input.split(comm.rails());
  const Blocks outputs = call.output.split(comm.rails());
  Batch rails;
  for (int rail = 0; rail < comm.rails(); ++rail)
    rails.post(comm.on_rail(rail).fork(call.settings->algorithm("each"),
                                       call.with_buffers(inputs[rail], outputs[rail])));
  co_await rails.drain();
}

// Assumes no speed-up, since any gain depends on the other adapters' distance and load.
Cost multi_rail_cost(const CostModel& model, double bytes, const Settings& settings) {
  const Variant& each = settings.algorithm("each");
  return {each.cost(model, bytes).seconds,
          model.rails() * each.cost(model, bytes / model.rails()).messages};
}

}  // namespace

Algorithm multi_rail_entry(Operation operation, const char* default_each) {
  return {.operation = operation,
          .name = "multi_rail",
          .summary = "a share of the data on each rail, all at once",
          .formula = "as each",
          .source = sources::multi_rail,
          .parameters = {algorithm_parameter("each", "the algorithm on a rail", operation,
                                             {default_each})},
          .refusal = sequence_refusal,
          .cost = multi_rail_cost,
          .run = on_every_rail};
}

}  // namespace collsim
