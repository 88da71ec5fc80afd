#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/pairing.hpp"
#include "algorithms/patterns/pieces.hpp"
#include "algorithms/patterns/window.hpp"

namespace collsim {
namespace {

// One end of a message. What it need not wait for before it goes on is posted to `later`.
struct End {
  Buffer data;
  int peer;
  bool sends;
  const Settings* settings;
  Batch* later;
};
using Carry = Task (*)(Comm, End);

// The receiver says where the data goes, and the sender writes it there.
Task by_put(Comm comm, End end) {
  if (end.sends) {
    Remote target;
    co_await comm.attach(target, end.peer);
    end.later->post(comm.put(end.data, target));
  } else {
    co_await comm.expose(end.data, end.peer);
    co_await comm.wait_signal(end.peer);
  }
}

// The sender says where the data is, and the receiver reads it and says that it has.
Task by_get(Comm comm, End end) {
  if (end.sends) {
    co_await comm.expose(end.data, end.peer);
    co_await comm.wait_signal(end.peer);
  } else {
    Remote source;
    co_await comm.attach(source, end.peer);
    co_await comm.get(source, into(end.data));
    end.later->post(comm.signal(end.peer));
  }
}

Request whole_message(const Comm& comm, const End& end, const Buffer& data) {
  return end.sends ? comm.send(data, end.peer) : comm.recv(data, end.peer);
}

Task in_segments(Comm comm, End end) {
  const Blocks segments = end.data.segments(end.settings->size("segment"));
  Window window(end.settings->size("window"));
  for (int index = 0; index < segments.size(); ++index) {
    co_await window.room();
    window.post(whole_message(comm, end, segments[index]));
  }
  co_await window.drain();
}

Task in_stripes(Comm comm, End end) {
  const Blocks stripes = end.data.split(comm.rails());
  Batch rails;
  for (int rail = 0; rail < comm.rails(); ++rail)
    rails.post(whole_message(comm.on_rail(rail), end, stripes[rail]));
  co_await rails.drain();
}

Task stage_segment(Comm comm, End end, Buffer segment) {
  const Scratch stage = comm.scratch(segment, segment.count(), Memory::host);
  if (end.sends) co_await comm.copy(segment, into(stage));
  co_await whole_message(comm, end, stage);
  if (!end.sends) co_await comm.copy(stage, into(segment));
}

Task through_host(Comm comm, End end) {
  const Blocks segments = end.data.segments(end.settings->size("segment"));
  Window window(end.settings->size("window"));
  for (int index = 0; index < segments.size(); ++index) {
    co_await window.room();
    window.post(comm.fork(stage_segment, end, segments[index]));
  }
  co_await window.drain();
}

// A lone rank is both ends of a message, so its branches need a tag in common.
Request start_end(const Comm& comm, int message, Carry carry, const End& end) {
  return comm.fork([&](const Comm& /*branch*/) {
    return carry(comm.tagged(static_cast<std::uint64_t>(message)), end);
  });
}

Task pingpong_by(Comm comm, Call call, Carry carry) {
  const Pairing pair(comm.rank(), comm.size());
  Batch later;
  for (int leg = 0; leg < 2; ++leg) {
    Batch ends;
    if (leg == 0 ? pair.follows : pair.leads)
      ends.post(
          start_end(comm, leg, carry, {call.output, pair.peer, false, call.settings, &later}));
    if (leg == 0 ? pair.leads : pair.follows)
      ends.post(start_end(comm, leg, carry, {call.input, pair.peer, true, call.settings, &later}));
    co_await ends.drain();
  }
  co_await later.drain();
}

Task bandwidth_by(Comm comm, Call call, Carry carry) {
  const Pairing pair(comm.rank(), comm.size());
  const Blocks slots = call.output.split(bandwidth_window);
  Batch later;
  Batch ends;
  for (int slot = 0; slot < bandwidth_window; ++slot) {
    if (pair.follows)
      ends.post(
          start_end(comm, slot, carry, {slots[slot], pair.peer, false, call.settings, &later}));
    if (pair.leads)
      ends.post(start_end(comm, slot, carry, {call.input, pair.peer, true, call.settings, &later}));
  }
  co_await ends.drain();
  co_await later.drain();
}

struct Way {
  std::string name;
  std::string summary;
  std::string source;
  Carry carry;
  std::string pingpong_formula;
  std::string bandwidth_formula;
  double latencies = 1;  // of one segment
  std::vector<Parameter> parameters{};
};

// No way is said to beat `direct`, which has the system's own protocol.
void add_way(Registry& registry, const Way& way) {
  for (const Operation operation : {Operation::pingpong, Operation::bandwidth}) {
    const bool is_pingpong = operation == Operation::pingpong;
    const auto cost = [=](const CostModel& model, double bytes, const Settings& settings) {
      const Variant& direct = is_pingpong ? use<"pingpong/direct">() : use<"bandwidth/direct">();
      Cost total = direct.cost(model, bytes);
      if (way.carry == in_stripes) total.messages *= model.rails();
      double latencies = way.latencies;
      if (!way.parameters.empty()) {
        const double segments = segments_in(bytes, settings.size("segment"));
        total.messages *= segments;
        latencies = std::ceil(segments / settings.integer("window"));
      }
      total.seconds += (latencies - 1) * direct.cost(model, 0).seconds;
      return total;
    };
    registry.add({.operation = operation,
                  .name = way.name,
                  .summary = way.summary,
                  .formula = is_pingpong ? way.pingpong_formula : way.bandwidth_formula,
                  .source = way.source,
                  .parameters = way.parameters,
                  .cost = cost,
                  .run = [is_pingpong, carry = way.carry](Comm comm, Call call) {
                    return is_pingpong ? pingpong_by(comm, call, carry)
                                       : bandwidth_by(comm, call, carry);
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
  add_way(registry,
          {"put", "rendezvous, in which the sender writes", "Liu, Wu and Panda, IJPP 32(3), 2004",
           by_put, "2*a + n*b", "2*a/64 + n*b", 2});
  add_way(registry,
          {"get", "rendezvous, in which the receiver reads", "Sur, Jin, Chai and Panda, PPoPP 2006",
           by_get, "3*a + n*b", "3*a/64 + n*b", 3});
  add_way(registry, {"segmented", "segments, with a window of them in flight",
                     "Open MPI's pipeline protocol", in_segments, "ceil(s/window)*a + n*b",
                     "ceil(s/window)*a/64 + n*b", 1, pipeline("512K", "8")});
  add_way(registry, {"striped", "a stripe on each rail", sources::multi_rail, in_stripes, "a + n*b",
                     "a/64 + n*b"});
  add_way(registry, {"staged", "segments, copied through host memory at both ends",
                     "Wang and others, ISC 2011", through_host, "ceil(s/window)*a + n*b",
                     "ceil(s/window)*a/64 + n*b", 1, pipeline("512K", "4")});
}

}  // namespace collsim
