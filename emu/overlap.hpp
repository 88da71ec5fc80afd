#pragma once

#include <functional>

#include "emu/session.hpp"

namespace collsim::emu {

// One repeat of OSU's non-blocking benchmark on this rank: barrier, start, compute for `seconds`,
// and wait.
OverlapTimes overlap_once(Session& session, Task barrier, const std::function<Task()>& calls,
                          double seconds);

}  // namespace collsim::emu
