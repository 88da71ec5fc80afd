// What the commands that run for real share.
#pragma once

#include "algorithms/core/machine_summary.hpp"
#include "cli/commands.hpp"
#include "emu/emulation.hpp"
#include "models/machine/cluster.hpp"

namespace collsim::cli {

emu::Setup setup_from(const EmuFlags& flags, Memory memory, Timing timing);
// Only for choosing algorithms.
Cluster cluster_for(SystemFlags flags, Memory memory);
detail::MachineSummary summary_for(const Cluster& cluster, const Layout& layout, Memory memory);
void warn_about(const emu::JobInfo& site);

}  // namespace collsim::cli
