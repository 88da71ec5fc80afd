#include "sim/studies/critical_path.hpp"

#include <cmath>
#include <numeric>

#include "models/fabric/params.hpp"
#include "models/node/params.hpp"
#include "sim/studies/elapsed_time.hpp"

namespace collsim::studies {
namespace {

using detail::Action;
using drivers::ActionId;
using drivers::ActionRecord;
using sim::MessageRecord;

// Walks back from the end of the run. `charge` moves a cursor back in time and books the interval
// to one cause, so no time is counted twice. Each `trace` function returns the action to continue
// with.
class PathTracer {
 public:
  PathTracer(const sim::RunTrace& trace, const Machine& machine)
      : trace_(trace),
        machine_(machine),
        messages_(trace.actions.size()),
        cursor_(trace.slowest.end) {
    for (const MessageRecord& message : trace.messages) {
      messages_[message.sender] = &message;
      if (message.receiver != drivers::no_action) messages_[message.receiver] = &message;
    }
    for (const auto& [number, message] : trace.offloads) {
      const ActionRecord& record = trace.actions[number];
      const ActionRecord*& last = last_to_join_[{record.match_context, message.flow_start}];
      if (record.posted <= message.flow_start &&
          (last == nullptr || std::pair(record.posted, &record) > std::pair(last->posted, last)))
        last = &record;
    }
  }

  CriticalPath run() && {
    for (ActionId at = trace_.slowest.last;
         at != drivers::no_action && cursor_ > trace_.slowest.start;)
      at = step(at);
    charge(Cause::software, {});
    path_.messages = static_cast<std::uint64_t>(std::llround(messages_on_path_));
    return std::move(path_);
  }

 private:
  Time charge(Cause cause, Time from) {
    const Time before = cursor_;
    cursor_ = std::min(cursor_, std::max(from, trace_.slowest.start));
    const Time span = elapsed_.between(cursor_, before);
    path_.causes[static_cast<std::size_t>(cause)] += span;
    return span;
  }
  Time charge_up_to(Cause cause, Time max_span, Time from) {
    return charge(cause, std::max(from, cursor_ - max_span));
  }
  void charge_work(Cause cause, WorldRank rank, Time from) {
    path_.own_work[rank] += charge(cause, from);
  }
  // Books a processor's fixed overhead as software, and the rest of its work to the cause `rest`.
  void charge_handling(Cause rest, WorldRank rank, Time overhead, Time from) {
    charge_work(Cause::software, rank, std::max(from, cursor_ - overhead));
    charge_work(rest, rank, from);
  }

  ActionId step(ActionId number) {
    const ActionRecord& record = trace_.actions[number];
    if (const MessageRecord* message = messages_[number])
      return record.is_outgoing() ? trace_send(*message) : trace_receive(*message);
    if (record.kind == Action::offload) return offload(number);
    if (record.kind == Action::join) return record.cause;
    const Cause cause = record.kind == Action::copy ? Cause::copies : Cause::software;
    charge_work(record.kind == Action::reduce ? Cause::reduction : cause, record.rank,
                record.posted);
    return record.cause;
  }

  // An offload starts once its last member has posted, and a multicast once its root has.
  ActionId offload(ActionId number) {
    const ActionRecord& record = trace_.actions[number];
    const auto found = trace_.offloads.find(number);
    if (found == trace_.offloads.end() || record.posted > found->second.flow_start) {
      charge_work(Cause::copies, record.rank, record.posted);
      return record.cause;
    }
    const auto [flow_start, flow_end, alone] = found->second;
    charge_work(Cause::software, record.rank, flow_end);
    charge_up_to(Cause::serialisation, alone, flow_start);
    charge(Cause::contention, flow_start);
    const ActionRecord& last = *last_to_join_.at({record.match_context, flow_start});
    charge(Cause::latency, last.posted);
    return last.cause;
  }

  ActionId trace_send(const MessageRecord& message) {
    if (message.costs.is_buffered() || cursor_ < message.flow_end) return trace_post(message);
    if (const ActionRecord* receive = receiver_of(message);
        receive != nullptr && message.costs.on_channel && receive->posted > message.flow_end &&
        receive->posted <= cursor_) {
      charge(Cause::latency, receive->posted);
      return receive->cause;
    }
    charge(Cause::latency, message.flow_end);
    return trace_message(message);
  }

  ActionId trace_receive(const MessageRecord& message) {
    const ActionRecord& receive = trace_.actions[message.receiver];
    const Cause rest = receive.kind == Action::recv_reduce ? Cause::reduction : Cause::copies;
    charge_handling(receive.bytes == 0 ? Cause::software : rest, receive.rank,
                    std::min(message.costs.deliver, overhead_),
                    std::max(message.flow_end, receive.posted));
    return receive.posted > message.flow_end ? receive.cause : trace_message(message);
  }

