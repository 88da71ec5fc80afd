#include "tests/support/simulate.hpp"

#include "algorithms/core/operations.hpp"
#include "models/system/system_file.hpp"
#include "sim/plan/selector.hpp"
#include "sim/point/summary.hpp"

namespace collsim::test {

Rig::Rig(const std::string& system, const Words& overrides, const Machine::Shape& shape)
    : cluster(load_system(system, overrides)), machine(cluster, shape) {}

sim::Point Rig::point(const Variant& variant, Bytes size) const {
  Job job{.operation = variant.algorithm->operation,
          .nodes = machine.shape().nodes,
          .ranks_per_node = machine.shape().ranks_per_node,
          .datatype = Datatype::u8,
          .memory = cluster.gpus() > 0 ? Memory::gpu : Memory::host};
  job.count = count_for(job, size);
  job.offloads = sim::offloads_of(cluster);
  return plan::Selector{}.point_for({variant, job}, machine, false, {}, {});
}

double Rig::microseconds(Operation operation, const std::string& algorithm, Bytes size) const {
  return predict(point(builtin(operation, algorithm), size)).seconds * 1e6;
}

sim::Prediction Rig::run(Task (*program)(Comm, Call), Bytes size, bool is_cold) const {
  const Algorithm algorithm{.operation = Operation::sendrecv, .name = "mine", .run = program};
  sim::Point mine = point({&algorithm, {}}, size);
  mine.is_cold = is_cold;
  return predict(mine);
}

Route route_of(const Fabric& fabric, int from, int to, int from_rail, int to_rail) {
  Route route;
  fabric.router({}, 1)->route({NodeId{from}, from_rail}, {NodeId{to}, to_rail}, route);
  return route;
}

Counts counts_of(const Fabric& fabric) {
  const Fabric::DeviceCounts census = fabric.device_counts();
  return {census.nodes, census.switches, census.cables};
}

std::vector<sim::Prediction> predict_all(const std::vector<sim::Point>& points) {
  std::vector<sim::Prediction> predictions;
  sim::predict(points, 2,
               [&](std::size_t, const sim::Prediction& each) { predictions.push_back(each); });
  return predictions;
}

sim::Prediction predict(const sim::Point& point) { return predict_all({point}).at(0); }

}  // namespace collsim::test
