// The commands that the program and the Python module share. Each runs a typed request, writes the
// files that its options name, and gives its rows and its text to an Output.
#pragma once

#include "reports/output.hpp"
#include "sim/plan/check.hpp"
#include "sim/plan/replay.hpp"
#include "sim/plan/topology.hpp"
#include "sim/studies/log_set.hpp"
#include "sim/studies/sweep.hpp"
#include "sim/studies/tuning.hpp"

namespace collsim::reports {

struct SimViews {
  bool explain = false;
  bool range = false;
  OptionalPath report{};
  OptionalPath timeline{};
};
void run_sim(plan::CollectiveRequest request, const SimViews& views, Output& output);
void run_export(plan::CollectiveRequest request, const OptionalPath& file, Output& output);

enum class Rows : std::uint8_t { job, collective, rank };
Rows parse_rows(std::string_view text);
struct ReplayViews {
  // Unset, the rows are of jobs, and the text shows jobs and then collectives.
  std::optional<Rows> rows{};
  bool explain = false;
  OptionalPath report{};
  OptionalPath timeline{};
};
void run_replay(plan::ReplayRequest request, const ReplayViews& views, Output& output);

// False if an algorithm failed. `ranks_text` names the rank counts in the heading.
bool run_check(const plan::CheckRequest& request, const std::optional<std::string>& ranks_text,
               Output& output);

double parse_fail_above(std::string_view text);
struct CompareOptions {
  std::optional<double> fail_above{};  // in percent
  bool range = false;
  OptionalPath report{};
  // The fitted values, if the system has just been fitted to these logs. It then cannot show
  // whether the cluster is healthy, and the fit has given the warnings.
  std::optional<std::vector<Record>> fit{};
};
void run_compare(const studies::LogRequest& request, const CompareOptions& options, Output& output);

// Unset, the default.
int parse_budget(const std::optional<std::string>& text);
// The text is the fitted system, and the rows are the fitted values.
void run_calibrate(const studies::LogRequest& request, int budget, const OptionalPath& file,
                   Output& output);
// Fits a folder that `measure` wrote, and then compares the fit with the folder's measurements.
void run_validate(const std::filesystem::path& folder, int budget, int workers, Output& of_fit,
                  Output& of_comparison);

studies::Target parse_target(std::string_view text);
struct TuneFiles {
  OptionalPath tuning{};
  OptionalPath table{};
  OptionalPath report{};
};
void run_tune(const studies::TuneRequest& request, const TuneFiles& files, Output& output);

// "I/N". N/N is 0/N, so that shards may count from 0 or from 1.
studies::Shard parse_shard(std::string_view text, bool merges);
// By default, it is named after the study.
std::filesystem::path state_folder(const std::string& study, const OptionalPath& state);
struct SweepFiles {
  OptionalPath results{};
  Format format = Format::csv;
  OptionalPath report{};
};
void run_sweep(const studies::SweepRequest& request, const SweepFiles& files, Output& output);
void list_stored_points(const std::filesystem::path& state, Output& output);

// With `dot` and `simgrid`, the text is a file in that format, and there are no rows.
enum class TopologyView : std::uint8_t { facts, dot, simgrid };
std::array<int, 2> parse_route(std::string_view text);
void run_topo(const plan::TopologyRequest& request, TopologyView view, Output& output);

struct ListRequest {
  std::optional<std::string> topic{};  // unset for algorithms, and in the text also systems
  plan::SystemRequest system{};
  plan::AlgorithmRequest algorithms{};
};
void run_list(const ListRequest& request, Output& output);

}  // namespace collsim::reports
