#include "emu/emulation.hpp"

#include "algorithms/core/variant.hpp"
#include "emu/measurement.hpp"
#include "emu/ranks.hpp"

namespace collsim::emu {
namespace {

CaseResult measure_or_report(Session& session, const BenchmarkCase& point) {
  try {
    return measure(session, point);
  } catch (const std::exception& fault) {
    throw RunError("rank {}: {}", session.bootstrap.rank(),
                   report_fault(point.variant, point.job, session.layout, fault).what());
  }
}

void run_rank(const Callbacks& callbacks, Session& session) {
  Bootstrap& bootstrap = session.bootstrap;
  const std::vector<BenchmarkCase> points = callbacks.plan(job_info_of(session));
  const std::uint64_t free_bytes = available_memory();
  for (const BenchmarkCase& point : points) require_room(session, point, free_bytes);
  as_rank(bootstrap, [&] { session.progress.exchange(); });

  for (const BenchmarkCase& point : points) {
    bootstrap.set_activity(fmt::format("{} ({})", point.variant.title(), describe(point.job)));
    const CaseResult outcome = measure_or_report(session, point);
    if (bootstrap.rank() == 0 && callbacks.on_measurement)
      callbacks.on_measurement(point, outcome.measurement);
    if (outcome.fault.empty()) continue;
    if (callbacks.on_finish) callbacks.on_finish();
    throw report_fault(point.variant, point.job, session.layout, RunError("{}", outcome.fault));
  }
  bootstrap.set_activity("shutdown");
  // A finished send may not have been delivered, so no rank closes before all are done.
  as_rank(bootstrap, [&] { session.progress.exchange(); });
  if (bootstrap.rank() == 0 && callbacks.on_finish) callbacks.on_finish();
}

}  // namespace

void emulate(const Setup& setup, const Callbacks& callbacks) {
  run_ranks(setup, [&](Session& session) { run_rank(callbacks, session); });
}

}  // namespace collsim::emu
