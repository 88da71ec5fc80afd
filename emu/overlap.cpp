#include "emu/overlap.hpp"

#include <sched.h>

#include <atomic>
#include <cstring>
#include <ctime>
#include <thread>

namespace collsim::emu {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  (void)clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// Spins for `seconds`, and returns the time actually spent.
double keep_busy(clockid_t clock, double seconds, Bootstrap* bootstrap = nullptr) {
  const double start = seconds_on(clock);
  double spent = 0;
  while ((spent = seconds_on(clock) - start) < seconds) {
    if (bootstrap != nullptr) bootstrap->heartbeat();
  }
  return spent;
}

OverlapTimes with_test_calls(Session& session, const std::function<Task()>& calls, double seconds) {
  const int tests = session.setup.overlap.tests;
  OverlapTimes times;
  const double start = seconds_on(CLOCK_MONOTONIC);
  session.start(calls());
  for (int slice = 0; slice <= tests; ++slice) {
    if (slice > 0) session.test();
    times.compute_seconds += keep_busy(CLOCK_MONOTONIC, seconds / (tests + 1), &session.bootstrap);
  }
  session.wait();
  times.overall_seconds = seconds_on(CLOCK_MONOTONIC) - start;
  return times;
}

// The computation gets the new thread, as the provider and the GPU belong to the calling thread. It
// counts only its own CPU time, so that waiting for a core does not pass for work.
OverlapTimes with_progress_thread(Session& session, Task barrier,
                                  const std::function<Task()>& calls, double seconds) {
  OverlapTimes times;
  std::atomic<bool> may_start = false;
  std::atomic<bool> has_ended = false;
  const std::jthread computation([&](const std::stop_token& stop) {
    cpu_set_t any_core;
    std::memset(&any_core, 0xff, sizeof any_core);
    sched_setaffinity(0, sizeof any_core, &any_core);
    while (!may_start && !stop.stop_requested()) sched_yield();
    times.compute_seconds = keep_busy(CLOCK_THREAD_CPUTIME_ID, seconds);
    has_ended = true;
  });
  session.run(std::move(barrier));
  const double start = seconds_on(CLOCK_MONOTONIC);
  may_start = true;
  session.run(calls());
  while (!has_ended) {
    session.test();
    session.bootstrap.heartbeat();
    sched_yield();
  }
  times.overall_seconds = seconds_on(CLOCK_MONOTONIC) - start;
  return times;
}

}  // namespace

OverlapTimes overlap_once(Session& session, Task barrier, const std::function<Task()>& calls,
                          double seconds) {
  if (session.setup.overlap.progress == ProgressMode::thread)
    return with_progress_thread(session, std::move(barrier), calls, seconds);
  session.run(std::move(barrier));
  return with_test_calls(session, calls, seconds);
}

}  // namespace collsim::emu
