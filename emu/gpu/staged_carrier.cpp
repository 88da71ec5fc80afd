#include "emu/gpu/carriers.hpp"

namespace collsim::emu {

void StagedCarrier::add(bool sends, const MatchKey& match, const Span& data, Done done) {
  const std::size_t chunks = (data.size + chunk_size_ - 1) / chunk_size_;
  const auto message = std::make_shared<std::pair<std::size_t, Done>>(chunks, std::move(done));
  const Key key{sends, match.context, match.from, match.to};
  for (std::size_t first = 0; first < data.size; first += chunk_size_) {
    lanes_[key].waiting.emplace_back(data.part(first, chunk_size_), [message] {
      if (--message->first == 0) message->second();
    });
  }
  pump(key);
}

// A chunk may end at once and come back in here, so the lane is looked up afresh each time.
void StagedCarrier::pump(const Key& key) {
  const auto& [sends, context, from, to] = key;
  for (auto entry = lanes_.find(key); entry != lanes_.end(); entry = lanes_.find(key)) {
    Lane& lane = entry->second;
    if (lane.waiting.empty() || lane.in_flight == window) {
      if (lane.in_flight == 0) lanes_.erase(entry);
      return;
    }
    const Span chunk = lane.waiting.front().first;
    const Done done = [this, key, count = std::move(lane.waiting.front().second)] {
      --lanes_.at(key).in_flight;
      count();
      pump(key);
    };
    lane.waiting.pop_front();
    ++lane.in_flight;
    if (sends) {
      send_chunk({context, from, to}, chunk, done);
    } else {
      receive_chunk({context, from, to}, chunk, done);
    }
  }
}

// A host chunk copies nothing, but waits its turn on the stream, so that chunks stay in order.
void StagedCarrier::send_chunk(const MatchKey& key, const Span& chunk, const Done& done) {
  const Span pinned = arena_.take(chunk.on_device() ? chunk.size : 0, Space::pinned);
  device_.copy(Device::Stream::to_host, pinned.data(), chunk.data(), pinned.size, [=, this] {
    messenger_.send(key, chunk.on_device() ? pinned : chunk, [=, this] {
      arena_.give_back(pinned);
      done();
    });
  });
}

void StagedCarrier::receive_chunk(const MatchKey& key, const Span& chunk, const Done& done) {
  if (!chunk.on_device()) {
    messenger_.receive(key, chunk, done);
    return;
  }
  const Span pinned = arena_.take(chunk.size, Space::pinned);
  messenger_.receive(key, pinned, [=, this] {
    device_.copy(Device::Stream::to_device, chunk.data(), pinned.data(), chunk.size, [=, this] {
      arena_.give_back(pinned);
      done();
    });
  });
}

}  // namespace collsim::emu
