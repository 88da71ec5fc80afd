// Put, get and signals.
#include "emu/backend.hpp"
#include "models/base/hash.hpp"

namespace collsim::emu {
namespace {

using detail::BufferAccess;

// A context that no algorithm uses.
std::uint64_t context_of_access(std::uint64_t message_id, WorldRank initiator) {
  return hash_mix(hash_mix(0x0a11'ce55, message_id), static_cast<std::uint64_t>(initiator));
}

}  // namespace

void Backend::put(Action& action) {
  Write& write = writes_.emplace_back(Write{&action});
  access(action, true, [this, &write] {
    write.is_delivered = true;
    release_signals();
  });
}

void Backend::get(Action& action) { access(action, false, completion_of(action)); }

void Backend::release_signals() {
  while (!writes_.empty() && writes_.front().is_delivered) {
    Action& action = *writes_.front().action;
    writes_.pop_front();
    resources_.protocol.send(MatchKey::outgoing(action), {}, completion_of(action));
  }
}

// A host job uses RMA. RMA cannot reach a staged GPU buffer, so a GPU job sends an active message,
// and the buffer's owner posts the matching send or receive.
void Backend::access(Action& action, bool writes, Done done) {
  const Span local = span_of(writes ? action.source : action.target);
  const Buffer& remote = writes ? action.target : action.source;
  const std::uint64_t offset = BufferAccess::offset(remote) * size_of(remote.datatype());
  const int peer = number(action.peer);
  if (local.size == 0) {
    done();
  } else if (action.peer == rank_) {
    copy(span_of(action.source), span_of(action.target), std::move(done));
  } else if (resources_.device == nullptr) {
    RemoteBlock block = attached_.at({action.peer, BufferAccess::region(remote)});
    block.address += offset;
    resources_.endpoint.rma(writes, peer, local, block, std::move(done));
  } else {
    const std::uint64_t context = context_of_access(accesses_++, rank_);
    resources_.protocol.send_active_message(
        peer, {writes ? 1U : 0U, BufferAccess::region(remote), offset, local.size, context});
    // A get also waits for the ack, because the owner may use its buffer until then.
    const Done await_ack = [this, context, from = action.peer, done = std::move(done)] {
      resources_.protocol.receive({context + 1, from, rank_}, {}, done);
    };
    if (writes) {
      send_payload({context, rank_, action.peer}, local, await_ack);
    } else {
      receive_payload({context, action.peer, rank_}, local, await_ack);
    }
  }
}

void Backend::serve_access(int peer, const FabricProtocol::ActiveMessage& active_message) {
  const auto [writes, region, offset, size, context] = active_message;
  const Buffer bytes = BufferAccess::make(static_cast<detail::RegionId>(region), offset + size,
                                          Datatype::u8, Memory::host);
  const Span data = span_of(bytes.slice(offset, size));
  const MatchKey back{context, rank_, WorldRank{peer}};
  const Done send_ack = [this, back] {
    resources_.protocol.send({back.context + 1, back.from, back.to}, {}, [] {});
  };
  if (writes != 0) {
    receive_payload({context, WorldRank{peer}, rank_}, data, send_ack);
  } else {
    send_payload(back, data, send_ack);
  }
}

}  // namespace collsim::emu
