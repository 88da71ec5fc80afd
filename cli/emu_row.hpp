#pragma once

#include "cli/time_report.hpp"
#include "emu/emulation.hpp"

namespace collsim::cli {

TimeReport::Row emu_row(const emu::JobInfo& job_info, const emu::BenchmarkCase& call,
                        const emu::Measurement& measurement);

}  // namespace collsim::cli
