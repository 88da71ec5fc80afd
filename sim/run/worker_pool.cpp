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

// A worker's exit status, which says what its output is.
enum Verdict : std::uint8_t { result = 0, run_error = 101, input_error = 102 };

struct Outcome {
  int verdict = result;
  std::string output;
};

[[noreturn]] void throw_system_error(std::string_view action) {
  throw RunError("cannot {}: {}. Try fewer --jobs.", action,
                 std::generic_category().message(errno));
}

Outcome attempt(const WorkerJob& job, std::size_t task, Progress& progress) {
  try {
    return {result, job.work(task, progress)};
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
  Worker(const WorkerJob& job, std::size_t task) : task_(task) {
    void* page =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw_system_error("map memory for a worker");
    progress_.reset(new (page) Progress(0));
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw_system_error("open a pipe to a worker");
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) serve(job, parent, ends[1]);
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
  Outcome collect(const WorkerJob& job) {
    Outcome outcome;
    std::array<char, 4096> block{};
    for (ssize_t size = 0;
         (size = TEMP_FAILURE_RETRY(read(pipe_, block.data(), block.size()))) > 0;) {
      outcome.output.append(block.data(), static_cast<std::size_t>(size));
    }
    int status = 0;
    const pid_t pid = std::exchange(pid_, 0);
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) {
      throw_system_error("learn how a worker ended");
    }
    if (WIFSIGNALED(status)) {
      return {run_error, fmt::format("{} was ended by signal {} ({}).{}", job.name_of(task_),
                                     WTERMSIG(status), strsignal(WTERMSIG(status)),
                                     WTERMSIG(status) == SIGKILL
                                         ? " It may have run out of memory: try fewer --jobs."
                                         : "")};
    }
    outcome.verdict = WEXITSTATUS(status);
    if (outcome.output.empty()) {
      return {run_error,
              fmt::format("a simulation exited with status {} and no result.", outcome.verdict)};
    }
    return outcome;
  }

 private:
  struct Unmap {
    void operator()(Progress* page) const { munmap(page, sizeof(Progress)); }
  };

  [[noreturn]] void serve(const WorkerJob& job, pid_t parent, int output) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(run_error);
    const Outcome outcome = attempt(job, task_, *progress_);
    for (std::string_view rest = outcome.output; !rest.empty();) {
      const ssize_t size = TEMP_FAILURE_RETRY(write(output, rest.data(), rest.size()));
      if (size < 0) _exit(run_error);
      rest.remove_prefix(static_cast<std::size_t>(size));
    }
    _exit(outcome.verdict);
  }

  std::size_t task_;
  std::unique_ptr<Progress, Unmap> progress_;
  pid_t pid_ = 0;
  int pipe_ = -1;
};

class WorkerPool {
 public:
  explicit WorkerPool(const WorkerJob& job) : job_(job) {}

  Outcome await(std::size_t task) {
    while (!outcomes_.contains(task)) {
      while (std::ssize(workers_) < job_.jobs && next_ < job_.tasks && !has_failure_)
        workers_.emplace_back(job_, next_++);
      collect_finished();
      std::uint64_t progress = finished_progress_;
      for (const Worker& worker : workers_) progress += worker.progress();
      if (job_.on_progress) job_.on_progress(progress);
    }
    return std::move(outcomes_.extract(task).mapped());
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
      const Outcome& outcome = outcomes_[worker->task()] = worker->collect(job_);
      has_failure_ = has_failure_ || (outcome.verdict != result && !job_.on_failure);
      finished_progress_ += worker->progress();
      worker = workers_.erase(worker);
    }
  }

  const WorkerJob& job_;
  std::list<Worker> workers_;
  std::map<std::size_t, Outcome> outcomes_;
  std::size_t next_ = 0;
  bool has_failure_ = false;
  std::uint64_t finished_progress_ = 0;
};

}  // namespace

void run_in_workers(const WorkerJob& job) {
  WorkerPool crew(job);
  for (std::size_t task = 0; task < job.tasks; ++task) {
    const Outcome outcome = crew.await(task);
    if (outcome.verdict != result && job.on_failure) {
      job.on_failure(task, outcome.output);
      continue;
    }
    if (outcome.verdict == input_error) throw InputError("{}", outcome.output);
    if (outcome.verdict != result) throw RunError("{}", outcome.output);
    job.on_result(task, outcome.output);
  }
}

// The heap grows by that much at once, untouched, and stays so.
void ask_for_huge_pages(std::uint64_t bytes) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  const std::align_val_t page{static_cast<std::size_t>(sysconf(_SC_PAGESIZE))};
  void* room = operator new(bytes, page, std::nothrow);
  if (room != nullptr) madvise(room, bytes, MADV_HUGEPAGE);
  operator delete(room, page);
}

int sensible_jobs(std::uint64_t bytes_per_job) {
  cpu_set_t cores;
  const int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<int>(std::clamp<std::uint64_t>(memory / 2 / bytes_per_job, 1,
                                                    static_cast<std::uint64_t>(core_count)));
}

}  // namespace collsim::sim
