#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/pairing.hpp"
#include "algorithms/patterns/pieces.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// One side of a message. Requests that need not complete before the next step go to `deferred`.
struct MessageSide {
  Buffer data;
  int peer;
  bool sends;
  const Settings* settings;
  Batch* deferred;
};
using ProtocolStep = Task (*)(Comm, MessageSide);

// Write rendezvous: the receiver sends its address, and the sender puts the data.
Task by_put(Comm comm, MessageSide side) {
  if (side.sends) {
    Remote target;
    co_await comm.attach(target, side.peer);
    side.deferred->post(comm.put(side.data, target));
  } else {
    co_await comm.expose(side.data, side.peer);
    co_await comm.wait_signal(side.peer);
  }
}

// Read rendezvous: the sender sends its address, and the receiver gets the data and acknowledges.
Task by_get(Comm comm, MessageSide side) {
  if (side.sends) {
    co_await comm.expose(side.data, side.peer);
    co_await comm.wait_signal(side.peer);
  } else {
    Remote source;
    co_await comm.attach(source, side.peer);
    co_await comm.get(source, into(side.data));
    side.deferred->post(comm.signal(side.peer));
  }
}

Request whole_message(const Comm& comm, const MessageSide& side, const Buffer& data) {
  return side.sends ? comm.send(data, side.peer) : comm.recv(data, side.peer);
}

Task in_stripes(Comm comm, MessageSide side) {
  const Blocks stripes = side.data.split(comm.rails());
  Batch rails;
  for (int rail = 0; rail < comm.rails(); ++rail)
    rails.post(whole_message(comm.on_rail(rail), side, stripes[rail]));
  co_await rails.drain();
}

Task stage_segment(Comm comm, MessageSide side, Buffer segment) {
  const Scratch stage = comm.scratch(segment, segment.count(), Memory::host);
  if (side.sends) co_await comm.copy(segment, into(stage));
  co_await whole_message(comm, side, stage);
  if (!side.sends) co_await comm.copy(stage, into(segment));
}

template <bool ThroughHost>
Task in_segments(Comm comm, MessageSide side) {
  const Blocks segments = side.data.segments(side.settings->size("segment"));
  Window window(side.settings->size("window"));
  for (int index = 0; index < segments.size(); ++index) {
    co_await window.room();
    if constexpr (ThroughHost) {
      window.post(comm.fork(stage_segment, side, segments[index]));
    } else {
      window.post(whole_message(comm, side, segments[index]));
    }
  }
  co_await window.drain();
}

// A lone rank is both ends of a message, so its branches need a tag in common.
Request start_side(const Comm& comm, int message, ProtocolStep step, const MessageSide& side) {
  return comm.fork([&](const Comm& /*branch*/) {
    return step(comm.tagged(static_cast<std::uint64_t>(message)), side);
  });
}

Task pingpong_by(Comm comm, Call call, ProtocolStep step) {
  const Pairing pair(comm.rank(), comm.size());
  Batch deferred;
  for (int leg = 0; leg < 2; ++leg) {
    Batch sides;
    if (leg == 0 ? pair.follows : pair.leads)
      sides.post(
          start_side(comm, leg, step, {call.output, pair.peer, false, call.settings, &deferred}));
    if (leg == 0 ? pair.leads : pair.follows)
      sides.post(
          start_side(comm, leg, step, {call.input, pair.peer, true, call.settings, &deferred}));
    co_await sides.drain();
  }
  co_await deferred.drain();
}

Task bandwidth_by(Comm comm, Call call, ProtocolStep step) {
  const Pairing pair(comm.rank(), comm.size());
  const Blocks slots = call.output.split(bandwidth_window);
  Batch deferred;
  Batch sides;
  for (int slot = 0; slot < bandwidth_window; ++slot) {
    if (pair.follows)
      sides.post(
          start_side(comm, slot, step, {slots[slot], pair.peer, false, call.settings, &deferred}));
    if (pair.leads)
      sides.post(
          start_side(comm, slot, step, {call.input, pair.peer, true, call.settings, &deferred}));
  }
  co_await sides.drain();
  co_await deferred.drain();
}

struct ProtocolEntry {
  std::string name;
  std::string summary;
  std::string source;
  ProtocolStep step;
  std::string pingpong_formula;
  std::string bandwidth_formula;
  double latencies = 1;  // of one segment
  std::vector<Parameter> parameters{};
};

// No protocol's cost is below that of `direct`, which uses the system's own protocol.
void add_protocol(Registry& registry, const ProtocolEntry& entry) {
  for (const Operation operation : {Operation::pingpong, Operation::bandwidth}) {
    const bool is_pingpong = operation == Operation::pingpong;
    const auto cost = [=](const CostModel& model, double bytes, const Settings& settings) {
      const Variant& direct = is_pingpong ? use<"pingpong/direct">() : use<"bandwidth/direct">();
      Cost total = direct.cost(model, bytes);
      if (entry.step == in_stripes) total.messages *= model.rails();
      double latencies = entry.latencies;
      if (!entry.parameters.empty()) {
        const double segments = segments_in(bytes, settings.size("segment"));
        total.messages *= segments;
        latencies = std::ceil(segments / settings.integer("window"));
      }
      total.seconds += (latencies - 1) * direct.cost(model, 0).seconds;
      return total;
    };
    registry.add({.operation = operation,
                  .name = entry.name,
                  .summary = entry.summary,
                  .formula = is_pingpong ? entry.pingpong_formula : entry.bandwidth_formula,
                  .source = entry.source,
                  .parameters = entry.parameters,
                  .cost = cost,
                  .run = [is_pingpong, step = entry.step](Comm comm, Call call) {
                    return is_pingpong ? pingpong_by(comm, call, step)
                                       : bandwidth_by(comm, call, step);
                  }});
  }
}

}  // namespace

void add_point_to_point_protocols(Registry& registry) {
  const auto pipeline = [](const std::string& segment, const std::string& window) {
    return std::vector{
        segment_parameter({segment}),
        Parameter{
            .name = "window", .help = "segments in flight", .values = {window}, .most = 4096}};
  };
  add_protocol(registry,
               {"put", "rendezvous, in which the sender writes",
                "Liu, Wu and Panda, IJPP 32(3), 2004", by_put, "2*a + n*b", "2*a/64 + n*b", 2});
  add_protocol(registry,
               {"get", "rendezvous, in which the receiver reads",
                "Sur, Jin, Chai and Panda, PPoPP 2006", by_get, "3*a + n*b", "3*a/64 + n*b", 3});
  add_protocol(registry,
               {"segmented", "segments, with a window of them in flight",
                "Open MPI's pipeline protocol", in_segments<false>, "ceil(s/window)*a + n*b",
                "ceil(s/window)*a/64 + n*b", 1, pipeline("512K", "8")});
  add_protocol(registry, {"striped", "a stripe on each rail", sources::multi_rail, in_stripes,
                          "a + n*b", "a/64 + n*b"});
  add_protocol(registry, {"staged", "segments, copied through host memory at both ends",
                          "Wang and others, ISC 2011", in_segments<true>, "ceil(s/window)*a + n*b",
                          "ceil(s/window)*a/64 + n*b", 1, pipeline("512K", "4")});
}

}  // namespace collsim
