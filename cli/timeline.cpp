#include "cli/timeline.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/timeline_layout.hpp"

namespace collsim::cli {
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

}  // namespace

Timeline::Timeline(const Flag& path) {
  if (path) file_.emplace(*path, FileKind::timeline);
}

void Timeline::add(const std::string& title, int ranks, const std::vector<ActionRecord>& actions) {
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

  const TimelineLayout layout = lay_out_timeline(ranks, actions);
  for (const auto& [record, start, end, is_completion] : layout.slices) {
    event(
        number(record->rank),
        fmt::format(
            R"("ph":"X","name":"{}{}","ts":{:.6f},"dur":{:.6f},"args":{{"bytes":{},"posted_us":{:.6f}}})",
            is_completion ? "complete " : "", name_of(*record), microseconds(start),
            microseconds(end - start), record->bytes, microseconds(record->posted)));
  }
  for (const auto& [sender, start, receiver, end] : layout.arrows) {
    const std::string common =
        fmt::format(R"("name":"message","cat":"message","id":{})", ++arrows_);
    event(sender, fmt::format(R"("ph":"s",{},"ts":{:.6f})", common, microseconds(start)));
    event(receiver, fmt::format(R"("ph":"f","bp":"e",{},"ts":{:.6f})", common, microseconds(end)));
  }
}

void Timeline::write() const {
  if (file_) file_->replace_with(R"({"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n");
}

}  // namespace collsim::cli
