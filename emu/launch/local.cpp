#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <span>

#include "emu/launch/bootstrap.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

template <std::size_t Capacity>
struct Text {
  std::size_t size;
  std::array<char, Capacity> bytes;

  void set(std::string_view text) { size = text.copy(bytes.data(), Capacity); }
  [[nodiscard]] std::string get() const { return {bytes.data(), size}; }
};

// One rank's part of the shared mapping, which starts zeroed.
struct RankSlot {
  alignas(64) std::atomic<std::uint64_t> heartbeats;
  std::atomic<std::uint64_t> progress_count;
  alignas(64) std::atomic<std::uint64_t> published;
  Text<256> activity;
  Text<4096> failure;
  // Double-buffered, as a rank can be at most one exchange ahead of another.
  std::array<Text<Bootstrap::max_published>, 2> published_data;
};

class LocalBootstrap final : public Bootstrap {
 public:
  LocalBootstrap(std::span<RankSlot> slots, int rank, int ranks_per_node)
      : slots_(slots),
        own_(slots[static_cast<std::size_t>(rank)]),
        rank_(rank),
        ranks_per_node_(ranks_per_node) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(slots_.size()); }
  [[nodiscard]] std::string node_name() const override {
    return std::to_string(rank_ / ranks_per_node_);
  }
  [[nodiscard]] bool are_local() const override { return true; }

  void publish(const std::string& bytes) override {
    if (bytes.size() > max_published) throw RunError("has too much to tell the other ranks");
    own_.published_data.at(++exchanges_ % 2).set(bytes);
    own_.published = exchanges_;
  }
  bool all_published() override {
    return std::ranges::all_of(
        slots_, [this](const RankSlot& slot) { return slot.published >= exchanges_; });
  }
  std::string read(int rank) override {
    return slots_[static_cast<std::size_t>(rank)].published_data.at(exchanges_ % 2).get();
  }
  PeerWatch* peer_watch() override { return nullptr; }
  void heartbeat() override { own_.heartbeats.store(++heartbeats_, std::memory_order_relaxed); }
  void note_progress() override {
    own_.progress_count.store(++progress_count_, std::memory_order_relaxed);
  }
  [[nodiscard]] std::uint64_t progress_count() const override {
    std::uint64_t sum = 0;
    for (const RankSlot& slot : slots_) sum += slot.progress_count.load(std::memory_order_relaxed);
    return sum;
  }
  void set_activity(const std::string& activity) override { own_.activity.set(activity); }

 private:
  std::span<RankSlot> slots_;
  RankSlot& own_;
  int rank_;
  int ranks_per_node_;
  std::uint64_t exchanges_ = 0;
  std::uint64_t heartbeats_ = 0;
  std::uint64_t progress_count_ = 0;
};

// libfabric's shm provider names its files PID:UID:N, and cannot remove them when it is killed.
void remove_shared_memory_of(pid_t pid) {
  const std::string prefix = fmt::format("{}:{}:", pid, getuid());
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm", ignored)) {
    if (entry.path().filename().string().starts_with(prefix))
      std::filesystem::remove(entry, ignored);
  }
}

bool output_is_closed() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) > 0;
}

