#include "algorithms/core/runtime.hpp"
#include "emu/gpu/carriers.hpp"
#include "models/base/errors.hpp"
#include "models/base/hash.hpp"

namespace collsim::emu {
namespace {

MatchKey receipt_channel(const MatchKey& key, std::uint64_t call_id) {
  return {hash_mix(key.context, call_id), key.to, key.from};
}

}  // namespace

// Host data goes up to the GPU first, and later messages queue behind it to stay in order.
void IpcCarrier::send(const MatchKey& key, const Span& data, const Done& done) {
  if (data.on_device() && uploads_ == 0) {
    offer(key, data, done);
    return;
  }
  const Span upload = arena_.take(data.on_device() ? 0 : data.size, Space::device);
  ++uploads_;
  device_.copy(Device::Stream::to_device, upload.data(), data.data(), upload.size, [=, this] {
    --uploads_;
    offer(key, data.on_device() ? data : upload, [=, this] {
      arena_.give_back(upload);
      done();
    });
  });
}

void IpcCarrier::offer(const MatchKey& key, const Span& data, const Done& done) {
  Block& block = *data.block;
  Descriptor descriptor{{}, block.memory.get(), data.offset, data.size, next_ticket_++};
  if (key.from != key.to) {
    if (!block.ipc_handle) block.ipc_handle = device_.export_memory(block.memory.get());
    if (!block.ipc_handle) throw RunError("cannot share a GPU buffer; try --gpu-path staged");
    descriptor.handle = *block.ipc_handle;
  }
  messenger_.receive(receipt_channel(key, descriptor.call_id), {}, done);
  messenger_.send_value(key, descriptor);
}

const std::byte* IpcCarrier::locate(const MatchKey& key, const Descriptor& descriptor) {
  if (key.from == key.to) return descriptor.own_address + descriptor.offset;
  std::shared_ptr<std::byte>& mapping = mapped_[descriptor.handle];
  if (!mapping) mapping = device_.map_memory(descriptor.handle);
  if (!mapping)
    throw RunError("cannot map a GPU buffer of rank {}; try --gpu-path staged", number(key.from));
  return mapping.get() + descriptor.offset;
}

void IpcCarrier::receive(const MatchKey& key, const Span& data, const Done& done) {
  messenger_.receive_value<Descriptor>(key, [=, this](const Descriptor& descriptor) {
    require_same_size(key, descriptor.size, data.size);
    const auto stream = data.on_device() ? Device::Stream::local : Device::Stream::to_host;
    device_.copy(stream, data.data(), locate(key, descriptor), data.size, [=, this] {
      messenger_.send(receipt_channel(key, descriptor.call_id), {}, done);
    });
  });
}

}  // namespace collsim::emu
