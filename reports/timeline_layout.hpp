// Where a timeline draws each operation and each message.
#pragma once

#include "algorithms/drivers/action_tracer.hpp"
#include "traces/replay/workload.hpp"

namespace collsim::reports {

struct TimelineLayout {
  struct Slice {
    const drivers::ActionRecord* record;
    Time start;
    Time end;
    bool is_completion = false;  // the rest of a send, after other operations have been drawn
  };
  struct Arrow {
    int sender;
    Time start;
    int receiver;
    Time end;
  };

  std::vector<Slice> slices;
  std::vector<Arrow> arrows;
};

// The slices of a rank never overlap. A viewer binds each end of an arrow to the slice that it
// falls in, so an arrow starts inside its send and ends inside its receive.
TimelineLayout lay_out_timeline(int ranks, const std::vector<drivers::ActionRecord>& actions);

// Spans of one rank and one kind that do not overlap.
struct SpanTrack {
  int rank = 0;
  std::string_view name;
  std::vector<const replay::Span*> spans{};
};

// In the order of ranks, and then computation, collectives and messages.
std::vector<SpanTrack> lay_out_spans(const std::vector<replay::Span>& spans);

}  // namespace collsim::reports
