#pragma once

#include <string>

#include "sim/run/simulation.hpp"
#include "tests/support/builtins.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {

// A system with one job's machine on it.
struct Rig {
  Rig(const std::string& system, const Words& overrides, const Machine::Shape& shape);

  // Of bytes, in GPU memory if there is any.
  [[nodiscard]] sim::Point point(const Variant& variant, Bytes size) const;
  [[nodiscard]] double microseconds(Operation operation, const std::string& algorithm,
                                    Bytes size) const;
  [[nodiscard]] sim::Prediction run(Task (*program)(Comm, Call), Bytes size,
                                    bool is_cold = false) const;

  Cluster cluster;
  Machine machine;
};

Route route_of(const Fabric& fabric, int from, int to, int from_rail = 0, int to_rail = 0);
// Nodes, switches and cables.
using Counts = std::array<std::int64_t, 3>;
Counts counts_of(const Fabric& fabric);

std::vector<sim::Prediction> predict_all(const std::vector<sim::Point>& points);
sim::Prediction predict(const sim::Point& point);

}  // namespace collsim::test
