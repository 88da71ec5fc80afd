#include "emu/gpu/data_paths.hpp"

namespace collsim::emu {

void StagedPath::add(bool sends, const MatchKey& match, const Span& data, Done done) {
  const std::size_t chunks = (data.size + chunk_size_ - 1) / chunk_size_;
  const auto message = std::make_shared<std::pair<std::size_t, Done>>(chunks, std::move(done));
  const Key key{sends, match.context, match.from, match.to};
  for (std::size_t first = 0; first < data.size; first += chunk_size_) {
    queues_[key].waiting.emplace_back(data.part(first, chunk_size_), [message] {
      if (--message->first == 0) message->second();
    });
  }
  start_chunks(key);
}

// A chunk may complete at once and re-enter this function, so each iteration looks the queue up.
void StagedPath::start_chunks(const Key& key) {
  const auto& [sends, context, from, to] = key;
  for (auto entry = queues_.find(key); entry != queues_.end(); entry = queues_.find(key)) {
    ChunkQueue& queue = entry->second;
    if (queue.waiting.empty() || queue.in_flight == window) {
      if (queue.in_flight == 0) queues_.erase(entry);
      return;
    }
    const Span chunk = queue.waiting.front().first;
    const Done done = [this, key, count = std::move(queue.waiting.front().second)] {
      --queues_.at(key).in_flight;
      count();
      start_chunks(key);
    };
    queue.waiting.pop_front();
    ++queue.in_flight;
    if (sends) {
      send_chunk({context, from, to}, chunk, done);
    } else {
      receive_chunk({context, from, to}, chunk, done);
    }
  }
}

// A host chunk needs no copy, but still queues on the stream to keep chunks in order.
void StagedPath::send_chunk(const MatchKey& key, const Span& chunk, const Done& done) {
  const Span pinned = arena_.take(chunk.on_device() ? chunk.size : 0, Space::pinned);
  device_.copy(GpuDevice::Stream::to_host, pinned.data(), chunk.data(), pinned.size, [=, this] {
    protocol_.send(key, chunk.on_device() ? pinned : chunk, [=, this] {
      arena_.give_back(pinned);
      done();
    });
  });
}

void StagedPath::receive_chunk(const MatchKey& key, const Span& chunk, const Done& done) {
  if (!chunk.on_device()) {
    protocol_.receive(key, chunk, done);
    return;
  }
  const Span pinned = arena_.take(chunk.size, Space::pinned);
  protocol_.receive(key, pinned, [=, this] {
    device_.copy(GpuDevice::Stream::to_device, chunk.data(), pinned.data(), chunk.size, [=, this] {
      arena_.give_back(pinned);
      done();
    });
  });
}

}  // namespace collsim::emu
