// Runs copies of an algorithm on shares of a vector, one through each port of a torus.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

// A copy starts along one of the dimensions, in one of the two directions.
struct TorusPort {
  int first_dimension = 0;
  bool is_mirrored = false;
};

Parameter ports_parameter();
int ports_for(const Settings& settings, std::size_t dimensions);

// Splits the call's buffers. A rank that is alone on its node gives each copy an adapter, in turn.
Task on_each_port(Comm comm, Call call, int ports, std::function<Task(Comm, Call, TorusPort)> copy);
// The copies that share a rank's busiest adapter.
inline int copies_on_rail(const CostModel& model, int ports) {
  return (ports + model.own_rails() - 1) / model.own_rails();
}

}  // namespace collsim
