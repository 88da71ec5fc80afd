#include "sim/run/worker_pool.hpp"

#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <system_error>
#include <vector>

#include "models/base/errors.hpp"

namespace collsim::sim {
namespace {

// Says whether a worker's output is a result or an error message.
enum ExitStatus : std::uint8_t { succeeded = 0, run_error = 101, input_error = 102 };

struct WorkerOutput {
  int status = succeeded;
  std::string text;
};

[[noreturn]] void throw_system_error(std::string_view action) {
  throw RunError("cannot {}: {}. Try fewer --jobs.", action,
                 std::generic_category().message(errno));
}

WorkerOutput run_task(const Tasks<std::string>& tasks, std::size_t task,
                      ProgressCounter& progress) {
  try {
    return {succeeded, tasks.work(task, progress)};
  } catch (const InputError& error) {
    return {input_error, error.what()};
  } catch (const std::bad_alloc&) {
    return {run_error, "the simulation ran out of memory. Try fewer --jobs or fewer ranks."};
  } catch (const std::exception& error) {
    return {run_error, error.what()};
  } catch (...) {
    return {run_error, "the simulation threw something that is not a std::exception."};
  }
}

class Worker {
 public:
  Worker(const Tasks<std::string>& tasks, std::size_t task) : task_(task) {
    void* page = mmap(nullptr, sizeof(ProgressCounter), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw_system_error("map memory for a worker");
    progress_.reset(new (page) ProgressCounter(0));
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw_system_error("open a pipe to a worker");
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) serve(tasks, parent, ends[1]);
    close(ends[1]);
    pipe_ = ends[0];
    if (pid_ < 0) {
      close(pipe_);
      throw_system_error("start a worker");
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    close(pipe_);
  }

  [[nodiscard]] std::size_t task() const { return task_; }
  [[nodiscard]] int descriptor() const { return pipe_; }
  [[nodiscard]] std::uint64_t progress() const {
    return progress_->load(std::memory_order_relaxed);
  }

  // A worker writes only as it ends, so this does not wait for long once the pipe is readable.
  WorkerOutput collect(const Tasks<std::string>& tasks) {
    WorkerOutput output;
    std::array<char, 4096> block{};
    for (ssize_t size = 0;
         (size = TEMP_FAILURE_RETRY(read(pipe_, block.data(), block.size()))) > 0;) {
      output.text.append(block.data(), static_cast<std::size_t>(size));
    }
    int wait_status = 0;
    const pid_t pid = std::exchange(pid_, 0);
    if (TEMP_FAILURE_RETRY(waitpid(pid, &wait_status, 0)) < 0) {
      throw_system_error("learn how a worker ended");
    }
    if (WIFSIGNALED(wait_status)) {
      return {run_error, fmt::format("{} was ended by signal {} ({}).{}",
                                     tasks.name_of ? tasks.name_of(task_) : "a simulation",
                                     WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)),
                                     WTERMSIG(wait_status) == SIGKILL
                                         ? " It may have run out of memory: try fewer --jobs."
                                         : "")};
    }
    output.status = WEXITSTATUS(wait_status);
    if (output.text.empty()) {
      return {run_error,
              fmt::format("a simulation exited with status {} and no result.", output.status)};
    }
    return output;
  }

 private:
  struct Unmap {
    void operator()(ProgressCounter* page) const { munmap(page, sizeof(ProgressCounter)); }
  };

  [[noreturn]] void serve(const Tasks<std::string>& tasks, pid_t parent, int descriptor) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(run_error);
    const WorkerOutput output = run_task(tasks, task_, *progress_);
    for (std::string_view rest = output.text; !rest.empty();) {
      const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor, rest.data(), rest.size()));
      if (size < 0) _exit(run_error);
      rest.remove_prefix(static_cast<std::size_t>(size));
    }
    _exit(output.status);
  }

  std::size_t task_;
  std::unique_ptr<ProgressCounter, Unmap> progress_;
  pid_t pid_ = 0;
  int pipe_ = -1;
};

class WorkerPool {
 public:
  explicit WorkerPool(const Tasks<std::string>& tasks) : tasks_(tasks) {}

  WorkerOutput await(std::size_t task) {
    while (!outputs_.contains(task)) {
      while (std::ssize(workers_) < tasks_.workers && next_ < tasks_.count && !has_failure_) {
        workers_.emplace_back(tasks_, next_++);
        if (tasks_.on_fork) tasks_.on_fork();
      }
      collect_finished();
      std::uint64_t progress = finished_progress_;
      for (const Worker& worker : workers_) progress += worker.progress();
      if (tasks_.on_progress) tasks_.on_progress(progress);
    }
    return std::move(outputs_.extract(task).mapped());
  }

 private:
  void collect_finished() {
    constexpr int tick_ms = 100;
    std::vector<pollfd> pipes;
    pipes.reserve(workers_.size());
    for (const Worker& worker : workers_) pipes.push_back({worker.descriptor(), POLLIN, 0});
    if (poll(pipes.data(), pipes.size(), tick_ms) < 0 && errno != EINTR)
      throw_system_error("wait for workers");
    auto worker = workers_.begin();
    for (const pollfd& pipe : pipes) {
      if (pipe.revents == 0) {
        ++worker;
        continue;
      }
      const WorkerOutput& output = outputs_[worker->task()] = worker->collect(tasks_);
      has_failure_ = has_failure_ || (output.status != succeeded && !tasks_.on_failure);
      finished_progress_ += worker->progress();
      worker = workers_.erase(worker);
    }
  }

  const Tasks<std::string>& tasks_;
  std::list<Worker> workers_;
  std::map<std::size_t, WorkerOutput> outputs_;
  std::size_t next_ = 0;
  bool has_failure_ = false;
  std::uint64_t finished_progress_ = 0;
};

}  // namespace

void run_in_workers(const Tasks<std::string>& tasks) {
  WorkerPool pool(tasks);
  for (std::size_t task = 0; task < tasks.count; ++task) {
    const WorkerOutput output = pool.await(task);
    if (output.status != succeeded && tasks.on_failure) {
      tasks.on_failure(task, output.text);
      continue;
    }
    if (output.status == input_error) throw InputError("{}", output.text);
    if (output.status != succeeded) throw RunError("{}", output.text);
    tasks.on_result(task, output.text);
  }
}

// Grows the heap by `bytes` without touching it, and keeps malloc from shrinking it again.
void ask_for_huge_pages(std::uint64_t bytes) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  const std::align_val_t page{static_cast<std::size_t>(sysconf(_SC_PAGESIZE))};
  void* room = operator new(bytes, page, std::nothrow);
  if (room != nullptr) madvise(room, bytes, MADV_HUGEPAGE);
  operator delete(room, page);
}

int resolve_workers(int workers, std::uint64_t bytes_per_job) {
  if (workers != one_per_core) return workers;
  cpu_set_t cores;
  const int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<int>(std::clamp<std::uint64_t>(
      memory / 2 / bytes_per_job, 1, static_cast<std::uint64_t>(std::min(core_count, max_jobs))));
}

}  // namespace collsim::sim
