#include "sim/simgrid/platform.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <unordered_map>
#include <unordered_set>

#include "models/base/errors.hpp"
#include "sim/simgrid/versions.hpp"

namespace collsim::sim {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

constexpr double finest_precision = ExactTime::slack * 1e-12;
std::string precision_setting(double seconds) {
  return fmt::format("{}:{}", any_simgrid::time_precision, seconds);
}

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

// The machine as a SimGrid zone. Hosts and links are created on first use. Each flow brings its own
// route, so the zone has no routing table.
class MachineZone final : public routing::NetZoneImpl {
 public:
  // The engine seals the root zone and its children when it starts, and a sealed zone takes no new
  // host. So this zone stays outside that tree, and borrows the root's models.
  MachineZone(const Machine& machine, const NetZoneImpl& root)
      : NetZoneImpl("machine"), machine_(machine) {
    set_network_model(root.get_network_model());
    set_cpu_pm_model(root.get_cpu_pm_model());
    set_cpu_vm_model(root.get_cpu_vm_model());
    set_disk_model(root.get_disk_model());
    set_host_model(root.get_host_model());
  }

  s4u::Host* host(Endpoint endpoint) {
    s4u::Host*& host = hosts_[std::bit_cast<std::uint64_t>(endpoint)];
    if (host == nullptr) {
      const std::string name =
          fmt::format("node{}.{}{}.rail{}", number(endpoint.node), endpoint.on_gpu ? "gpu" : "core",
                      endpoint.slot, endpoint.rail);
      host = (this->*any_simgrid::add_host)(name, {1.0})->seal();
    }
    return host;
  }

  void set_bandwidth(LinkId id, Bandwidth bandwidth) {
    ScaledLink& link = link_of(id);
    link.bandwidth = bandwidth;
    link.update();
  }
  // Scales the link until `use` is a whole number of crossings. True if that changed its scale.
  bool make_whole(const LinkUse& use) {
    constexpr int max_scale = 1 << 12;
    constexpr double tolerance = 1e-5;
    ScaledLink& link = link_of(use.link);
    for (int scale = link.scale; scale <= max_scale; scale += link.scale) {
      const double crossings = static_cast<double>(use.share) * scale;
      if (std::abs(crossings - std::round(crossings)) > tolerance * crossings) continue;
      if (std::exchange(link.scale, scale) == scale) return false;
      link.update();
      return true;
    }
    throw InputError(
        "--sharing simgrid cannot express how these routes divide {}, as that takes over {} equal "
        "parts.\n  Use --sharing fast.",
        machine_.name_of(use.link), max_scale);
  }
  // The flow that the engine is about to route.
  void expect(const Flow& flow) { expected_ = &flow; }

  static LinkId id_of(const s4u::Link& link) {
    return static_cast<LinkId>(std::stoul(link.get_name()));
  }

 private:
  // SimGrid's flows cross a link a whole number of times. So a link that carries a third of a flow
  // becomes three times as fast, and a flow that it carries whole crosses it three times.
  struct ScaledLink {
    s4u::Link* link = nullptr;
    Bandwidth bandwidth;
    int scale = 1;

    void update() const { link->set_bandwidth(bandwidth.bytes_per_second * scale); }
  };

  // Links have no latency, because SimGrid's solver would weigh flows by it. The protocols add
  // latency.
  ScaledLink& link_of(LinkId id) {
    ScaledLink& scaled = links_[id];
    if (scaled.link == nullptr) {
      scaled.bandwidth = machine_.bandwidth(id);
      scaled.link = (this->*any_simgrid::add_link)(std::to_string(number(id)),
                                                   {scaled.bandwidth.bytes_per_second})
                        ->seal();
    }
    return scaled;
  }

  // A link that is listed twice carries twice the bytes. A flow's rate limit becomes a link of its
  // own.
  void get_local_route(const routing::NetPoint* /*source*/,
                       const routing::NetPoint* /*destination*/, routing::Route* into,
                       double* /*latency*/) override {
    for (const LinkUse& use : expected_->links) {
      const ScaledLink& scaled = link_of(use.link);
      const double crossings = std::round(static_cast<double>(use.share) * scaled.scale);
      into->link_list_.insert(into->link_list_.end(), static_cast<std::size_t>(crossings),
                              scaled.link->get_impl());
    }
    if (expected_->limit.unlimited()) return;
    const double rate = expected_->limit.bytes_per_second;
    s4u::Link*& cap = limits_[rate];
    if (cap == nullptr) {
      cap = (this->*any_simgrid::add_link)(fmt::format("limit{}", rate), {rate})
                ->set_sharing_policy(s4u::Link::SharingPolicy::FATPIPE)
                ->seal();
    }
    into->link_list_.push_back(cap->get_impl());
  }

  const Machine& machine_;
  std::unordered_map<std::uint64_t, s4u::Host*> hosts_;
  std::unordered_map<LinkId, ScaledLink> links_;
  std::unordered_map<double, s4u::Link*> limits_;
  const Flow* expected_ = nullptr;
};

// A SimGrid model that advances the engine's clock to collsim's events. That clock is a
// double, which loses picoseconds after an hour, so events run at their own integer times.
class ClockModel final : public simgrid::kernel::resource::Model {
 public:
  ClockModel() : Model("collsim") {}

  double next_occurring_event(double now) override {
    next_ = has_begun_ ? next_instant() : Time{};
    step_ = fault || next_ == EventQueue::never ? -1 : std::max(0.0, to_seconds(next_) - now);
    return std::exchange(precision_changed_, false) ? 0 : step_;
  }

  void update_actions_state(double now, double delta) override {
    if (engine_has_flows) keep_precision_above_rounding(now);
    if (step_ < 0 || delta < step_) return;
    // The engine reports the flows that end in a step only after the step, so one empty step
    // follows.
    if (engine_has_flows && !std::exchange(has_waited_, true)) return;
    has_waited_ = false;
    has_begun_ = true;
    // An exception must not unwind through the engine.
    try {
      run_instant(next_);
      for (int left = engine_has_flows ? 0 : instants_per_step - 1; left > 0; --left) {
        const Time next = next_instant();
        if (next == EventQueue::never) break;
        run_instant(next);
      }
    } catch (...) {
      fault = std::current_exception();
    }
  }

  std::function<Time()> next_instant;
  std::function<void(Time)> run_instant;
  bool engine_has_flows = false;
  std::exception_ptr fault;

 private:
  // A step of the engine costs as much as a message, so one that has no flow to end covers many
  // instants.
  static constexpr int instants_per_step = 256;

  // SimGrid never ends a flow if the clock misses its end by more than the timing precision. So
  // that precision must grow with the clock's rounding error.
  void keep_precision_above_rounding(double now) {
    if (now * 1e-15 <= precision_) return;
    precision_ = now * 2e-15;
    precision_changed_ = true;
    s4u::Engine::set_config(precision_setting(precision_));
  }

  Time next_{};
  double step_ = -1;
  double precision_ = finest_precision;
  bool precision_changed_ = false;  // the engine needs an empty step to adopt it
  bool has_begun_ = false;          // the instant at time 0 has run
  bool has_waited_ = false;         // the empty step before this instant has been taken
};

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
      if (zone_.make_whole(use)) rescaled.insert(use.link);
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
