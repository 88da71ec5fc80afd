#include "emu/emulation.hpp"

#include "algorithms/core/variant.hpp"
#include "emu/measurement.hpp"
#include "emu/ranks.hpp"

namespace collsim::emu {
namespace {

Verdict measure_or_report(Session& session, const BenchmarkCase& point) {
  try {
    return measure(session, point);
  } catch (const std::exception& fault) {
    throw RunError("rank {}: {}", session.peers.rank(),
                   report_fault(point.variant, point.job, session.layout, fault).what());
  }
}

void run_rank(const Callbacks& script, Session& session) {
  Peers& peers = session.peers;
  const std::vector<BenchmarkCase> points = script.plan(site_of(session));
  const std::uint64_t free_bytes = available_memory();
  for (const BenchmarkCase& point : points) require_room(session, point, free_bytes);
  as_rank(peers, [&] { session.waiter.exchange(); });

  for (const BenchmarkCase& point : points) {
    peers.set_activity(fmt::format("{} ({})", point.variant.title(), describe(point.job)));
    const Verdict verdict = measure_or_report(session, point);
    if (peers.rank() == 0 && script.on_measurement)
      script.on_measurement(point, verdict.measurement);
    if (verdict.fault.empty()) continue;
    if (script.on_finish) script.on_finish();
    throw report_fault(point.variant, point.job, session.layout, RunError("{}", verdict.fault));
  }
  peers.set_activity("shutdown");
  // A finished send may not have been delivered, so no rank closes before all are done.
  as_rank(peers, [&] { session.waiter.exchange(); });
  if (peers.rank() == 0 && script.on_finish) script.on_finish();
}

}  // namespace

void emulate(const Setup& setup, const Callbacks& script) {
  run_ranks(setup, [&](Session& session) { run_rank(script, session); });
}

}  // namespace collsim::emu
