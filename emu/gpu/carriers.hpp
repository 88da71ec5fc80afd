// The three ways between GPUs. In a GPU job they carry host buffers too, as neither end of a
// message knows the other's memory.
#pragma once

#include <map>

#include "emu/fabric/messenger.hpp"

namespace collsim::emu {

// GPUDirect RDMA: the provider reads and writes GPU memory itself.
class DirectCarrier final : public Carrier {
 public:
  explicit DirectCarrier(Messenger& messenger) : messenger_(messenger) {}
  void send(const MatchKey& key, const Span& data, const Done& done) override {
    messenger_.send_in_place(key, data, done);
  }
  void receive(const MatchKey& key, const Span& data, const Done& done) override {
    messenger_.receive_in_place(key, data, done);
  }

 private:
  Messenger& messenger_;
};

// Through pinned host memory, in chunks, so that both copies overlap the wire.
class StagedCarrier final : public Carrier {
 public:
  StagedCarrier(Messenger& messenger, Arena& arena, Device& device, std::size_t chunk_size)
      : messenger_(messenger), arena_(arena), device_(device), chunk_size_(chunk_size) {}
  void send(const MatchKey& key, const Span& data, const Done& done) override {
    add(true, key, data, done);
  }
  void receive(const MatchKey& key, const Span& data, const Done& done) override {
    add(false, key, data, done);
  }

 private:
  // Each channel has a window of its own, so that one whose peer is not ready holds up no other.
  static constexpr int window = 4;
  using Key = std::tuple<bool, std::uint64_t, WorldRank, WorldRank>;
  struct Lane {
    std::deque<std::pair<Span, Done>> waiting;
    int in_flight = 0;
  };

  void add(bool sends, const MatchKey& match, const Span& data, Done done);
  void pump(const Key& key);
  void send_chunk(const MatchKey& key, const Span& chunk, const Done& done);
  void receive_chunk(const MatchKey& key, const Span& chunk, const Done& done);

  Messenger& messenger_;
  Arena& arena_;
  Device& device_;
  std::size_t chunk_size_;
  std::map<Key, Lane> lanes_;
};

// Within a node: the receiver maps the sender's buffer, copies from it, and says when it is done.
class IpcCarrier final : public Carrier {
 public:
  IpcCarrier(Messenger& messenger, Arena& arena, Device& device)
      : messenger_(messenger), arena_(arena), device_(device) {}
  void send(const MatchKey& key, const Span& data, const Done& done) override;
  void receive(const MatchKey& key, const Span& data, const Done& done) override;
  // Every rank must do this before any frees a block.
  void unmap_all() { mapped_.clear(); }

 private:
  struct Descriptor {
    Device::IpcHandle handle{};
    std::byte* own_address = nullptr;  // a process cannot map its own handle
    std::size_t offset = 0;
    std::size_t size = 0;
    std::uint64_t call_id = 0;
  };

  void offer(const MatchKey& key, const Span& data, const Done& done);
  const std::byte* locate(const MatchKey& key, const Descriptor& descriptor);

  Messenger& messenger_;
  Arena& arena_;
  Device& device_;
  std::map<Device::IpcHandle, std::shared_ptr<std::byte>> mapped_;
  std::uint64_t next_ticket_ = 0;
  int uploads_ = 0;
};

}  // namespace collsim::emu
