// Takes the place of platform.cpp in a build without SimGrid.
#include "models/base/errors.hpp"
#include "sim/simgrid/platform.hpp"

namespace collsim::sim {

struct Platform::Parts {};

Platform::Platform(const Machine& /*machine*/) {
  throw InputError(
      "this collsim was built without SimGrid, so it replays only with --loggops or --emu.");
}
Platform::~Platform() = default;

// NOLINTBEGIN: no Platform can exist, so these are never called
void Platform::run(const std::function<Time()>&, const std::function<void(Time)>&) {}
std::unique_ptr<FlowSolver> Platform::make_solver() { return nullptr; }
void Platform::set_bandwidth(LinkId, Bandwidth) {}
void Platform::on_bandwidth_change(const std::function<void(LinkId, Bandwidth)>&) {}
// NOLINTEND

}  // namespace collsim::sim
