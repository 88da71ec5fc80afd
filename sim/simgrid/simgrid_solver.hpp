#pragma once

#include <unordered_set>

#include "sim/simgrid/clock_model.hpp"
#include "sim/simgrid/machine_zone.hpp"

namespace collsim::sim {

// Starts each flow as a SimGrid communication, so that SimGrid shares the links.
class SimGridSolver final : public FlowSolver {
 public:
  SimGridSolver(MachineZone& zone, ClockModel& model) : zone_(zone) {
    model.engine_has_flows = true;
    any_simgrid::EndedComm::on_completion_cb(
        [this, &model](const any_simgrid::EndedComm& activity) {
          try {
            on_end(activity);
          } catch (...) {
            model.fault = std::current_exception();
          }
        });
  }

  void update_rates() override { finished_.clear(); }

 private:
  struct Running {
    s4u::CommPtr comm;
    Flow* flow;
    bool is_endless;
  };

  // The engine also reports cancelled communications. It ends endless ones too, long after the run.
  void on_end(const s4u::Activity& activity) {
    auto entry = running_.extract(&activity);
    if (entry.empty()) return;
    const auto& [comm, flow, is_endless] = entry.mapped();
    finished_.push_back(comm);
    if (is_endless) return;
    ends_.schedule(*flow, std::max(ends_.now(), ExactTime{}.after(s4u::Engine::get_clock()).tick));
  }

  std::vector<RemainingFlow> withdraw_if(
      const std::function<bool(const Flow&)>& should_withdraw) override {
    std::vector<Running> picked;
    for (const auto& [activity, running] : running_) {
      if (should_withdraw(*running.flow)) picked.push_back(running);
    }
    std::ranges::sort(picked, {}, [](const Running& each) { return each.flow->serial; });
    std::vector<RemainingFlow> remaining;
    for (const auto& [comm, flow, is_endless] : picked) {
      const double left = std::max(1.0, std::round(comm->get_remaining()));
      remaining.push_back({flow, is_endless ? endless : static_cast<Bytes>(left)});
      running_.erase(comm.get());
      cancelled_.push_back(comm);
      comm->cancel();
    }
    return remaining;
  }

  // A communication's route is fixed, so those on a link that is scaled anew must start again.
  void add(Flow& flow, Bytes bytes) override {
    std::unordered_set<LinkId> rescaled;
    for (const LinkUse& use : flow.links) {
      if (zone_.scale_to_fit(use)) rescaled.insert(use.link);
    }
    const auto is_rescaled = [&](const LinkUse& use) { return rescaled.contains(use.link); };
    const auto is_affected = [&](const Flow& other) {
      return std::ranges::any_of(other.links, is_rescaled);
    };
    if (!rescaled.empty()) {
      for (const auto& [other, left] : withdraw_if(is_affected)) communicate(*other, left);
    }
    communicate(flow, bytes);
  }

  void communicate(Flow& flow, Bytes bytes) {
    zone_.expect(flow);
    const s4u::CommPtr comm =
        s4u::Comm::sendto_async(zone_.host(flow.from), zone_.host(flow.to), bytes);
    running_[comm.get()] = {comm, &flow, bytes == endless};
  }

  MachineZone& zone_;
  std::unordered_map<const s4u::Activity*, Running> running_;
  std::vector<s4u::CommPtr> finished_;   // kept until the engine is done with them
  std::vector<s4u::CommPtr> cancelled_;  // the engine visits them after the instant, so they stay
};

}  // namespace collsim::sim
