#include "sim/studies/critical_path.hpp"

#include <numeric>

#include "models/fabric/params.hpp"
#include "models/node/params.hpp"

namespace collsim::studies {
namespace {

using detail::Action;
using drivers::Deed;
using drivers::DeedNumber;
using sim::Trip;

// Goes back from the end. Each step accounts for the time down to some moment, so none is counted
// twice, and each returns the deed to go on with.
class Walk {
 public:
  Walk(const sim::Journal& journal, const Machine& machine)
      : journal_(journal),
        machine_(machine),
        trips_(journal.deeds.size()),
        cursor_(journal.slowest.end) {
    for (const Trip& trip : journal.trips) {
      trips_[trip.sender] = &trip;
      if (trip.receiver != drivers::no_deed) trips_[trip.receiver] = &trip;
    }
    for (const auto& [number, trip] : journal.offloads) {
      const Deed& deed = journal.deeds[number];
      const Deed*& last = last_to_join_[{deed.channel, trip.flow_start}];
      if (deed.posted <= trip.flow_start &&
          (last == nullptr || std::pair(deed.posted, &deed) > std::pair(last->posted, last)))
        last = &deed;
    }
  }

  CriticalPath run() && {
    for (DeedNumber at = journal_.slowest.last;
         at != drivers::no_deed && cursor_ > journal_.slowest.start;)
      at = step(at);
    charge(Cause::software, {});
    return std::move(path_);
  }

 private:
  Time charge(Cause cause, Time from) {
    const Time span = std::max(cursor_ - std::max(from, journal_.slowest.start), Time{});
    cursor_ -= span;
    path_.causes[static_cast<std::size_t>(cause)] += span;
    return span;
  }
  Time charge_up_to(Cause cause, Time most, Time from) {
    return charge(cause, std::max(from, cursor_ - most));
  }
  void work(Cause cause, WorldRank rank, Time from) { path_.own_work[rank] += charge(cause, from); }
  // A processor's fixed cost for a message, and then what grows with the data.
  void handle(Cause rest, WorldRank rank, Time overhead, Time from) {
    work(Cause::software, rank, std::max(from, cursor_ - overhead));
    work(rest, rank, from);
  }

  DeedNumber step(DeedNumber number) {
    const Deed& deed = journal_.deeds[number];
    if (const Trip* trip = trips_[number])
      return deed.is_outgoing() ? end_of_send(*trip) : end_of_receive(*trip);
    if (deed.kind == Action::offload) return offload(number);
    if (deed.kind == Action::join) return deed.cause;
    const Cause cause = deed.kind == Action::copy ? Cause::copies : Cause::software;
    work(deed.kind == Action::reduce ? Cause::reduction : cause, deed.rank, deed.posted);
    return deed.cause;
  }

  // It starts once the last member has come; a multicast, once its root has.
  DeedNumber offload(DeedNumber number) {
    const Deed& deed = journal_.deeds[number];
    const auto found = journal_.offloads.find(number);
    if (found == journal_.offloads.end() || deed.posted > found->second.flow_start) {
      work(Cause::copies, deed.rank, deed.posted);
      return deed.cause;
    }
    const auto [flow_start, flow_end, alone] = found->second;
    work(Cause::software, deed.rank, flow_end);
    charge_up_to(Cause::serialisation, alone, flow_start);
    charge(Cause::contention, flow_start);
    const Deed& last = *last_to_join_.at({deed.channel, flow_start});
    charge(Cause::latency, last.posted);
    return last.cause;
  }

  DeedNumber end_of_send(const Trip& trip) {
    if (trip.passage.buffered || cursor_ < trip.flow_end) return posting(trip);
    if (const Deed* receive = receiver_of(trip); receive != nullptr && trip.passage.holds_slot &&
                                                 receive->posted > trip.flow_end &&
                                                 receive->posted <= cursor_) {
      charge(Cause::latency, receive->posted);
      return receive->cause;
    }
    charge(Cause::latency, trip.flow_end);
    return travel(trip);
  }

  DeedNumber end_of_receive(const Trip& trip) {
    const Deed& receive = journal_.deeds[trip.receiver];
    const Cause rest = receive.kind == Action::recv_reduce ? Cause::reduction : Cause::copies;
    handle(receive.bytes == 0 ? Cause::software : rest, receive.rank,
           std::min(trip.passage.deliver, overhead_), std::max(trip.flow_end, receive.posted));
    return receive.posted > trip.flow_end ? receive.cause : travel(trip);
  }

  [[nodiscard]] const Deed* receiver_of(const Trip& trip) const {
    return trip.receiver == drivers::no_deed ? nullptr : &journal_.deeds[trip.receiver];
  }

