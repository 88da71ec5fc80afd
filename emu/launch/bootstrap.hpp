#pragma once

#include <functional>
#include <string>

#include "emu/launch/peer_watch.hpp"
#include "emu/setup.hpp"

namespace collsim::emu {

// The out-of-band channel between the job's processes, as PMIx or the local launcher provides it.
class Bootstrap {
 public:
  static constexpr std::size_t max_published = sizeof(double) * Setup::max_repeats + 1024;

  virtual ~Bootstrap() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  // Ranks with the same name share a node.
  [[nodiscard]] virtual std::string node_name() const = 0;
  // True if collsim started all ranks on this host, and supervises them.
  [[nodiscard]] virtual bool are_local() const = 0;

  // An exchange: every rank publishes, waits until all have, then reads what it needs. If
  // all publish nothing, it is only a barrier.
  virtual void publish(const std::string& bytes) = 0;
  [[nodiscard]] virtual bool all_published() = 0;
  [[nodiscard]] virtual std::string read(int rank) = 0;

  // A job-wide counter, by which an idle rank sees that others make progress. Always 0 under PMIx.
  virtual void note_progress() = 0;
  [[nodiscard]] virtual std::uint64_t progress_count() const = 0;

  // Where no supervisor does so, each rank watches the next. Otherwise null.
  [[nodiscard]] virtual PeerWatch* peer_watch() = 0;
  void require_peer_alive() {
    if (const PeerWatch* watch = peer_watch()) watch->require_alive();
  }

  // For the supervisor: a sign of life, and the activity to name if the rank dies or hangs.
  virtual void heartbeat() = 0;
  virtual void set_activity(const std::string& activity) = 0;
};

using RankMain = std::function<void(Bootstrap&)>;

// Starts `setup.ranks` processes and supervises them. The first failure ends them all, and is
// thrown.
void launch_locally(const Setup& setup, const RankMain& rank_main);

// True if mpirun or srun started this process as one of the job's ranks. A launcher's only task,
// such as a shell, may instead start `setup.ranks` itself. Throws an InputError under a launcher
// that offers no PMIx.
bool has_launcher(const Setup& setup);
// If `rank_main` throws, the whole job is aborted as this process exits, once it has had the
// chance to report the error.
void join_launcher(const RankMain& rank_main);
// Call before reporting an error that all ranks usually find. A launcher's other ranks wait here
// for rank 0 to report it and abort the job.
void let_rank_0_report_first(int exit_status);

}  // namespace collsim::emu
