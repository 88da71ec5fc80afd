#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

namespace collsim::sim {

using Progress = std::atomic<std::uint64_t>;

struct WorkerJob {
  std::size_t tasks = 0;
  int jobs = 1;
  // Runs in a forked process, one for each task.
  std::function<std::string(std::size_t task, Progress& progress)> work;
  // These run in the caller's. Results come in task order; progress is summed over all tasks.
  std::function<void(std::size_t task, const std::string& result)> on_result;
  std::function<void(std::uint64_t progress)> on_progress;
  // If set, it is told of a task that fails, and the others go on.
  std::function<void(std::size_t task, const std::string& error)> on_failure{};
  // For a task that crashes.
  std::function<std::string(std::size_t task)> name_of = [](std::size_t) { return "a simulation"; };
};

// A task's InputError or RunError is thrown here, in its turn. No worker outlives the call.
void run_in_workers(const WorkerJob& job);

// As many as there are cores to run on, and as fit in half the memory.
int sensible_jobs(std::uint64_t bytes_per_job);

// For a worker whose heap may grow by that much. Huge pages spare it most misses of the TLB.
void ask_for_huge_pages(std::uint64_t bytes);

}  // namespace collsim::sim
