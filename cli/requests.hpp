// From flags, as typed, to the typed requests of the library.
#pragma once

#include "cli/commands.hpp"
#include "emu/setup.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::cli {

int parse_jobs(const Flag& jobs);
sim::Method parse_method(const ShortcutFlags& flags);

plan::SystemRequest system_request(const SystemFlags& flags, const Flag& library = {});
plan::JobRequest job_request(const SystemFlags& flags, const PlacementFlags& placement);
plan::AlgorithmRequest algorithm_request(const AlgorithmFlags& flags);
plan::CallRequest call_request(const JobFlags& flags, std::string_view seed);
plan::SimOptions sim_options(const SimFlags& flags);
plan::CollectiveRequest collective_request(const SimFlags& flags);
emu::Setup emu_setup(const EmuFlags& flags, Memory memory);

}  // namespace collsim::cli
