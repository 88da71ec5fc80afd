#pragma once

#include "emu/emulation.hpp"
#include "reports/time_report.hpp"

namespace collsim::cli {

reports::TimeReport::Row emu_row(const emu::JobInfo& job_info, const emu::BenchmarkCase& call,
                                 const emu::Measurement& measurement);

}  // namespace collsim::cli
