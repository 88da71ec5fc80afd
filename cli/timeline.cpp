#include "cli/timeline.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

namespace collsim::cli {
namespace {

using detail::Action;
using drivers::Deed;

double microseconds(Time time) { return to_seconds(time) * 1e6; }

std::string name_of(const Deed& deed) {
  constexpr std::array names{"",
                             "send to",
                             "receive from",
                             "receive and reduce from",
                             "expose to",
                             "attach from",
                             "put to",
                             "signal to",
                             "wait for a signal from",
                             "get from",
                             "copy",
                             "reduce",
                             "offload",
                             "",
                             "library"};
  return deed.kind <= Action::get ? fmt::format("{} {}", names.at(deed.kind), number(deed.peer))
                                  : names.at(deed.kind);
}

// A track cannot show operations side by side, so each is drawn from when the one before it ended.
std::vector<Time> starts_on_tracks(int ranks, const std::vector<Deed>& deeds) {
  std::vector<std::size_t> order(deeds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair(deeds[index].ended, deeds[index].is_outgoing());
  });
  std::vector<Time> starts(deeds.size());
  std::vector<Time> free_from(static_cast<std::size_t>(ranks));
  for (const std::size_t index : order) {
    const Deed& deed = deeds[index];
    if (deed.kind != Action::join)
      starts[index] = std::max(
          deed.posted, std::exchange(free_from[static_cast<std::size_t>(deed.rank)], deed.ended));
  }
  return starts;
}

}  // namespace

Timeline::Timeline(const Flag& path) {
  if (path) file_.emplace(*path);
}

void Timeline::add(const std::string& title, int ranks, const std::vector<Deed>& deeds) {
  if (!file_) return;
  const int run = ++runs_;
  const auto event = [&](int rank, const std::string& fields) {
    events_ += fmt::format("{}\n{{\"pid\":{},\"tid\":{},{}}}", events_.empty() ? "" : ",", run,
                           rank + 1, fields);
  };
  const std::string quoted =
      nlohmann::json(title).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  event(0, fmt::format(R"("ph":"M","name":"process_name","args":{{"name":{}}})", quoted));
  for (int rank = 0; rank < ranks; ++rank)
    event(rank, fmt::format(R"("ph":"M","name":"thread_name","args":{{"name":"rank {}"}})", rank));

  const std::vector<Time> starts = starts_on_tracks(ranks, deeds);
  std::map<std::tuple<std::uint64_t, WorldRank, WorldRank>, std::deque<const Deed*>> sent;
  for (std::size_t index = 0; index < deeds.size(); ++index) {
    const Deed& deed = deeds[index];
    if (deed.is_outgoing()) sent[{deed.channel, deed.rank, deed.peer}].push_back(&deed);
    if (deed.kind == Action::join || (deed.kind == Action::pause && deed.ended == deed.posted))
      continue;
    event(
        number(deed.rank),
        fmt::format(
            R"("ph":"X","name":"{}","ts":{:.6f},"dur":{:.6f},"args":{{"bytes":{},"posted_us":{:.6f}}})",
            name_of(deed), microseconds(starts[index]), microseconds(deed.ended - starts[index]),
            deed.bytes, microseconds(deed.posted)));
  }
  for (std::size_t index = 0; index < deeds.size(); ++index) {
    const Deed& deed = deeds[index];
    const auto queue =
        deed.is_incoming() ? sent.find({deed.channel, deed.peer, deed.rank}) : sent.end();
    if (queue == sent.end() || queue->second.empty()) continue;
    // An arrow binds to the slice that it falls in, so it stops a nanosecond short of the end.
    const Time arrival =
        std::max({starts[index], deed.ended - Time{1000}, queue->second.front()->posted});
    const std::string common =
        fmt::format(R"("name":"message","cat":"message","id":{})", ++arrows_);
    event(number(deed.peer), fmt::format(R"("ph":"s",{},"ts":{:.6f})", common,
                                         microseconds(queue->second.front()->posted)));
    event(number(deed.rank),
          fmt::format(R"("ph":"f","bp":"e",{},"ts":{:.6f})", common, microseconds(arrival)));
    queue->second.pop_front();
  }
}

void Timeline::write() const {
  if (file_) file_->replace_with(R"({"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n");
}

}  // namespace collsim::cli
