#include "algorithms/core/runtime.hpp"
#include "emu/bytes.hpp"
#include "emu/gpu/data_paths.hpp"
#include "models/base/errors.hpp"
#include "models/base/hash.hpp"

namespace collsim::emu {
namespace {

MatchKey ack_key(const MatchKey& key, std::uint64_t message_id) {
  return {hash_mix(key.context, message_id), key.to, key.from};
}

}  // namespace

// Host data goes up to the GPU first, and later messages queue behind it to stay in order.
void IpcPath::send(const MatchKey& key, const Span& data, const Done& done) {
  if (data.on_device() && uploads_ == 0) {
    send_descriptor(key, data, done);
    return;
  }
  const Span upload = arena_.take(data.on_device() ? 0 : data.size, Space::device);
  ++uploads_;
  device_.copy(GpuDevice::Stream::to_device, upload.data(), data.data(), upload.size, [=, this] {
    --uploads_;
    send_descriptor(key, data.on_device() ? data : upload, [=, this] {
      arena_.give_back(upload);
      done();
    });
  });
}

void IpcPath::send_descriptor(const MatchKey& key, const Span& data, const Done& done) {
  Block& block = *data.block;
  Descriptor descriptor{{}, block.memory.get(), data.offset, data.size, next_message_id_++};
  if (key.from != key.to) {
    if (!block.ipc_handle) block.ipc_handle = device_.export_memory(block.memory.get());
    if (!block.ipc_handle) throw RunError("cannot share a GPU buffer; try --gpu-path staged");
    descriptor.handle = *block.ipc_handle;
  }
  protocol_.receive(ack_key(key, descriptor.message_id), {}, done);
  protocol_.send_bytes(key, to_bytes(descriptor), [] {});
}

const std::byte* IpcPath::locate(const MatchKey& key, const Descriptor& descriptor) {
  if (key.from == key.to) return descriptor.own_address + descriptor.offset;
  std::shared_ptr<std::byte>& mapping = mapped_[descriptor.handle];
  if (!mapping) mapping = device_.map_memory(descriptor.handle);
  if (!mapping)
    throw RunError("cannot map a GPU buffer of rank {}; try --gpu-path staged", number(key.from));
  return mapping.get() + descriptor.offset;
}

void IpcPath::receive(const MatchKey& key, const Span& data, const Done& done) {
  protocol_.receive_bytes(key, sizeof(Descriptor), [=, this](std::string_view bytes) {
    const auto descriptor = from_bytes<Descriptor>(bytes);
    require_same_size(key, descriptor.size, data.size);
    const auto stream = data.on_device() ? GpuDevice::Stream::local : GpuDevice::Stream::to_host;
    device_.copy(stream, data.data(), locate(key, descriptor), data.size,
                 [=, this] { protocol_.send(ack_key(key, descriptor.message_id), {}, done); });
  });
}

}  // namespace collsim::emu
