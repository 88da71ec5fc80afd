#include "sim/simgrid/smpi.hpp"

#include <smpi/smpi.h>

#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>

namespace collsim::sim {
namespace {

namespace s4u = simgrid::s4u;

// SMPI adds these to each message on its way to the network model.
constexpr Bytes envelope_bytes = 16;

// Divides a message's time on an idle machine among the stages that SMPI has.
class SmpiCosts {
 public:
  struct Stages {
    Time send{};
    Time latency{};
    double bandwidth_factor = 1;
    Time receive{};
  };

  SmpiCosts(const Machine& machine, const SimGridPlatform& platform) : machine_(machine) {
    for (const SimGridPlatform::Host& host : platform.hosts())
      hosts_[s4u::Host::by_name(printable(host.name))] = &host;
  }

  Stages stages(Bytes bytes, const s4u::Host* source, const s4u::Host* target) {
    const auto [from, to] = SimGridPlatform::ends_of(*hosts_.at(source), *hosts_.at(target));
    machine_.route(from, to, route_);
    const MessageCosts costs =
        machine_.costs().message_costs({.locality = machine_.locality(from, to),
                                        .uncached = machine_.costs().uncached_share(bytes),
                                        .bytes = bytes},
                                       route_);
    Stages stages;
    // SMPI charges overheads only to eager messages.
    if (bytes < eager_threshold_) {
      stages.send = costs.post;
      stages.receive = costs.deliver;
    }
    const Bytes on_links = std::max<Bytes>(costs.wire_bytes, 1);
    stages.bandwidth_factor =
        static_cast<double>(bytes + envelope_bytes) / static_cast<double>(on_links);
    stages.latency = costs.idle_time(route_) - stages.send - stages.receive -
                     route_.narrowest().time_for(on_links);
    return stages;
  }

  // SMPI starts a transfer only when its receive is posted, but a real eager message leaves at
  // once. So `post_send` notes when it would have left, and `start_transfer` shortens its latency
  // to match.
  Time post_send(Bytes bytes, const s4u::Host* source, const s4u::Host* target) {
    const Time overhead = stages(bytes, source, target).send;
    if (bytes < eager_threshold_)
      departures_.emplace(Envelope{source, target, bytes}, smpi_now() + overhead);
    return overhead;
  }
  Time start_transfer(Bytes bytes, const s4u::Host* source, const s4u::Host* target) {
    Time latency = stages(bytes, source, target).latency;
    const Envelope envelope{source, target, bytes};
    if (const auto oldest = departures_.lower_bound(envelope);
        oldest != departures_.end() && oldest->first == envelope)
      latency -= std::max(Time{}, smpi_now() - departures_.extract(oldest).mapped());
    return std::max(Time{1}, latency);
  }

 private:
  using Envelope = std::tuple<const s4u::Host*, const s4u::Host*, Bytes>;

  const Machine& machine_;
  Bytes eager_threshold_ = smpi_eager_threshold(machine_);
  std::unordered_map<const s4u::Host*, const SimGridPlatform::Host*> hosts_;
  std::multimap<Envelope, Time> departures_;
  Route route_;
};

}  // namespace

void install_smpi_costs(const Machine& machine, const SimGridPlatform& platform) {
  const auto costs = std::make_shared<SmpiCosts>(machine, platform);
  auto* network = s4u::Engine::get_instance()->get_netzone_root()->get_network_model();
  network->set_lat_factor_cb([costs](double bytes, const s4u::Host* from, const s4u::Host* to,
                                     const std::vector<s4u::Link*>& links, const auto& /*zones*/) {
    double on_links = 0;
    for (const s4u::Link* link : links) on_links += link->get_latency();
    return to_seconds(costs->start_transfer(static_cast<Bytes>(bytes) - envelope_bytes, from, to)) /
           on_links;
  });
  network->set_bw_factor_cb([costs](double bytes, const s4u::Host* from, const s4u::Host* to,
                                    const auto& /*links*/, const auto& /*zones*/) {
    return costs->stages(static_cast<Bytes>(bytes) - envelope_bytes, from, to).bandwidth_factor;
  });
  for (const auto operation : {SmpiOperation::SEND, SmpiOperation::ISEND}) {
    smpi_register_op_cost_callback(operation, [costs](Bytes bytes, s4u::Host* from, s4u::Host* to) {
      return to_seconds(costs->post_send(bytes, from, to));
    });
  }
  smpi_register_op_cost_callback(
      SmpiOperation::RECV, [costs](Bytes bytes, s4u::Host* from, s4u::Host* to) {
        // A sender that has ended has no host.
        return from == nullptr ? 0 : to_seconds(costs->stages(bytes, from, to).receive);
      });
}

long smpi_actor() { return s4u::this_actor::get_pid(); }

Time smpi_now() { return from_seconds(s4u::Engine::get_clock()); }

void smpi_pause(Time duration) {
  if (duration > Time{}) s4u::this_actor::sleep_for(to_seconds(duration));
}

}  // namespace collsim::sim
