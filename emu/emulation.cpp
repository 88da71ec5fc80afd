#include "emu/emulation.hpp"

#include <cstdlib>

#include "algorithms/core/variant.hpp"
#include "emu/measurement.hpp"
#include "models/units/errors.hpp"

namespace collsim::emu {
namespace {

// A back end's RunError reads on from whoever failed.
template <class Step>
auto as_rank(const Peers& peers, const Step& step) {
  try {
    return step();
  } catch (const RunError& error) {
    throw RunError("rank {} {}", peers.rank(), error.what());
  }
}

Verdict measure_or_report(Session& session, const Point& point) {
  try {
    return measure(session, point);
  } catch (const std::exception& fault) {
    throw RunError("rank {}: {}", session.peers.rank(),
                   report_fault(point.variant, point.job, session.layout, fault).what());
  }
}

void run_rank(const Setup& setup, const Script& script, Peers& peers) {
  const auto owner = as_rank(peers, [&] { return std::make_unique<Session>(setup, peers); });
  Session& session = *owner;
  const std::vector<Point> points =
      script.plan({session.layout, session.nodes, peers.rank(), session.provider, session.gpu_path,
                   session.waiter.cores_are_short, session.offload().algorithms()});
  const std::uint64_t free_bytes = available_memory();
  for (const Point& point : points) require_room(session, point, free_bytes);
  as_rank(peers, [&] { session.waiter.exchange(); });

  for (const Point& point : points) {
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

void emulate(const Setup& setup, const Script& script) {
  const RankMain rank_main = [&](Peers& peers) { run_rank(setup, script, peers); };
  if (has_launcher()) {
    if (setup.ranks_per_node != 0 || !setup.namespace_prefix.empty()) {
      throw InputError("under a launcher, it is the launcher that places ranks on nodes.");
    }
    join_launcher([&](Peers& peers) {
      if (setup.ranks != 0 && setup.ranks != peers.size()) {
        throw InputError("--ranks is {}, but the launcher started {}.", setup.ranks, peers.size());
      }
      rank_main(peers);
    });
    return;
  }
  if (setup.ranks == 0)
    throw InputError("--ranks is required, unless mpirun or srun starts collsim.");
  if (setup.ranks > Setup::most_local_ranks) {
    throw InputError("--ranks is {}, past the limit of {} for a local launch.", setup.ranks,
                     Setup::most_local_ranks);
  }
  if (setup.ranks_per_node != 0 && setup.ranks % setup.ranks_per_node != 0) {
    throw InputError("--ranks-per-node is {}, which does not divide --ranks, {}.",
                     setup.ranks_per_node, setup.ranks);
  }
  // ofi_rxm's default queues take 100 MB a rank.
  setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 0);
  setenv("FI_OFI_RXM_MSG_TX_SIZE", "128", 0);
  // Once here, rather than in every rank.
  libfabric();
  launch_locally(setup, rank_main);
}

}  // namespace collsim::emu
