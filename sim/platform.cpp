#include "sim/platform.hpp"

#include <fmt/core.h>

#include <bit>
#include <csignal>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <unordered_map>

namespace collsim::sim {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

s4u::Engine& start_engine() {
  // SimGrid's defaults model TCP, and round times to a nanosecond.
  std::vector<std::string> words{"collsim",
                                 "--log=root.thres:warning",
                                 "--cfg=network/model:CM02",
                                 "--cfg=network/crosstraffic:0",
                                 "--cfg=network/TCP-gamma:1e30",
                                 "--cfg=surf/precision:1e-13",
                                 "--cfg=maxmin/precision:1e-9"};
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

// A host for each endpoint and a link for each of the machine's, made when SimGrid first needs
// them. Routes come from the machine, so there is no table of them.
class MachineZone final : public routing::NetZoneImpl {
 public:
  // The engine seals the root zone and its children when it starts, and a sealed zone takes no new
  // host. So this one stands outside that tree, and borrows its models.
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
      host = create_host(name, {1.0})->seal();
      endpoints_[host->get_netpoint()] = endpoint;
    }
    return host;
  }

  // With no latency: the stock solver weighs a flow by its inverse, and the caller has paid it.
  s4u::Link* link(LinkId id) {
    s4u::Link*& link = links_[id];
    if (link == nullptr) {
      link = create_link(std::to_string(number(id)), {machine_.bandwidth(id).bytes_per_second})
                 ->seal();
    }
    return link;
  }
  static LinkId id_of(const s4u::Link& link) {
    return static_cast<LinkId>(std::stoul(link.get_name()));
  }

 private:
  void get_local_route(const routing::NetPoint* source, const routing::NetPoint* destination,
                       routing::Route* into, double* /*latency*/) override {
    machine_.route(endpoints_.at(source), endpoints_.at(destination), route_);
    for (const LinkId id : route_.links) into->link_list_.push_back(link(id)->get_impl());
  }

  const Machine& machine_;
  std::unordered_map<std::uint64_t, s4u::Host*> hosts_;
  std::unordered_map<const routing::NetPoint*, Endpoint> endpoints_;
  std::unordered_map<LinkId, s4u::Link*> links_;
  Route route_;
};

// Tells the engine when our next event is due. The engine's clock is a double, which loses
// picoseconds after an hour, so when it steps to one of our events we take that event's own time.
class EventModel final : public simgrid::kernel::resource::Model {
 public:
  explicit EventModel(EventQueue& queue) : Model("collsim"), queue_(queue) {}

  double next_occurring_event(double /*now*/) override {
    next_ = fault ? std::nullopt : queue_.next_time();
    return next_ ? to_seconds(*next_ - queue_.now()) : -1;
  }

  void update_actions_state(double now, double delta) override {
    if (fault) return;
    // An exception must not unwind through the engine.
    try {
      if (next_ && delta >= to_seconds(*next_ - queue_.now())) {
        queue_.advance_to(*next_);
        play_instant();
      } else {
        queue_.advance_to(
            std::clamp(from_seconds(now), queue_.now(), next_.value_or(time_horizon)));
      }
    } catch (...) {
      fault = std::current_exception();
    }
  }

  std::function<void()> play_instant;
  std::exception_ptr fault;

 private:
  EventQueue& queue_;
  std::optional<Time> next_;
};

class StockSharing final : public Sharing {
 public:
  StockSharing(MachineZone& zone, EventQueue& queue) : zone_(zone) {
    s4u::Activity::on_completion_cb([this, &queue](const s4u::Activity& activity) {
      queue.schedule(*flows_.at(&activity), queue.now());
    });
  }

  void start(Flow& flow, Bytes bytes) override {
    s4u::CommPtr comm = s4u::Comm::sendto_async(zone_.host(flow.from), zone_.host(flow.to), bytes);
    flows_[comm.get()] = &flow;
    comms_[&flow] = std::move(comm);
  }
  void finish(Flow& flow) override { flows_.erase(comms_.extract(&flow).mapped().get()); }
  void settle() override {}

 private:
  MachineZone& zone_;
  std::unordered_map<const s4u::Activity*, Flow*> flows_;
  std::unordered_map<const Flow*, s4u::CommPtr> comms_;
};

}  // namespace

struct Platform::Parts {
  s4u::Engine& engine;
  MachineZone* zone;  // never freed, since the engine refers to it for as long as the process lasts
  EventQueue& queue;
  std::shared_ptr<EventModel> model;
};

Platform::Platform(const Machine& machine, EventQueue& queue) {
  s4u::Engine& engine = start_engine();
  const s4u::NetZone* root = s4u::create_empty_zone("world")->seal();
  parts_ = std::make_unique<Parts>(Parts{engine, new MachineZone(machine, *root->get_impl()), queue,
                                         std::make_shared<EventModel>(queue)});
  engine.add_model(parts_->model);
}

Platform::~Platform() = default;

void Platform::run(const std::function<void()>& play_instant) {
  struct Start final : Event {
    void fire() override {}
  } start;
  parts_->queue.schedule(start, Time{});
  parts_->model->play_instant = play_instant;
  parts_->engine.run();
  if (parts_->model->fault) std::rethrow_exception(parts_->model->fault);
}

std::unique_ptr<Sharing> Platform::make_stock_sharing() {
  return std::make_unique<StockSharing>(*parts_->zone, parts_->queue);
}

void Platform::set_bandwidth(LinkId link, Bandwidth bandwidth) {
  parts_->zone->link(link)->set_bandwidth(bandwidth.bytes_per_second);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the engine must exist
void Platform::on_bandwidth_change(const std::function<void(LinkId, Bandwidth)>& listener) {
  s4u::Link::on_bandwidth_change_cb([listener](const s4u::Link& link) {
    listener(MachineZone::id_of(link), Bandwidth{link.get_bandwidth()});
  });
}

}  // namespace collsim::sim
