#pragma once

#include <string>

#include "sim/simulation.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {

const Registry& builtins();
Variant builtin(Operation operation, const std::string& name);

// A system with one job's machine on it.
struct Rig {
  Rig(const std::string& system, const Words& overrides, const Machine::Shape& shape);

  // Of bytes, in GPU memory if there is any.
  [[nodiscard]] sim::Point point(const Variant& variant, Bytes size) const;
  [[nodiscard]] double microseconds(Operation operation, const std::string& algorithm,
                                    Bytes size) const;

  Cluster cluster;
  Machine machine;
};

std::vector<sim::Prediction> predict_all(const std::vector<sim::Point>& points);
sim::Prediction predict(const sim::Point& point);

}  // namespace collsim::test
