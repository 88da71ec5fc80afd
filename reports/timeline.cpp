#include "reports/timeline.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "reports/timeline_layout.hpp"
#include "sim/plan/replay_explanation.hpp"

namespace collsim::reports {
namespace {

using detail::Action;
using drivers::ActionRecord;

double microseconds(Time time) { return to_seconds(time) * 1e6; }

std::string name_of(const ActionRecord& record) {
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
  return record.kind <= Action::get
             ? fmt::format("{} {}", names.at(record.kind), number(record.peer))
             : names.at(record.kind);
}

std::string as_json(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string name_of(const replay::Span& span, const replay::Outcome& outcome) {
  std::string name = plan::name_of_activity(outcome, span.activity);
  if (span.activity == replay::Activity::send) name += fmt::format(" to {}", span.peer);
  if (span.activity == replay::Activity::receive && span.peer >= 0)
    name += fmt::format(" from {}", span.peer);
  return name;
}

}  // namespace

Timeline::Timeline(const OptionalPath& path) : file_(output_file_if(path, FileKind::timeline)) {}

void Timeline::add_event(int thread, const std::string& fields) {
  events_ += fmt::format("{}\n{{\"pid\":{},\"tid\":{},{}}}", events_.empty() ? "" : ",", runs_,
                         thread + 1, fields);
}

void Timeline::begin_run(const std::string& title) {
  ++runs_;
  add_event(0,
            fmt::format(R"("ph":"M","name":"process_name","args":{{"name":{}}})", as_json(title)));
}

void Timeline::name_thread(int thread, const std::string& name) {
  add_event(thread, fmt::format(R"("ph":"M","name":"thread_name","args":{{"name":"{}"}})", name));
}

void Timeline::add(const std::string& title, const replay::Outcome& outcome) {
  if (!file_) return;
  begin_run(title);
  int thread = 0;
  for (const SpanTrack& track : lay_out_spans(outcome.spans)) {
    name_thread(thread, fmt::format("rank {}: {}", track.rank, track.name));
    for (const replay::Span* span : track.spans) {
      add_event(thread,
                fmt::format(R"("ph":"X","name":{},"ts":{:.6f},"dur":{:.6f},"args":{{"bytes":{}}})",
                            as_json(name_of(*span, outcome)), microseconds(span->start),
                            microseconds(span->end - span->start), span->bytes));
    }
    ++thread;
  }
}

void Timeline::add(const std::string& title, int ranks, const std::vector<ActionRecord>& actions) {
  if (!file_) return;
  begin_run(title);
  for (int rank = 0; rank < ranks; ++rank) name_thread(rank, fmt::format("rank {}", rank));

  const TimelineLayout layout = lay_out_timeline(ranks, actions);
  for (const auto& [record, start, end, is_completion] : layout.slices) {
    add_event(
        number(record->rank),
        fmt::format(
            R"("ph":"X","name":"{}{}","ts":{:.6f},"dur":{:.6f},"args":{{"bytes":{},"posted_us":{:.6f}}})",
            is_completion ? "complete " : "", name_of(*record), microseconds(start),
            microseconds(end - start), record->bytes, microseconds(record->posted)));
  }
  for (const auto& [sender, start, receiver, end] : layout.arrows) {
    const std::string common =
        fmt::format(R"("name":"message","cat":"message","id":{})", ++arrows_);
    add_event(sender, fmt::format(R"("ph":"s",{},"ts":{:.6f})", common, microseconds(start)));
    add_event(receiver,
              fmt::format(R"("ph":"f","bp":"e",{},"ts":{:.6f})", common, microseconds(end)));
  }
}

void Timeline::write() const {
  if (file_) file_->replace_with(R"({"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n");
}

}  // namespace collsim::reports
