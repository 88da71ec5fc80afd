#include "emu/emulation.hpp"

#include "algorithms/core/variant.hpp"
#include "emu/measurement.hpp"
#include "emu/ranks.hpp"

namespace collsim::emu {
namespace {

CaseResult measure_or_report(Session& session, const BenchmarkCase& point) {
  try {
    return measure(session, point);
  } catch (const PeerDied&) {
    throw;
  } catch (const std::exception& fault) {
    throw RunError("rank {}: {}", session.bootstrap.rank(),
                   report_fault(point.variant, point.job, session.info.layout, fault).what());
  }
}

void run_rank(const Callbacks& callbacks, Session& session) {
  Bootstrap& bootstrap = session.bootstrap;
  const std::vector<BenchmarkCase> points = callbacks.plan(session.info);
  const std::uint64_t free_bytes = available_memory();
  for (const BenchmarkCase& point : points) require_room(session, point, free_bytes);
  as_rank(bootstrap, [&] { session.exchange.barrier(); });

  double last_seconds = 0;  // known to rank 0 only
  const auto is_in_time = [&](double limit) {
    return as_rank(bootstrap, [&] { return session.exchange.all_true(last_seconds <= limit); });
  };
  for (const BenchmarkCase& point : points) {
    if (point.max_seconds_before && !is_in_time(*point.max_seconds_before)) continue;
    bootstrap.set_activity(fmt::format("{} ({})", point.variant.title(), describe(point.job)));
    const CaseResult outcome = measure_or_report(session, point);
    last_seconds = outcome.measurement.median_seconds;
    if (bootstrap.rank() == 0 && callbacks.on_measurement)
      callbacks.on_measurement(point, outcome.measurement);
    if (outcome.fault.empty()) continue;
    if (callbacks.on_finish) callbacks.on_finish();
    throw report_fault(point.variant, point.job, session.info.layout,
                       RunError("{}", outcome.fault));
  }
  bootstrap.set_activity("shutdown");
  as_rank(bootstrap, [&] { session.finish(); });
  if (bootstrap.rank() == 0 && callbacks.on_finish) callbacks.on_finish();
}

}  // namespace

void emulate(const Setup& setup, const Callbacks& callbacks) {
  run_ranks(setup, [&](Session& session) { run_rank(callbacks, session); });
}

}  // namespace collsim::emu
