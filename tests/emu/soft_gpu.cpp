#include "tests/emu/soft_gpu.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <deque>
#include <map>
#include <random>

#include "emu/memory/reduction.hpp"

namespace collsim::test {
namespace {

using emu::Done;

class Soft final : public emu::GpuDevice {
 public:
  explicit Soft(SoftGpu kind) : kind_(kind) {}

  [[nodiscard]] std::vector<std::string> candidates() const override {
    return {"0000:01:00.0", "0000:02:00.0"};
  }
  void choose(std::size_t candidate) override { random_.seed(candidate + 1); }
  [[nodiscard]] std::size_t free_bytes() const override { return std::size_t{4} << 30U; }
  [[nodiscard]] std::optional<Registrable> registrable() const override {
    return kind_ == SoftGpu::registrable ? std::optional(Registrable{}) : std::nullopt;
  }

  std::shared_ptr<std::byte> allocate(std::size_t size) override {
    const int file = memfd_create("gpu", 0);
    if (ftruncate(file, static_cast<off_t>(size)) != 0) throw std::bad_alloc();
    return map(file, size);
  }
  std::shared_ptr<std::byte> allocate_pinned(std::size_t size) override {
    const auto bytes = std::make_shared<std::vector<std::byte>>(size);
    return {bytes, bytes->data()};
  }
  std::optional<IpcHandle> export_memory(std::byte* allocation) override {
    if (kind_ == SoftGpu::without_ipc) return std::nullopt;
    const Mapping& mapping = mappings_.at(allocation);
    return std::bit_cast<IpcHandle>(
        Words{getpid(), mapping.file, static_cast<std::int64_t>(mapping.size)});
  }
  std::shared_ptr<std::byte> map_memory(const IpcHandle& handle) override {
    const auto words = std::bit_cast<Words>(handle);
    // As in CUDA, a process cannot map its own.
    const int file = words[0] == getpid()
                         ? -1
                         : open(fmt::format("/proc/{}/fd/{}", words[0], words[1]).c_str(), O_RDWR);
    return file < 0 ? nullptr : map(file, static_cast<std::size_t>(words[2]));
  }

  void copy(Stream stream, std::byte* to, const std::byte* from, std::size_t size,
            Done done) override {
    streams_[stream].emplace_back([=, this] {
      if (size > 0) std::memcpy(behind(to), behind(from), size);
      done();
    });
  }
  void reduce(std::byte* result, const std::byte* left, const std::byte* right, std::size_t count,
              Datatype datatype, Op op, Done done) override {
    if (count > 0 && kind_ != SoftGpu::registrable &&
        (behind(result) == result || behind(left) == left || behind(right) == right)) {
      throw std::logic_error("a kernel was given host memory");
    }
    streams_[Stream::local].emplace_back([=, this] {
      emu::reduce_on_host(behind(result), behind(left), behind(right), count, datatype, op);
      done();
    });
  }
  void flush_rdma_writes() override { ++soft_gpu_flushes(); }
  bool poll() override {
    bool ended = false;
    for (auto& [stream, work] : streams_) {
      if (work.empty() || random_() % 3 != 0) continue;
      const Done next = std::move(work.front());
      work.pop_front();
      next();
      ended = true;
    }
    return ended;
  }

 private:
  using Words = std::array<std::int64_t, 8>;
  struct Mapping {
    std::byte* real;
    std::size_t size;
    int file;
  };

  std::shared_ptr<std::byte> map(int file, std::size_t size) {
    const auto view = [&](int rights) {
      return static_cast<std::byte*>(mmap(nullptr, size, rights, MAP_SHARED, file, 0));
    };
    std::byte* real = view(PROT_READ | PROT_WRITE);
    std::byte* shown = kind_ == SoftGpu::registrable ? real : view(PROT_NONE);
    mappings_[shown] = {real, size, file};
    return {shown, [=, this](std::byte* /*shown*/) {
              mappings_.erase(shown);
              munmap(real, size);
              if (shown != real) munmap(shown, size);
              close(file);
            }};
  }

  template <class Byte>
  Byte* behind(Byte* address) const {
    const auto entry = mappings_.lower_bound(address);
    if (entry == mappings_.end() || address >= entry->first + entry->second.size) return address;
    return entry->second.real + (address - entry->first);
  }

  SoftGpu kind_;
  std::map<const std::byte*, Mapping, std::greater<>> mappings_;
  std::map<Stream, std::deque<Done>> streams_;
  std::minstd_rand random_{static_cast<unsigned>(kind_)};
};

}  // namespace

int& soft_gpu_flushes() {
  static int flushes = 0;
  return flushes;
}

std::unique_ptr<emu::GpuDevice> open_soft_gpu(SoftGpu kind) { return std::make_unique<Soft>(kind); }

}  // namespace collsim::test
