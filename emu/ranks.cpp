#include "emu/ranks.hpp"

#include <cstdlib>

namespace collsim::emu {
namespace {

// ofi_rxm sizes its completion queue for 1024 peers, which is more than small adapters allow.
void size_queues_for(int ranks) {
  setenv("FI_UNIVERSE_SIZE", std::to_string(std::clamp(ranks, 16, 1024)).c_str(), 0);
  // Over TCP, its default queues take 100 MB for each endpoint.
  setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 0);
  setenv("FI_OFI_RXM_MSG_TX_SIZE", "128", 0);
}

std::unique_ptr<Session> start_session(const Setup& setup, Bootstrap& bootstrap) {
  try {
    return as_rank(bootstrap, [&] { return std::make_unique<Session>(setup, bootstrap); });
  } catch (const RunError&) {
    if (!bootstrap.are_local()) let_rank_0_report_first(1);
    throw;
  }
}

}  // namespace

void require_launchable(const Setup& setup) {
  if (has_launcher(setup)) {
    if (setup.ranks_per_node != 0 || !setup.namespace_prefix.empty()) {
      throw InputError("under a launcher, it is the launcher that places ranks on nodes.");
    }
    return;
  }
  if (setup.ranks == 0)
    throw InputError("--ranks is required, unless mpirun or srun starts collsim.");
  if (setup.ranks > Setup::max_local_ranks) {
    throw InputError("--ranks is {}, past the limit of {} for a local launch.", setup.ranks,
                     Setup::max_local_ranks);
  }
  if (setup.ranks_per_node != 0 && setup.ranks % setup.ranks_per_node != 0) {
    throw InputError("--ranks-per-node is {}, which does not divide --ranks, {}.",
                     setup.ranks_per_node, setup.ranks);
  }
}

void run_ranks(const Setup& setup, const std::function<void(Session&)>& work) {
  require_launchable(setup);
  const RankMain rank_main = [&](Bootstrap& bootstrap) { work(*start_session(setup, bootstrap)); };
  if (has_launcher(setup)) {
    join_launcher([&](Bootstrap& bootstrap) {
      if (setup.ranks != 0 && setup.ranks != bootstrap.size()) {
        throw InputError("the job has {} ranks, but the launcher started {}.", setup.ranks,
                         bootstrap.size());
      }
      size_queues_for(bootstrap.size());
      rank_main(bootstrap);
    });
    return;
  }
  size_queues_for(setup.ranks);
  // Load libfabric once before forking, not in every rank.
  libfabric();
  launch_locally(setup, rank_main);
}

}  // namespace collsim::emu
