// From flags, as typed, to the typed requests of the library.
#pragma once

#include "cli/flags.hpp"
#include "reports/commands.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::cli {

plan::SystemRequest system_request(const SystemFlags& flags, const Flag& library = {});
plan::JobRequest job_request(const SystemFlags& flags, const PlacementFlags& placement);
plan::AlgorithmRequest algorithm_request(const AlgorithmFlags& flags);
plan::CallRequest call_request(const JobFlags& flags, std::string_view seed);
plan::SimOptions sim_options(const SimFlags& flags);
plan::CollectiveRequest collective_request(const SimFlags& flags);
plan::ReplayRequest replay_request(const ReplayFlags& flags);
plan::CheckRequest check_request(const CheckFlags& flags);
studies::LogRequest log_request(const LogFlags& flags);
emu::Setup emu_setup(const EmuFlags& flags, Memory memory);

}  // namespace collsim::cli
