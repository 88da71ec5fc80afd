#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "algorithms/core/runtime.hpp"
#include "emu/fabric/fabric_protocol.hpp"

namespace collsim::emu {

// The real back end: allocates buffers, and routes each action to a data path, the GPU or the CPU.
class Backend final : detail::Wire, detail::Executor {
 public:
  struct Resources {
    Arena& arena;
    FabricEndpoint& endpoint;
    FabricProtocol& protocol;
    GpuDevice* device;
    // The paths for payloads. In a host job, both are `protocol`.
    DataPath& within_node;
    DataPath& between_nodes;
  };

  Backend(const Layout& layout, WorldRank rank, const Resources& resources);

  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }
  // Allocates the buffers of a call, and frees those of the previous call.
  void provide(const Call& call);
  // Allocates buffers that fit any call of at most `bytes`.
  void provide_for_any_call(std::uint64_t bytes, Memory memory);
  // A copy of the call with separate buffers, which last until the next `provide`.
  Call duplicate(Call call);
  [[nodiscard]] Span span_of(const Buffer& buffer) const;
  void copy(const Span& source, const Span& target, Done done) const;

 private:
  using Action = detail::Action;
  struct Handle {
    Buffer buffer;
    RemoteBlock block;
  };
  // A put or a signal. Signals leave in the order posted, each once all earlier data has landed.
  struct Write {
    Action* action;
    bool is_delivered = false;
  };

  void send(Action& action) override;
  void receive(Action& action) override;
  void put(Action& action) override;
  void get(Action& action) override;
  void allocate(WorldRank rank, const Buffer& scratch, Where where) override;
  void release(WorldRank rank, const Buffer& scratch) override;
  void copy(Action& action) override;
  void reduce(Action& action) override;

  Done completion_of(Action& action) {
    return [this, &action] { runtime_.complete(action); };
  }
  void send_payload(MatchKey key, const Span& data, const Done& done);
  void receive_payload(MatchKey key, const Span& data, const Done& done);
  DataPath& path_for(MatchKey& key, const Span& data) const;
  void receive_and_reduce(Action& action);
  void reduce(const Span& left, const Span& right, const Action& action, Done done);

  void access(Action& action, bool writes, Done done);
  void serve_access(int peer, const FabricProtocol::ActiveMessage& active_message);
  void release_signals();

  Layout layout_;
  WorldRank rank_;
  Resources resources_;
  std::array<Span, static_cast<std::size_t>(detail::Region::first_scratch)> call_regions_{};
  std::unordered_map<detail::RegionId, Span> scratch_;
  std::vector<Buffer> duplicates_;
  std::map<std::pair<WorldRank, detail::RegionId>, RemoteBlock> attached_;
  std::deque<Write> writes_;
  std::uint64_t accesses_ = 0;
  detail::Runtime runtime_;
};

}  // namespace collsim::emu
