#pragma once

#include <bit>
#include <cmath>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <unordered_map>

#include "models/base/errors.hpp"
#include "sim/engine/flow_solver.hpp"
#include "sim/simgrid/versions.hpp"

namespace collsim::sim {

// The machine as a SimGrid zone. Hosts and links are created on first use. Each flow brings its own
// route, so the zone has no routing table.
class MachineZone final : public simgrid::kernel::routing::NetZoneImpl {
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
  bool scale_to_fit(const LinkUse& use) {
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
  void get_local_route(const simgrid::kernel::routing::NetPoint* /*source*/,
                       const simgrid::kernel::routing::NetPoint* /*destination*/,
                       simgrid::kernel::routing::Route* into, double* /*latency*/) override {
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

}  // namespace collsim::sim
