#pragma once

#include "cli/replay_report.hpp"

namespace collsim::cli {

using OnReplay = std::function<void(const System&, const Results&, const std::vector<Played>&)>;
// All of `replay` but its output. Under --emu, `on_replay` runs in the process of rank 0.
void with_replay(const ReplayFlags& flags, const OnReplay& on_replay);

}  // namespace collsim::cli
