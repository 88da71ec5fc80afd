#include "emu/memory/gpu_device.hpp"
#include "models/base/errors.hpp"

#ifdef COLLSIM_HAS_CUDA

#include <rdma/fi_domain.h>

#include <bit>
#include <deque>

#include "emu/gpu/kernels.hpp"

namespace collsim::emu {
namespace {

void require(cudaError_t result, std::string_view call) {
  if (result != cudaSuccess) throw RunError("fails in {}: {}", call, cudaGetErrorString(result));
}

// Clears the error, so that the next kernel launch does not report it.
bool succeeded(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

// Streams and events are never destroyed: the device lasts as long as the process.
class CudaDevice final : public GpuDevice {
 public:
  explicit CudaDevice(int count) : count_(count) {}

  [[nodiscard]] std::vector<std::string> candidates() const override {
    std::vector<std::string> addresses;
    for (int gpu = 0; gpu < count_; ++gpu) {
      std::array<char, 32> text{};
      require(cudaDeviceGetPCIBusId(text.data(), text.size(), gpu), "cudaDeviceGetPCIBusId");
      addresses.emplace_back(text.data());
    }
    return addresses;
  }

  void choose(std::size_t candidate) override {
    ordinal_ = static_cast<int>(candidate);
    require(cudaSetDevice(ordinal_), "cudaSetDevice");
    for (Queue& queue : queues_)
      require(cudaStreamCreateWithFlags(&queue.stream, cudaStreamNonBlocking), "cudaStreamCreate");
    needs_flush_ = attribute(cudaDevAttrGPUDirectRDMAWritesOrdering) <
                       cudaGPUDirectRDMAWritesOrderingAllDevices &&
                   (attribute(cudaDevAttrGPUDirectRDMAFlushWritesOptions) &
                    cudaFlushGPUDirectRDMAWritesOptionHost) != 0;
  }

  [[nodiscard]] std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    require(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return free;
  }

  [[nodiscard]] std::optional<Registrable> registrable() const override {
    return Registrable{FI_HMEM_CUDA, ordinal_};
  }

  std::shared_ptr<std::byte> allocate(std::size_t size) override {
    void* memory = nullptr;
    require(cudaMalloc(&memory, size), "cudaMalloc");
    return {static_cast<std::byte*>(memory), cudaFree};
  }

  std::shared_ptr<std::byte> allocate_pinned(std::size_t size) override {
    void* memory = nullptr;
    require(cudaMallocHost(&memory, size), "cudaMallocHost");
    return {static_cast<std::byte*>(memory), cudaFreeHost};
  }

  std::optional<IpcHandle> export_memory(std::byte* allocation) override {
    cudaIpcMemHandle_t handle{};
    if (!succeeded(cudaIpcGetMemHandle(&handle, allocation))) return std::nullopt;
    return std::bit_cast<IpcHandle>(handle);
  }

  std::shared_ptr<std::byte> map_memory(const IpcHandle& handle) override {
    void* memory = nullptr;
    if (!succeeded(cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle),
                                        cudaIpcMemLazyEnablePeerAccess)))
      return nullptr;
    return {static_cast<std::byte*>(memory), cudaIpcCloseMemHandle};
  }

  void copy(Stream stream, std::byte* to, const std::byte* from, std::size_t size,
            Done done) override {
    Queue& queue = queue_of(stream);
    if (size > 0)
      require(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, queue.stream), "cudaMemcpyAsync");
    mark(queue, std::move(done));
  }

  void reduce(std::byte* result, const std::byte* left, const std::byte* right, std::size_t count,
              Datatype datatype, Op op, Done done) override {
    Queue& queue = queue_of(Stream::local);
    require(launch_reduction(queue.stream, result, left, right, count, static_cast<int>(datatype),
                             static_cast<int>(op)),
            "a reduction kernel");
    mark(queue, std::move(done));
  }

  void flush_rdma_writes() override {
    if (!needs_flush_) return;
    require(cudaDeviceFlushGPUDirectRDMAWrites(cudaFlushGPUDirectRDMAWritesTargetCurrentDevice,
                                               cudaFlushGPUDirectRDMAWritesToAllDevices),
            "cudaDeviceFlushGPUDirectRDMAWrites");
  }

  bool poll() override {
    bool ended = false;
    for (Queue& queue : queues_) {
      while (!queue.pending.empty()) {
        const cudaError_t state = cudaEventQuery(queue.pending.front().first);
        if (state == cudaErrorNotReady) break;
        require(state, "cudaEventQuery");
        const auto [event, done] = std::move(queue.pending.front());
        queue.pending.pop_front();
        spare_events_.push_back(event);
        done();
        ended = true;
      }
    }
    return ended;
  }

 private:
  struct Queue {
    cudaStream_t stream = nullptr;
    std::deque<std::pair<cudaEvent_t, Done>> pending;
  };

  [[nodiscard]] int attribute(cudaDeviceAttr which) const {
    int value = 0;
    require(cudaDeviceGetAttribute(&value, which, ordinal_), "cudaDeviceGetAttribute");
    return value;
  }

  Queue& queue_of(Stream stream) { return queues_.at(static_cast<std::size_t>(stream)); }

  void mark(Queue& queue, Done done) {
    if (spare_events_.empty()) {
      require(cudaEventCreateWithFlags(&spare_events_.emplace_back(), cudaEventDisableTiming),
              "cudaEventCreate");
    }
    require(cudaEventRecord(spare_events_.back(), queue.stream), "cudaEventRecord");
    queue.pending.emplace_back(spare_events_.back(), std::move(done));
    spare_events_.pop_back();
  }

  int count_;
  int ordinal_ = 0;
  bool needs_flush_ = false;
  std::array<Queue, 3> queues_;
  std::vector<cudaEvent_t> spare_events_;
};

}  // namespace

std::unique_ptr<GpuDevice> open_cuda() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess && count > 0) return std::make_unique<CudaDevice>(count);
  // With no driver at all, CUDA says that the driver is too old.
  throw InputError(
      "--memory gpu finds no GPU: {}.\n  Use --memory host, or `collsim sim` for a prediction.",
      result == cudaErrorInsufficientDriver
          ? "there is no NVIDIA driver, or it is older than this build's CUDA"
          : cudaGetErrorString(result));
}

}  // namespace collsim::emu

#else

std::unique_ptr<collsim::emu::GpuDevice> collsim::emu::open_cuda() {
  throw InputError(
      "--memory gpu finds no GPU, as this collsim was built without CUDA.\n  Put nvcc on PATH and "
      "configure afresh, or use --memory host.");
}

#endif
