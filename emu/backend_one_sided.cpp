// Handles, put, get and signals.
#include "emu/backend.hpp"
#include "emu/bytes.hpp"
#include "models/base/hash.hpp"

namespace collsim::emu {
namespace {

using detail::BufferAccess;

// A context that no algorithm uses.
std::uint64_t context_of_access(std::uint64_t message_id, WorldRank initiator) {
  return hash_mix(hash_mix(0x0a11'ce55, message_id), static_cast<std::uint64_t>(initiator));
}

}  // namespace

// A put or a get may have another hint than its handle had, so a handle serves every rail.
std::vector<Port*> Backend::rma_ports(const MatchKey& key) const {
  if (resources_.device != nullptr || key.from == key.to) return {};
  return resources_.router.ports_for(key);
}

// The message is the buffer, followed by its block's handle on each port.
void Backend::expose(Action& action) {
  const MatchKey key = MatchKey::outgoing(action);
  const Span data = span_of(action.source);
  std::string bytes = to_bytes(action.source);
  for (Port* port : rma_ports(key)) {
    // Software providers serve RMA only while its target polls.
    FabricEndpoint& endpoint = resources_.router.activate(*port).endpoint;
    bytes +=
        data.size > 0 ? endpoint.expose(*data.block) : std::string(endpoint.handle_size(), '\0');
  }
  protocol_for(key).send_bytes(key, bytes, [] {});
  runtime_.complete(action);
}

void Backend::attach(Action& action) {
  const MatchKey key = MatchKey::incoming(action);
  const std::vector<Port*> ports = rma_ports(key);
  std::size_t size = sizeof(Buffer);
  for (const Port* port : ports) size += port->endpoint.handle_size();
  protocol_for(key).receive_bytes(key, size, [this, &action, ports](std::string_view bytes) {
    action.target = from_bytes<Buffer>(bytes);
    bytes.remove_prefix(sizeof(Buffer));
    // An empty slice must not overwrite the key that an earlier slice gave its region.
    for (std::size_t index = 0; index < ports.size() && !action.target.empty(); ++index) {
      FabricEndpoint& endpoint = ports[index]->endpoint;
      attached_[{action.peer, BufferAccess::region(action.target), ports[index]}] =
          endpoint.attach(number(action.peer), bytes.substr(0, endpoint.handle_size()));
      bytes.remove_prefix(endpoint.handle_size());
    }
    runtime_.complete(action);
  });
}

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
    const MatchKey key = MatchKey::outgoing(action);
    protocol_for(key).send(key, {}, completion_of(action));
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
    Port& port = resources_.router.port_for(MatchKey::outgoing(action), action.rail);
    RemoteBlock block = attached_.at({action.peer, BufferAccess::region(remote), &port});
    block.address += offset;
    port.endpoint.rma(writes, peer, local, block, std::move(done));
  } else {
    const std::uint64_t context = context_of_access(accesses_++, rank_);
    const MatchKey forth{context, rank_, action.peer};
    const MatchKey back{context, action.peer, rank_};
    protocol_for(forth).send_active_message(
        peer, {writes ? 1U : 0U, BufferAccess::region(remote), offset, local.size, context,
               static_cast<std::uint64_t>(action.rail)});
    // A get also waits for the ack, because the owner may use its buffer until then.
    const Done await_ack = [this, back, done = std::move(done)] {
      protocol_for(back).receive({back.context + 1, back.from, back.to}, {}, done);
    };
    transfer(writes ? &DataPath::send : &DataPath::receive, writes ? forth : back, action.rail,
             local, await_ack);
  }
}

void Backend::serve_access(int peer, const FabricProtocol::ActiveMessage& active_message) {
  const auto [writes, region, offset, size, context, rail] = active_message;
  const Buffer bytes = BufferAccess::make(static_cast<detail::RegionId>(region), offset + size,
                                          Datatype::u8, Memory::host);
  const MatchKey forth{context, WorldRank{peer}, rank_};
  const MatchKey back{context, rank_, WorldRank{peer}};
  const Done send_ack = [this, back] {
    protocol_for(back).send({back.context + 1, back.from, back.to}, {}, [] {});
  };
  transfer(writes != 0 ? &DataPath::receive : &DataPath::send, writes != 0 ? forth : back,
           static_cast<int>(rail), span_of(bytes.slice(offset, size)), send_ack);
}

}  // namespace collsim::emu
