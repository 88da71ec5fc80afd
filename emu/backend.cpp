// Memory, two-sided messages and local work.
#include "emu/backend.hpp"

#include "emu/memory/reduction.hpp"

namespace collsim::emu {
namespace {

using detail::BufferAccess;

Space space_of(const Buffer& buffer) {
  return buffer.memory() == Memory::gpu ? Space::device : Space::host;
}

}  // namespace

Backend::Backend(const Layout& layout, WorldRank rank, const Resources& resources)
    : rank_(rank), resources_(resources), runtime_(layout, *this, *this) {
  for (Port* port : resources_.router.all_ports())
    port->protocol.on_active_message = std::bind_front(&Backend::serve_access, this);
}

void Backend::provide(const Call& call) {
  for (Span& region : call_regions_) resources_.arena.give_back(std::exchange(region, {}));
  for (const Buffer& region : std::exchange(duplicates_, {})) release(rank_, region);
  attached_.clear();
  // In place, one buffer lies within the other, so the larger is allocated first.
  const bool input_first = call.input.count() >= call.output.count();
  for (const Buffer& buffer :
       {input_first ? call.input : call.output, input_first ? call.output : call.input}) {
    Span& region = call_regions_.at(BufferAccess::region(buffer));
    if (region.size == 0) region = resources_.arena.take(buffer.bytes(), space_of(buffer));
  }
}

void Backend::provide_for_any_call(std::uint64_t bytes, Memory memory) {
  provide({});
  for (Span& region : call_regions_)
    region = resources_.arena.take(bytes, memory == Memory::gpu ? Space::device : Space::host);
}

Call Backend::duplicate(Call call) {
  std::map<detail::RegionId, Buffer> regions;
  for (Buffer* buffer : {&call.input, &call.output}) {
    const detail::RegionId old = BufferAccess::region(*buffer);
    if (!regions.contains(old)) {
      // Region ids count down from the top, clear of the ids of scratch.
      const auto id = static_cast<detail::RegionId>(UINT32_MAX - duplicates_.size());
      regions[old] = duplicates_.emplace_back(
          BufferAccess::make(id, call_regions_.at(old).size / size_of(buffer->datatype()),
                             buffer->datatype(), buffer->memory()));
      allocate(rank_, regions[old], {});
    }
    *buffer = regions[old].slice(BufferAccess::offset(*buffer), buffer->count());
  }
  return call;
}

Span Backend::span_of(const Buffer& buffer) const {
  if (buffer.empty()) return {};
  const detail::RegionId id = BufferAccess::region(buffer);
  const Span& region = id < call_regions_.size() ? call_regions_[id] : scratch_.at(id);
  return {region.block, BufferAccess::offset(buffer) * size_of(buffer.datatype()), buffer.bytes()};
}

void Backend::allocate(WorldRank /*rank*/, const Buffer& scratch, Where /*where*/) {
  if (!scratch.empty())
    scratch_[BufferAccess::region(scratch)] =
        resources_.arena.take(scratch.bytes(), space_of(scratch));
}

void Backend::release(WorldRank /*rank*/, const Buffer& scratch) {
  if (!scratch.empty())
    resources_.arena.give_back(scratch_.extract(BufferAccess::region(scratch)).mapped());
}

void Backend::transfer(Transfer end, MatchKey key, int rail, const Span& data, const Done& done) {
  Router& router = resources_.router;
  Port& port = router.port_for(key, rail);
  DataPath* path = &port.protocol;
  if (resources_.device == nullptr) {
    if (resources_.stripes > 1 && rail == Router::no_hint &&
        data.size > port.protocol.eager_limit() && !router.is_on_node(key)) {
      transfer_in_stripes(end, key, data, done);
      return;
    }
  } else if (data.size == 0) {
    // Empty messages bypass the GPU paths, on a context of their own to keep matching in order.
    key.context = ~key.context;
  } else {
    path = resources_.ipc_path != nullptr && router.is_on_node(key) ? resources_.ipc_path
                                                                    : port.gpu_path.get();
  }
  (path->*end)(key, data, done);
}

// The first stripe goes where the whole message would, and the others on the next rails.
void Backend::transfer_in_stripes(Transfer end, const MatchKey& key, const Span& data,
                                  const Done& done) {
  Router& router = resources_.router;
  const int stripes = resources_.stripes;
  const Done one_stripe = [left = std::make_shared<int>(stripes), done] {
    if (--*left == 0) done();
  };
  const auto start_of = [&](int stripe) {
    return data.size * static_cast<std::size_t>(stripe) / static_cast<std::size_t>(stripes);
  };
  const int first_rail = router.nearest_rail(key.from);
  for (int stripe = 0; stripe < stripes; ++stripe) {
    Port& port = router.port_for(
        key, stripe == 0 ? Router::no_hint : (first_rail + stripe) % router.rails());
    (port.protocol.*end)(key, data.part(start_of(stripe), start_of(stripe + 1) - start_of(stripe)),
                         one_stripe);
  }
}

void Backend::send(Action& action) {
  if (action.kind == Action::send) {
    transfer(&DataPath::send, MatchKey::outgoing(action), action.rail, span_of(action.source),
             completion_of(action));
  } else {
    expose(action);
  }
}

void Backend::receive(Action& action) {
  const MatchKey key = MatchKey::incoming(action);
  if (action.kind == Action::recv) {
    transfer(&DataPath::receive, key, action.rail, span_of(action.target), completion_of(action));
  } else if (action.kind == Action::recv_reduce) {
    receive_and_reduce(action);
  } else if (action.kind == Action::wait_signal) {
    protocol_for(key).receive(key, {}, completion_of(action));
  } else {
    attach(action);
  }
}

// The message is received into the result buffer, unless the result is also the operand.
void Backend::receive_and_reduce(Action& action) {
  const Span spare = resources_.arena.take(
      action.operand == action.target ? action.target.bytes() : 0, space_of(action.target));
  const Span inbox = spare.size > 0 ? spare : span_of(action.target);
  const Done on_arrival = [this, &action, spare, inbox] {
    reduce(span_of(action.operand), inbox, action, [this, &action, spare] {
      resources_.arena.give_back(spare);
      runtime_.complete(action);
    });
  };
  transfer(&DataPath::receive, MatchKey::incoming(action), action.rail, inbox, on_arrival);
}

void Backend::copy(Action& action) {
  copy(span_of(action.source), span_of(action.target), completion_of(action));
}

void Backend::copy(const Span& source, const Span& target, Done done) const {
  if (!source.on_device() && !target.on_device()) {
    if (target.size > 0) std::memmove(target.data(), source.data(), target.size);
    done();
    return;
  }
  auto stream = GpuDevice::Stream::local;
  if (!source.on_device()) stream = GpuDevice::Stream::to_device;
  if (!target.on_device()) stream = GpuDevice::Stream::to_host;
  resources_.device->copy(stream, target.data(), source.data(), target.size, std::move(done));
}

void Backend::reduce(Action& action) {
  reduce(span_of(action.source), span_of(action.operand), action, completion_of(action));
}

// A reduction runs in the result's memory. An operand in the other memory is copied over first.
void Backend::reduce(const Span& left, const Span& right, const Action& action, Done done) {
  const Span result = span_of(action.target);
  if (left.on_device() != result.on_device()) {
    const Span near = resources_.arena.take(left.size, space_of(action.target));
    copy(left, near, [=, this, &action] {
      reduce(near, right, action, [=, this] {
        resources_.arena.give_back(near);
        done();
      });
    });
  } else if (right.on_device() != result.on_device()) {
    reduce(right, left, action, std::move(done));  // NOLINT(readability-suspicious-call-argument)
  } else if (result.on_device()) {
    resources_.device->reduce(result.data(), left.data(), right.data(), action.target.count(),
                              action.target.datatype(), action.op, std::move(done));
  } else {
    reduce_on_host(result.data(), left.data(), right.data(), action.target.count(),
                   action.target.datatype(), action.op);
    done();
  }
}

}  // namespace collsim::emu
