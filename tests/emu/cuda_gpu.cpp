#include "tests/emu/cuda_gpu.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

class WithoutIpc final : public emu::GpuDevice {
 public:
  [[nodiscard]] std::vector<std::string> candidates() const override { return gpu_->candidates(); }
  void choose(std::size_t candidate) override { gpu_->choose(candidate); }
  [[nodiscard]] std::size_t free_bytes() const override { return gpu_->free_bytes(); }
  [[nodiscard]] std::optional<Registrable> registrable() const override {
    return gpu_->registrable();
  }
  std::shared_ptr<std::byte> allocate(std::size_t size) override { return gpu_->allocate(size); }
  std::shared_ptr<std::byte> allocate_pinned(std::size_t size) override {
    return gpu_->allocate_pinned(size);
  }
  std::optional<IpcHandle> export_memory(std::byte* allocation) override {
    return gpu_->export_memory(allocation);
  }
  // CUDA itself refuses this handle, so its error has to be cleared as well.
  std::shared_ptr<std::byte> map_memory(const IpcHandle& /*handle*/) override {
    return gpu_->map_memory({});
  }
  void copy(Stream stream, std::byte* to, const std::byte* from, std::size_t size,
            emu::Done done) override {
    gpu_->copy(stream, to, from, size, std::move(done));
  }
  void reduce(std::byte* result, const std::byte* left, const std::byte* right, std::size_t count,
              Datatype datatype, Op op, emu::Done done) override {
    gpu_->reduce(result, left, right, count, datatype, op, std::move(done));
  }
  void flush_rdma_writes() override { gpu_->flush_rdma_writes(); }
  bool poll() override { return gpu_->poll(); }

 private:
  std::unique_ptr<emu::GpuDevice> gpu_ = emu::open_cuda();
};

}  // namespace

// Probes in a child process, as a process that has started CUDA cannot fork ranks that use it.
bool has_cuda_gpu() {
  const pid_t child = fork();
  if (child == 0) _exit(refusal([] { emu::open_cuda(); }).starts_with("--memory gpu") ? 1 : 0);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

std::unique_ptr<emu::GpuDevice> open_cuda_without_ipc() { return std::make_unique<WithoutIpc>(); }

}  // namespace collsim::test
