// Put, get and signals.
#include "emu/backend.hpp"
#include "models/base/hash.hpp"

namespace collsim::emu {
namespace {

using detail::BufferAccess;

// Apart from every context that an algorithm has.
std::uint64_t context_of_access(std::uint64_t call_id, WorldRank initiator) {
  return hash_mix(hash_mix(0x0a11'ce55, call_id), static_cast<std::uint64_t>(initiator));
}

}  // namespace

void Backend::put(Action& action) {
  Write& write = writes_.emplace_back(Write{&action});
  access(action, true, [this, &write] {
    write.has_landed = true;
    release_signals();
  });
}

void Backend::get(Action& action) { access(action, false, completion_of(action)); }

void Backend::release_signals() {
  while (!writes_.empty() && writes_.front().has_landed) {
    Action& action = *writes_.front().action;
    writes_.pop_front();
    means_.messenger.send(MatchKey::outgoing(action), {}, completion_of(action));
  }
}

// In a host job this is RMA. RMA cannot reach a staged GPU buffer, so in a GPU job the owner is
// asked to take part in an ordinary message.
void Backend::access(Action& action, bool writes, Done done) {
  const Span local = span_of(writes ? action.source : action.target);
  const Buffer& remote = writes ? action.target : action.source;
  const std::uint64_t offset = BufferAccess::offset(remote) * size_of(remote.datatype());
  const int peer = number(action.peer);
  if (local.size == 0) {
    done();
  } else if (action.peer == rank_) {
    copy(span_of(action.source), span_of(action.target), std::move(done));
  } else if (means_.device == nullptr) {
    RemoteBlock block = attached_.at({action.peer, BufferAccess::region(remote)});
    block.address += offset;
    if (writes) {
      means_.endpoint.write(peer, local, block, std::move(done));
    } else {
      means_.endpoint.read(peer, local, block, std::move(done));
    }
  } else {
    const std::uint64_t context = context_of_access(accesses_++, rank_);
    means_.messenger.notify(
        peer, {writes ? 1U : 0U, BufferAccess::region(remote), offset, local.size, context});
    // A get waits for the receipt too: until then the owner's side may still use its buffer.
    const Done await_receipt = [this, context, from = action.peer, done = std::move(done)] {
      means_.messenger.receive({context + 1, from, rank_}, {}, done);
    };
    if (writes) {
      send_payload({context, rank_, action.peer}, local, await_receipt);
    } else {
      receive_payload({context, action.peer, rank_}, local, await_receipt);
    }
  }
}

void Backend::serve_access(int peer, const Messenger::Notice& notice) {
  const auto [writes, region, offset, size, context] = notice;
  const Buffer bytes = BufferAccess::make(static_cast<detail::RegionId>(region), offset + size,
                                          Datatype::u8, Memory::host);
  const Span data = span_of(bytes.slice(offset, size));
  const MatchKey back{context, rank_, WorldRank{peer}};
  const Done send_receipt = [this, back] {
    means_.messenger.send({back.context + 1, back.from, back.to}, {}, [] {});
  };
  if (writes != 0) {
    receive_payload({context, WorldRank{peer}, rank_}, data, send_receipt);
  } else {
    send_payload(back, data, send_receipt);
  }
}

}  // namespace collsim::emu
