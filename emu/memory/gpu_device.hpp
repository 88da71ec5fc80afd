#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collsim/buffer.hpp"

namespace collsim::emu {

using Done = std::function<void()>;

// A rank's GPU. Work on one stream completes in order, and `poll` runs the callbacks.
class GpuDevice {
 public:
  enum class Stream : std::uint8_t { to_host, to_device, local };
  using IpcHandle = std::array<std::byte, 64>;
  // How libfabric is to register this memory: an fi_hmem_iface, and the device's number.
  struct Registrable {
    int interface = 0;
    int ordinal = 0;
  };

  virtual ~GpuDevice() = default;

  // The PCI address of each GPU that the process can see. One is chosen before any other call.
  [[nodiscard]] virtual std::vector<std::string> candidates() const = 0;
  virtual void choose(std::size_t candidate) = 0;
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  [[nodiscard]] virtual std::optional<Registrable> registrable() const = 0;

  virtual std::shared_ptr<std::byte> allocate(std::size_t size) = 0;
  virtual std::shared_ptr<std::byte> allocate_pinned(std::size_t size) = 0;
  // IPC handles for whole allocations. Both return an empty value if IPC is unavailable.
  virtual std::optional<IpcHandle> export_memory(std::byte* allocation) = 0;
  virtual std::shared_ptr<std::byte> map_memory(const IpcHandle& handle) = 0;

  // A copy of 0 bytes still completes in stream order.
  virtual void copy(Stream stream, std::byte* to, const std::byte* from, std::size_t size,
                    Done done) = 0;
  virtual void reduce(std::byte* result, const std::byte* left, const std::byte* right,
                      std::size_t count, Datatype datatype, Op op, Done done) = 0;
  // Makes what an adapter has written to this GPU visible to every GPU, such as an IPC peer's.
  virtual void flush_rdma_writes() = 0;
  // True if any work completed.
  virtual bool poll() = 0;
};

// Throws an InputError if there is no GPU, or the build has no CUDA.
std::unique_ptr<GpuDevice> open_cuda();

}  // namespace collsim::emu
