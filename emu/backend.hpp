#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "algorithms/core/runtime.hpp"
#include "collsim/registry.hpp"
#include "emu/fabric/router.hpp"

namespace collsim::emu {

// The real back end: allocates buffers, and routes each action to a data path, the GPU or the CPU.
class Backend final : detail::Wire, detail::Executor {
 public:
  struct Resources {
    Arena& arena;
    Router& router;
    GpuDevice* device;
    DataPath* ipc_path;  // null unless GPUs of a node use it
    int stripes;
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
  // Either end of a message.
  using Transfer = void (DataPath::*)(const MatchKey&, const Span&, const Done&);
  void transfer(Transfer end, MatchKey key, int rail, const Span& data, const Done& done);
  void transfer_in_stripes(Transfer end, const MatchKey& key, const Span& data, const Done& done);
  [[nodiscard]] FabricProtocol& protocol_for(const MatchKey& key) const {
    return resources_.router.port_for(key).protocol;
  }
  void receive_and_reduce(Action& action);
  void reduce(const Span& left, const Span& right, const Action& action, Done done);

  [[nodiscard]] std::vector<Port*> rma_ports(const MatchKey& key) const;
  void expose(Action& action);
  void attach(Action& action);
  void access(Action& action, bool writes, Done done);
  void serve_access(int peer, const FabricProtocol::ActiveMessage& active_message);
  void release_signals();

  WorldRank rank_;
  Resources resources_;
  std::array<Span, static_cast<std::size_t>(detail::Region::first_scratch)> call_regions_{};
  std::unordered_map<detail::RegionId, Span> scratch_;
  std::vector<Buffer> duplicates_;
  std::map<std::tuple<WorldRank, detail::RegionId, const Port*>, RemoteBlock> attached_;
  std::deque<Write> writes_;
  std::uint64_t accesses_ = 0;
  detail::Runtime runtime_;
};

}  // namespace collsim::emu
