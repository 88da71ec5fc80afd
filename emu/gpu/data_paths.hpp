// The three data paths between GPUs. In a GPU job they carry host buffers too, as neither end of a
// message knows which memory the other uses.
#pragma once

#include <map>

#include "emu/fabric/fabric_protocol.hpp"

namespace collsim::emu {

// GPUDirect RDMA: the provider reads and writes GPU memory itself.
class GpuDirectPath final : public DataPath {
 public:
  GpuDirectPath(FabricProtocol& protocol, GpuDevice& device)
      : protocol_(protocol), device_(device) {}
  void send(const MatchKey& key, const Span& data, const Done& done) override {
    protocol_.send_rendezvous(key, data, done);
  }
  void receive(const MatchKey& key, const Span& data, const Done& done) override {
    protocol_.receive_rendezvous(key, data, [this, on_device = data.on_device(), done] {
      if (on_device) device_.flush_rdma_writes();
      done();
    });
  }

 private:
  FabricProtocol& protocol_;
  GpuDevice& device_;
};

// Through pinned host memory, in chunks, so that both copies overlap the wire.
class StagedPath final : public DataPath {
 public:
  StagedPath(FabricProtocol& protocol, Arena& arena, GpuDevice& device, std::size_t chunk_size)
      : protocol_(protocol), arena_(arena), device_(device), chunk_size_(chunk_size) {}
  void send(const MatchKey& key, const Span& data, const Done& done) override {
    add(true, key, data, done);
  }
  void receive(const MatchKey& key, const Span& data, const Done& done) override {
    add(false, key, data, done);
  }

 private:
  // Each match key has its own window of chunks, so that a slow peer blocks no other.
  static constexpr int window = 4;
  using Key = std::tuple<bool, std::uint64_t, WorldRank, WorldRank>;
  struct ChunkQueue {
    std::deque<std::pair<Span, Done>> waiting;
    int in_flight = 0;
  };

  void add(bool sends, const MatchKey& match, const Span& data, Done done);
  void start_chunks(const Key& key);
  void send_chunk(const MatchKey& key, const Span& chunk, const Done& done);
  void receive_chunk(const MatchKey& key, const Span& chunk, const Done& done);

  FabricProtocol& protocol_;
  Arena& arena_;
  GpuDevice& device_;
  std::size_t chunk_size_;
  std::map<Key, ChunkQueue> queues_;
};

// CUDA IPC within a node: the receiver maps the sender's buffer, copies from it, and sends an ack.
class IpcPath final : public DataPath {
 public:
  IpcPath(FabricProtocol& protocol, Arena& arena, GpuDevice& device)
      : protocol_(protocol), arena_(arena), device_(device) {}
  void send(const MatchKey& key, const Span& data, const Done& done) override;
  void receive(const MatchKey& key, const Span& data, const Done& done) override;
  // Every rank must unmap before any rank frees a block.
  void unmap_all() { mapped_.clear(); }

 private:
  struct Descriptor {
    GpuDevice::IpcHandle handle{};
    std::byte* own_address = nullptr;  // a process cannot map its own handle
    std::size_t offset = 0;
    std::size_t size = 0;
    std::uint64_t message_id = 0;
  };

  void send_descriptor(const MatchKey& key, const Span& data, const Done& done);
  const std::byte* locate(const MatchKey& key, const Descriptor& descriptor);

  FabricProtocol& protocol_;
  Arena& arena_;
  GpuDevice& device_;
  std::map<GpuDevice::IpcHandle, std::shared_ptr<std::byte>> mapped_;
  std::uint64_t next_message_id_ = 0;
  int uploads_ = 0;
};

}  // namespace collsim::emu