  [[nodiscard]] const ActionRecord* receiver_of(const MessageRecord& message) const {
    return message.receiver == drivers::no_action ? nullptr : &trace_.actions[message.receiver];
  }

  ActionId trace_message(const MessageRecord& message) {
    messages_on_path_ += elapsed_.repeats_at(cursor_);
    const Time before = cursor_;
    charge_flow(message);
    const MessageCosts& costs = message.costs;
    const ActionRecord* receive = receiver_of(message);
    const bool has_handshake = message.rts_arrived && receive != nullptr;
    // Any time beyond the message's latencies was spent queueing at the NICs.
    const bool has_request = has_handshake || trace_.actions[message.sender].kind == Action::get;
    charge_up_to(Cause::latency,
                 costs.latency + (has_request ? costs.control_latency : Time{}) + costs.issue_time +
                     costs.proxy,
                 has_handshake ? message.rts_handled : message.posted);
    path_.in_adapter_queues +=
        charge(Cause::contention, has_handshake ? message.rts_handled : message.posted);
    if (message.from.node != message.to.node) {
      const Time span = elapsed_.between(
          message.from.on_gpu ? cursor_ : std::max(cursor_, before - cost_of_crossing(message)),
          before);
      path_.by_slot[message.from.slot] += span;
      if (message.to.slot != message.from.slot) path_.by_slot[message.to.slot] += span;
    }
    if (!has_handshake) return trace_post(message);
    const Time rts_arrived = message.rts_arrived.value_or(Time{});
    charge_work(Cause::software, receive->rank, std::max(rts_arrived, receive->posted));
    if (receive->posted > rts_arrived) return receive->cause;
    charge_up_to(Cause::latency, costs.control_latency + costs.issue_time, message.posted);
    path_.in_adapter_queues += charge(Cause::contention, message.posted);
    return trace_post(message);
  }

  [[nodiscard]] Time cost_of_crossing(const MessageRecord& message) const {
    const Bytes bytes = message.costs.wire_bytes;
    return socket_latency_ +
           std::max(socket_rate_.time_for(bytes) - port_rate_.time_for(bytes), Time{});
  }

  void charge_flow(const MessageRecord& message) {
    const Time alone =
        std::min(message.narrowest, message.costs.limit).time_for(message.costs.wire_bytes);
    if (message.from.node == message.to.node && !message.from.on_gpu && !message.to.on_gpu) {
      charge_work(Cause::copies, trace_.actions[message.sender].peer,
                  std::max(message.flow_start, cursor_ - alone));
    } else {
      const Time serialising = charge_up_to(Cause::serialisation, alone, message.flow_start);
      if (!message.hops.empty() && message.narrowest <= message.costs.limit)
        charge_link(message, serialising,
                    [](const Hop& hop) { return hop.share / hop.bandwidth.bytes_per_second; });
    }
    charge_link(message, charge(Cause::contention, message.flow_start),
                [&](const Hop& hop) { return busy_seconds(trace_, machine_, hop.link); });
    // Before its flow started, the message waited for earlier messages of its connection.
    charge(Cause::serialisation, message.first_byte);
  }

  void charge_link(const MessageRecord& message, Time span, const auto& weight) {
    if (span > Time{} && !message.hops.empty())
      path_.links[std::ranges::max(message.hops, {}, weight).link] += span;
  }

  ActionId trace_post(const MessageRecord& message) {
    const ActionRecord& send = trace_.actions[message.sender];
    charge_handling(send.bytes == 0 ? Cause::software : Cause::copies, send.rank,
                    message.costs.is_rendezvous() ? time_horizon : overhead_ + message.costs.fence,
                    send.posted);
    return send.cause;
  }

  const sim::RunTrace& trace_;
  const Machine& machine_;
  Time overhead_ = std::max(
      {machine_.costs().params().send_overhead(), machine_.costs().params().recv_overhead(),
       machine_.cluster().gpus() > 0 ? machine_.costs().params().gpu_message_overhead() : Time{}});
  Time socket_latency_ = machine_.cluster().system().get(param::socket_link_latency);
  Bandwidth socket_rate_ = machine_.cluster().system().get(param::socket_link_bandwidth);
  Bandwidth port_rate_ = machine_.cluster().system().get(param::link_bandwidth);
  std::vector<const MessageRecord*> messages_;  // by action
  std::map<std::pair<std::uint64_t, Time>, const ActionRecord*> last_to_join_;
  ElapsedTime elapsed_{trace_.skips};
  double messages_on_path_ = 0;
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

CriticalPath critical_path(const sim::RunTrace& trace, const Machine& machine) {
  return PathTracer(trace, machine).run();
}

double busy_seconds(const sim::RunTrace& trace, const Machine& machine, LinkId link) {
  const double bytes = trace.link_bytes[number(link)];
  return bytes == 0 ? 0 : bytes / machine.peak_bandwidth(link).bytes_per_second;
}

}  // namespace collsim::studies
