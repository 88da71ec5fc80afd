#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

namespace collsim::sim {

// `workers` is a number of forked worker processes, as in make -j, or one of these two values.
constexpr int in_process = 0;     // the calling thread does the work, and nothing is forked
constexpr int one_per_core = -1;  // or fewer, if they would not fit in half the memory
constexpr int max_jobs = 512;
int resolve_workers(int workers, std::uint64_t bytes_per_job);

using ProgressCounter = std::atomic<std::uint64_t>;

// Independent tasks for `parallel_map`.
template <class Result>
struct Tasks {
  std::size_t count = 0;
  int workers = in_process;  // not `one_per_core`
  // Runs in a worker, one process for each task. The other callbacks run in the caller's process.
  std::function<Result(std::size_t task, ProgressCounter& progress)> work;
  // Results come in the order of the tasks.
  std::function<void(std::size_t task, Result result)> on_result{};
  // Gets the sum of all tasks' counters, several times a second.
  std::function<void(std::uint64_t progress)> on_progress{};
  // If set, a failed task is reported here, and the others go on.
  std::function<void(std::size_t task, const std::string& error)> on_failure{};
  // Names a task whose worker crashes.
  std::function<std::string(std::size_t task)> name_of{};
  // Called after each fork.
  std::function<void()> on_fork{};
};

// A task's InputError or RunError is rethrown here, after the results of all earlier tasks. No
// worker outlives the call.
void run_in_workers(const Tasks<std::string>& tasks);

// Asks for huge pages for the next `bytes` of a worker's heap, which avoids most TLB misses.
void ask_for_huge_pages(std::uint64_t bytes);

}  // namespace collsim::sim
