#pragma once

#include <functional>
#include <string>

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

  // An exchange: every rank publishes, waits until all have, then reads what it needs.
  virtual void publish(const std::string& bytes) = 0;
  [[nodiscard]] virtual bool all_published() = 0;
  [[nodiscard]] virtual std::string read(int rank) = 0;

  // A job-wide counter, by which an idle rank sees that others make progress. Always 0 under PMIx.
  virtual void note_progress() = 0;
  [[nodiscard]] virtual std::uint64_t progress_count() const = 0;

  // For the supervisor: a sign of life, and the activity to name if the rank dies or hangs.
  virtual void heartbeat() = 0;
  virtual void set_activity(const std::string& activity) = 0;
};

using RankMain = std::function<void(Bootstrap&)>;

// Starts `setup.ranks` processes and supervises them. The first failure ends them all, and is
// thrown.
void launch_locally(const Setup& setup, const RankMain& rank_main);

// True under mpirun or srun. Throws an InputError under a launcher that offers no PMIx.
bool has_launcher();
void join_launcher(const RankMain& rank_main);

}  // namespace collsim::emu
