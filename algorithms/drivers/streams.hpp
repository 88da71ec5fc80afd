#pragma once

#include <list>
#include <optional>

#include "algorithms/drivers/replay_backend.hpp"

namespace collsim::drivers {

// Serialises the computations of each stream, in the order posted. Pauses do not queue.
class Streams {
 public:
  explicit Streams(int ranks) : ranks_(static_cast<std::size_t>(ranks)) {}

  // True if the operation may begin now; otherwise it is queued.
  bool admit(const PostedOp& posted) {
    if (posted.op->kind != TraceOp::compute) return true;
    Stream& stream = stream_of(posted);
    if (!std::exchange(stream.is_busy, true)) return true;
    stream.waiting.push_back(posted);
    return false;
  }

  // The next queued operation, now that `ended` has finished.
  std::optional<PostedOp> after(const PostedOp& ended) {
    if (ended.op->kind != TraceOp::compute) return std::nullopt;
    Stream& stream = stream_of(ended);
    stream.is_busy = !stream.waiting.empty();
    if (!stream.is_busy) return std::nullopt;
    const PostedOp next = stream.waiting.front();
    stream.waiting.pop_front();
    return next;
  }

 private:
  struct Stream {
    bool is_busy = false;
    std::list<PostedOp> waiting;
  };

  Stream& stream_of(const PostedOp& posted) {
    std::vector<Stream>& streams = ranks_[static_cast<std::size_t>(posted.rank)];
    if (posted.op->stream >= streams.size()) streams.resize(posted.op->stream + 1U);
    return streams[posted.op->stream];
  }

  std::vector<std::vector<Stream>> ranks_;
};

}  // namespace collsim::drivers