  DeedNumber travel(const Trip& trip) {
    ++path_.messages;
    const Time before = cursor_;
    flow(trip);
    const Passage& passage = trip.passage;
    const Deed* receive = receiver_of(trip);
    const bool is_answered = trip.announced && receive != nullptr;
    // What it takes beyond its latencies, it has queued for at the adapters.
    const bool asks = is_answered || journal_.deeds[trip.sender].kind == Action::get;
    charge_up_to(Cause::latency,
                 passage.latency + (asks ? passage.control : Time{}) + passage.issue,
                 is_answered ? trip.answered : trip.left);
    path_.in_adapter_queues += charge(Cause::contention, is_answered ? trip.answered : trip.left);
    if (trip.from.node != trip.to.node) {
      const Time span =
          trip.from.on_gpu ? before - cursor_ : std::min(before - cursor_, cost_of_crossing(trip));
      path_.seats[trip.from.slot] += span;
      if (trip.to.slot != trip.from.slot) path_.seats[trip.to.slot] += span;
    }
    if (!is_answered) return posting(trip);
    const Time announced = trip.announced.value_or(Time{});
    work(Cause::software, receive->rank, std::max(announced, receive->posted));
    if (receive->posted > announced) return receive->cause;
    charge_up_to(Cause::latency, passage.control + passage.issue, trip.left);
    path_.in_adapter_queues += charge(Cause::contention, trip.left);
    return posting(trip);
  }

  [[nodiscard]] Time cost_of_crossing(const Trip& trip) const {
    const Bytes bytes = trip.passage.wire_bytes;
    return socket_latency_ +
           std::max(socket_rate_.time_for(bytes) - port_rate_.time_for(bytes), Time{});
  }

  void flow(const Trip& trip) {
    const Time alone =
        std::min(trip.narrowest, trip.passage.limit).time_for(trip.passage.wire_bytes);
    if (trip.from.node == trip.to.node && !trip.from.on_gpu && !trip.to.on_gpu) {
      work(Cause::copies, journal_.deeds[trip.sender].peer,
           std::max(trip.flow_start, cursor_ - alone));
    } else {
      const Time serialising = charge_up_to(Cause::serialisation, alone, trip.flow_start);
      if (!trip.hops.empty() && trip.narrowest <= trip.passage.limit)
        blame(trip, serialising,
              [](const Hop& hop) { return hop.share / hop.bandwidth.bytes_per_second; });
    }
    blame(trip, charge(Cause::contention, trip.flow_start),
          [&](const Hop& hop) { return busy_seconds(journal_, machine_, hop.link); });
    // It has waited for earlier messages of its own connection.
    charge(Cause::serialisation, trip.reached);
  }

  void blame(const Trip& trip, Time span, const auto& weight) {
    if (span > Time{} && !trip.hops.empty())
      path_.links[std::ranges::max(trip.hops, {}, weight).link] += span;
  }

  DeedNumber posting(const Trip& trip) {
    const Deed& send = journal_.deeds[trip.sender];
    handle(send.bytes == 0 ? Cause::software : Cause::copies, send.rank,
           trip.passage.rendezvous ? time_horizon : overhead_ + trip.passage.fence, send.posted);
    return send.cause;
  }

  const sim::Journal& journal_;
  const Machine& machine_;
  Time overhead_ = std::max(
      {machine_.costs().figures().send_overhead(), machine_.costs().figures().recv_overhead(),
       machine_.cluster().gpus() > 0 ? machine_.costs().figures().gpu_message_overhead() : Time{}});
  Time socket_latency_ = machine_.cluster().system().get(param::socket_link_latency);
  Bandwidth socket_rate_ = machine_.cluster().system().get(param::socket_link_bandwidth);
  Bandwidth port_rate_ = machine_.cluster().system().get(param::link_bandwidth);
  std::vector<const Trip*> trips_;  // by deed
  std::map<std::pair<std::uint64_t, Time>, const Deed*> last_to_join_;
  Time cursor_;
  CriticalPath path_;
};

}  // namespace

const Names& cause_names() {
  static const Names names{"software",   "latency", "serialisation",
                           "contention", "copies",  "reduction"};
  return names;
}

Time CriticalPath::total() const { return std::accumulate(causes.begin(), causes.end(), Time{}); }

CriticalPath critical_path(const sim::Journal& journal, const Machine& machine) {
  return Walk(journal, machine).run();
}

double busy_seconds(const sim::Journal& journal, const Machine& machine, LinkId link) {
  const double bytes = journal.link_bytes[number(link)];
  return bytes == 0 ? 0 : bytes / machine.peak_bandwidth(link).bytes_per_second;
}

}  // namespace collsim::studies
