// The library behind `collsim measure`: the runs and the base system that a fit needs.
#pragma once

#include <filesystem>

#include "emu/emulation.hpp"
#include "models/system/system.hpp"

namespace collsim::plan {

// The files of a measured cluster's folder.
namespace cluster_files {
constexpr std::string_view node = "node.xml";
constexpr std::string_view base = "base.yaml";
constexpr std::string_view measurements = "measurements.csv";
constexpr std::string_view fitted = "fitted.yaml";
constexpr std::string_view report = "report.html";
}  // namespace cluster_files

// The setup with the suite's own timing.
emu::Setup suite_setup(emu::Setup setup, const System& system);
// Benchmarks on parts of the job, each of which depends on few parameters.
std::vector<emu::BenchmarkCase> calibration_suite(const emu::JobInfo& job);

// This machine in hwloc's XML, with only the adapters that the job uses.
std::string node_xml_of(const emu::JobInfo& job);
// The system file at `output`: `system`, with what the job's hardware tells of itself.
std::string base_yaml_of(const emu::JobInfo& job, const System& system,
                         const std::filesystem::path& output);
// The base's keys that describe emu's own protocols, as overrides, so that a fit leaves them alone.
std::vector<std::string> known_overrides(const System& base);

}  // namespace collsim::plan
