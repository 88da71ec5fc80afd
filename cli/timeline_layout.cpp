#include "cli/timeline_layout.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace collsim::cli {
namespace {

using drivers::Deed;

// Perfetto rounds to nanoseconds, and an arrow must still fall inside its slice.
constexpr Time arrow_margin = std::chrono::nanoseconds(2);

// The send of each receive.
std::map<const Deed*, const Deed*> match_messages(const std::vector<Deed>& deeds) {
  std::map<std::tuple<std::uint64_t, WorldRank, WorldRank>, std::deque<const Deed*>> sent;
  for (const Deed& deed : deeds) {
    if (deed.is_outgoing()) sent[{deed.channel, deed.rank, deed.peer}].push_back(&deed);
  }
  std::map<const Deed*, const Deed*> sends;
  for (const Deed& deed : deeds) {
    if (!deed.is_incoming()) continue;
    std::deque<const Deed*>& queue = sent[{deed.channel, deed.peer, deed.rank}];
    if (queue.empty()) continue;
    sends[&deed] = queue.front();
    queue.pop_front();
  }
  return sends;
}

// A send is drawn when it is posted and again when it completes; anything else when it completes.
struct DrawEvent {
  enum class Kind : std::uint8_t { completion, send_completion, send_post };
  Time time;
  Kind kind;
  const Deed* deed;
};

std::vector<DrawEvent> draw_events(const std::vector<Deed>& deeds,
                                   const std::map<const Deed*, const Deed*>& sends) {
  using enum DrawEvent::Kind;
  std::vector<DrawEvent> events;
  for (const Deed& deed : deeds) {
    const bool is_empty_pause = deed.kind == detail::Action::pause && deed.ended == deed.posted;
    if (deed.kind == detail::Action::join || is_empty_pause) continue;
    if (deed.is_outgoing()) {
      events.push_back({deed.posted, send_post, &deed});
      if (deed.ended > deed.posted) events.push_back({deed.ended, send_completion, &deed});
      continue;
    }
    // The clocks of real ranks differ, so a message may seem to arrive before it is sent.
    const auto send = sends.find(&deed);
    const Time earliest = send == sends.end() ? deed.ended : send->second->posted + Time{1};
    events.push_back({std::max(deed.ended, earliest), completion, &deed});
  }
  std::ranges::stable_sort(
      events, {}, [](const DrawEvent& event) { return std::pair(event.time, event.kind); });
  return events;
}

}  // namespace

TimelineLayout lay_out_timeline(int ranks, const std::vector<Deed>& deeds) {
  struct Track {
    Time free_from{};
    std::size_t last_slice = 0;
  };
  std::vector<Track> tracks(static_cast<std::size_t>(ranks));
  const std::map<const Deed*, const Deed*> sends = match_messages(deeds);
  std::map<const Deed*, Time> arrow_starts;
  TimelineLayout layout;
  for (const auto& [time, kind, deed] : draw_events(deeds, sends)) {
    Track& track = tracks[static_cast<std::size_t>(deed->rank)];
    const Time start = std::max(deed->posted, track.free_from);
    Time end = std::max(start, time);
    const bool completes_send = kind == DrawEvent::Kind::send_completion;
    if (completes_send && end == start) continue;
    if (completes_send && layout.slices[track.last_slice].deed == deed) {
      layout.slices[track.last_slice].end = track.free_from = end;
      continue;
    }
    if (kind == DrawEvent::Kind::send_post) {
      arrow_starts[deed] = start + arrow_margin;
      end = start + 2 * arrow_margin;
    } else if (const auto send = sends.find(deed); send != sends.end()) {
      const Time sent = arrow_starts.at(send->second);
      end = std::max({end, start + 2 * arrow_margin, sent + 2 * arrow_margin});
      layout.arrows.push_back({number(deed->peer), sent, number(deed->rank), end - arrow_margin});
    }
    track = {end, layout.slices.size()};
    layout.slices.push_back({deed, start, end, completes_send});
  }
  return layout;
}

}  // namespace collsim::cli