class Supervisor {
 public:
  explicit Supervisor(const Setup& setup) : setup_(setup) {
    const auto count = static_cast<std::size_t>(setup.ranks);
    void* memory = mmap(nullptr, count * sizeof(RankSlot), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw RunError("cannot map memory for {} ranks.", count);
    slots_ = {static_cast<RankSlot*>(memory), count};
    // With SIGCHLD inherited as ignored, the ranks' exit statuses would be lost.
    (void)std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&watched_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT}) sigaddset(&watched_, signal);
    // Under nohup, SIGHUP stays ignored.
    struct sigaction hang_up{};
    sigaction(SIGHUP, nullptr, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&watched_, SIGHUP);
    sigprocmask(SIG_BLOCK, &watched_, &old_mask_);
  }
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  ~Supervisor() {
    for (const Child& child : children_) {
      if (child.is_running) kill(child.pid, SIGKILL);
    }
    for (const Child& child : children_) {
      if (child.is_running) waitpid(child.pid, nullptr, 0);
      remove_shared_memory_of(child.pid);
    }
    munmap(slots_.data(), slots_.size_bytes());
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
  }

  void start(const RankMain& rank_main) {
    const pid_t self = getpid();
    for (int rank = 0; rank < setup_.ranks; ++rank) {
      const pid_t pid = fork();
      if (pid == 0) _exit(serve(rank, self, rank_main));
      if (pid < 0)
        throw RunError("cannot start rank {}: {}.", rank, std::generic_category().message(errno));
      children_.push_back({pid});
    }
  }

  // Returns the signal that interrupted the job, or 0.
  int watch() {
    while (std::ranges::any_of(children_, &Child::is_running)) {
      const timespec tick{0, 1'000'000'000 / ticks_per_second};
      const int signal = sigtimedwait(&watched_, nullptr, &tick);
      if (signal > 0 && signal != SIGCHLD) return signal;
      if (reap() == SIGPIPE) return SIGPIPE;
      check_heartbeats();
    }
    return 0;
  }

 private:
  // Timeouts count ticks, not wall time, so that a suspended job is not reported as hung.
  static constexpr int ticks_per_second = 10;

  struct Child {
    pid_t pid;
    bool is_running = true;
    int status = 0;
    std::uint64_t heartbeats = 0;
    std::int64_t silent_ticks = 0;
  };

  int serve(int rank, pid_t supervisor, const RankMain& rank_main) {
    // On SIGTERM, the provider removes its own files.
    (void)std::signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
    if (getppid() != supervisor) return 1;
    RankSlot& slot = slots_[static_cast<std::size_t>(rank)];
    try {
      slot.activity.set("start-up");
      LocalBootstrap bootstrap(slots_, rank,
                               setup_.ranks_per_node > 0 ? setup_.ranks_per_node : setup_.ranks);
      rank_main(bootstrap);
      slot.activity.set({});
      return 0;
    } catch (const std::exception& error) {
      slot.failure.set(error.what());
      return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
    }
  }

  // A peer can fail on a dying rank's memory before that rank can be reaped. Waiting until each
  // rank has either stopped or died shows which ones were dying.
  void stop_ranks() {
    for (Child& child : children_) {
      if (!child.is_running) continue;
      kill(child.pid, SIGSTOP);
      int status = 0;
      if (waitpid(child.pid, &status, WUNTRACED) < 0 || WIFSTOPPED(status)) continue;
      child.is_running = false;
      child.status = status;
    }
  }

  // A dead rank is reported first, as it causes its peers' errors. Returns SIGPIPE if standard
  // output was closed, or 0.
  int reap() {
    for (Child& child : children_) {
      if (child.is_running && waitpid(child.pid, &child.status, WNOHANG) != 0)
        child.is_running = false;
    }
    if (WIFSIGNALED(children_.front().status) && WTERMSIG(children_.front().status) == SIGPIPE &&
        output_is_closed())
      return SIGPIPE;
    if (std::ranges::any_of(children_, [](const Child& child) { return child.status != 0; }))
      stop_ranks();
    for (std::size_t rank = 0; rank < children_.size(); ++rank) {
      const Child& child = children_[rank];
      const RankSlot& slot = slots_[rank];
      if (child.is_running || slot.failure.size > 0 ||
          (child.status == 0 && slot.activity.size == 0))
        continue;
      throw RunError("rank {} died in {}: {}.", rank, slot.activity.get(),
                     WIFSIGNALED(child.status)
                         ? fmt::format("signal {} ({})", WTERMSIG(child.status),
                                       strsignal(WTERMSIG(child.status)))
                         : fmt::format("exit status {}", WEXITSTATUS(child.status)));
    }
    for (std::size_t rank = 0; rank < children_.size(); ++rank) {
      const int status = children_[rank].status;
      if (status == 0) continue;
      if (WIFEXITED(status) && WEXITSTATUS(status) == 2)
        throw InputError("{}", slots_[rank].failure.get());
      throw RunError("{}", slots_[rank].failure.get());
    }
    return 0;
  }

  void check_heartbeats() {
    for (std::size_t rank = 0; rank < children_.size(); ++rank) {
      Child& child = children_[rank];
      const std::uint64_t heartbeats = slots_[rank].heartbeats;
      child.silent_ticks =
          std::exchange(child.heartbeats, heartbeats) == heartbeats && child.is_running
              ? child.silent_ticks + 1
              : 0;
      if (child.silent_ticks < setup_.timeout.count() * ticks_per_second) continue;
      throw RunError("rank {} hangs in {}: it has been silent for {} s (--timeout).", rank,
                     slots_[rank].activity.get(), setup_.timeout.count());
    }
  }

  const Setup& setup_;
  std::span<RankSlot> slots_;
  std::vector<Child> children_;
  sigset_t watched_{};
  sigset_t old_mask_{};
};

}  // namespace

void launch_locally(const Setup& setup, const RankMain& rank_main) {
  const int interrupt = [&] {
    Supervisor supervisor(setup);
    supervisor.start(rank_main);
    return supervisor.watch();
  }();
  if (interrupt == 0) return;
  // Re-raise the signal after the clean-up, so that a calling shell stops too.
  (void)std::signal(interrupt, SIG_DFL);
  (void)std::raise(interrupt);
  throw RunError("the job was interrupted.");
}

}  // namespace collsim::emu
