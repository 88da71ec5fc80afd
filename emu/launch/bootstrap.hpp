#pragma once

#include <functional>
#include <string>

#include "emu/setup.hpp"

namespace collsim::emu {

// The job's processes as their launcher joins them, apart from the fabric.
class Bootstrap {
 public:
  static constexpr std::size_t max_published = sizeof(double) * Setup::max_repeats + 1024;

  virtual ~Bootstrap() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  // Ranks with the same name share a node.
  [[nodiscard]] virtual std::string node_name() const = 0;
  // True if collsim started them all, on this host, and watches over them.
  [[nodiscard]] virtual bool are_local() const = 0;

  // An exchange: every rank publishes, waits until all have, then reads what it needs.
  virtual void publish(const std::string& bytes) = 0;
  [[nodiscard]] virtual bool all_published() = 0;
  [[nodiscard]] virtual std::string read(int rank) = 0;

  // A count over all ranks, where that can be known, by which an idle one sees that others get on.
  virtual void note_progress() = 0;
  [[nodiscard]] virtual std::uint64_t progress_count() const = 0;

  // For whoever watches: a sign of life, and what to say that the rank was doing.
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
