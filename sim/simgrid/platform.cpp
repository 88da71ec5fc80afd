#include "sim/simgrid/platform.hpp"

#include <csignal>

#include "sim/simgrid/simgrid_solver.hpp"

namespace collsim::sim {
namespace {

s4u::Engine& start_engine() {
  // SimGrid's defaults model TCP, and round times to a nanosecond.
  std::vector<std::string> words{"collsim",
                                 "--log=root.thres:warning",
                                 "--cfg=network/model:CM02",
                                 "--cfg=network/crosstraffic:0",
                                 "--cfg=network/TCP-gamma:1e30",
                                 "--cfg=" + precision_setting(finest_precision),
                                 fmt::format("--cfg={}:1e-9", any_simgrid::work_precision)};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  auto count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  static s4u::Engine engine(&count, arguments.data());
  // SimGrid's handler would list its actors, of which there are none.
  (void)std::signal(SIGINT, SIG_DFL);
  return engine;
}

}  // namespace

struct Platform::Parts {
  s4u::Engine& engine;
  MachineZone* zone;  // never freed, since the engine refers to it for as long as the process lasts
  std::shared_ptr<ClockModel> model;
};

Platform::Platform(const Machine& machine) {
  s4u::Engine& engine = start_engine();
  parts_ = std::make_unique<Parts>(Parts{engine,
                                         new MachineZone(machine, any_simgrid::root_zone(engine)),
                                         std::make_shared<ClockModel>()});
  engine.add_model(parts_->model);
}

Platform::~Platform() = default;

void Platform::run(const std::function<Time()>& next_instant,
                   const std::function<void(Time)>& run_instant) {
  parts_->model->next_instant = next_instant;
  parts_->model->run_instant = run_instant;
  parts_->engine.run();
  if (parts_->model->fault) std::rethrow_exception(parts_->model->fault);
}

std::unique_ptr<FlowSolver> Platform::make_solver() {
  return std::make_unique<SimGridSolver>(*parts_->zone, *parts_->model);
}

void Platform::set_bandwidth(LinkId link, Bandwidth bandwidth) {
  parts_->zone->set_bandwidth(link, bandwidth);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the engine must exist
void Platform::on_bandwidth_change(const std::function<void(LinkId, Bandwidth)>& listener) {
  s4u::Link::on_bandwidth_change_cb([listener](const s4u::Link& link) {
    listener(MachineZone::id_of(link), Bandwidth{link.get_bandwidth()});
  });
}

}  // namespace collsim::sim
