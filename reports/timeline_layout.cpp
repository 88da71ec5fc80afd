#include "reports/timeline_layout.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace collsim::reports {
namespace {

using drivers::ActionRecord;

// Perfetto rounds to nanoseconds, and an arrow must still fall inside its slice.
constexpr Time arrow_margin = std::chrono::nanoseconds(2);

// The send of each receive.
std::map<const ActionRecord*, const ActionRecord*> match_messages(
    const std::vector<ActionRecord>& actions) {
  std::map<std::tuple<std::uint64_t, WorldRank, WorldRank>, std::deque<const ActionRecord*>> sent;
  for (const ActionRecord& record : actions) {
    if (record.is_outgoing())
      sent[{record.match_context, record.rank, record.peer}].push_back(&record);
  }
  std::map<const ActionRecord*, const ActionRecord*> sends;
  for (const ActionRecord& record : actions) {
    if (!record.is_incoming()) continue;
    std::deque<const ActionRecord*>& queue = sent[{record.match_context, record.peer, record.rank}];
    if (queue.empty()) continue;
    sends[&record] = queue.front();
    queue.pop_front();
  }
  return sends;
}

// A send is drawn when it is posted and again when it completes; anything else when it completes.
struct DrawEvent {
  enum class Kind : std::uint8_t { completion, send_completion, send_post };
  Time time;
  Kind kind;
  const ActionRecord* record;
};

std::vector<DrawEvent> draw_events(
    const std::vector<ActionRecord>& actions,
    const std::map<const ActionRecord*, const ActionRecord*>& sends) {
  using enum DrawEvent::Kind;
  std::vector<DrawEvent> events;
  for (const ActionRecord& record : actions) {
    const bool is_empty_pause =
        record.kind == detail::Action::pause && record.ended == record.posted;
    if (record.kind == detail::Action::join || is_empty_pause) continue;
    if (record.is_outgoing()) {
      events.push_back({record.posted, send_post, &record});
      if (record.ended > record.posted) events.push_back({record.ended, send_completion, &record});
      continue;
    }
    // The clocks of real ranks differ, so a message may seem to arrive before it is sent.
    const auto send = sends.find(&record);
    const Time earliest = send == sends.end() ? record.ended : send->second->posted + Time{1};
    events.push_back({std::max(record.ended, earliest), completion, &record});
  }
  std::ranges::stable_sort(
      events, {}, [](const DrawEvent& event) { return std::pair(event.time, event.kind); });
  return events;
}

}  // namespace

TimelineLayout lay_out_timeline(int ranks, const std::vector<ActionRecord>& actions) {
  struct Track {
    Time free_from{};
    std::size_t last_slice = 0;
  };
  std::vector<Track> tracks(static_cast<std::size_t>(ranks));
  const std::map<const ActionRecord*, const ActionRecord*> sends = match_messages(actions);
  std::map<const ActionRecord*, Time> arrow_starts;
  TimelineLayout layout;
  for (const auto& [time, kind, record] : draw_events(actions, sends)) {
    Track& track = tracks[static_cast<std::size_t>(record->rank)];
    const Time start = std::max(record->posted, track.free_from);
    Time end = std::max(start, time);
    const bool completes_send = kind == DrawEvent::Kind::send_completion;
    if (completes_send && end == start) continue;
    if (completes_send && layout.slices[track.last_slice].record == record) {
      layout.slices[track.last_slice].end = track.free_from = end;
      continue;
    }
    if (kind == DrawEvent::Kind::send_post) {
      arrow_starts[record] = start + arrow_margin;
      end = start + 2 * arrow_margin;
    } else if (const auto send = sends.find(record); send != sends.end()) {
      const Time sent = arrow_starts.at(send->second);
      end = std::max({end, start + 2 * arrow_margin, sent + 2 * arrow_margin});
      layout.arrows.push_back(
          {number(record->peer), sent, number(record->rank), end - arrow_margin});
    }
    track = {end, layout.slices.size()};
    layout.slices.push_back({record, start, end, completes_send});
  }
  return layout;
}

std::vector<SpanTrack> lay_out_spans(const std::vector<replay::Span>& spans) {
  constexpr std::array<std::string_view, 3> names{"computation", "collectives", "messages"};
  const auto kind_of = [](const replay::Span& span) -> std::size_t {
    using replay::Activity;
    if (span.activity >= Activity::first_row) return 1;
    return span.activity == Activity::send || span.activity == Activity::receive ? 2 : 0;
  };
  std::map<std::pair<int, std::size_t>, std::vector<const replay::Span*>> by_kind;
  for (const replay::Span& span : spans) by_kind[{span.rank, kind_of(span)}].push_back(&span);
  std::vector<SpanTrack> tracks;
  for (auto& [key, alike] : by_kind) {
    std::ranges::stable_sort(alike, {}, &replay::Span::start);
    const auto first = std::ssize(tracks);
    for (const replay::Span* span : alike) {
      auto track = std::find_if(tracks.begin() + first, tracks.end(), [&](const SpanTrack& each) {
        return each.spans.back()->end <= span->start;
      });
      if (track == tracks.end()) track = tracks.insert(track, {key.first, names.at(key.second)});
      track->spans.push_back(span);
    }
  }
  return tracks;
}

}  // namespace collsim::reports
