#include "sim/studies/fitted_file.hpp"

#include <filesystem>
#include <set>

#include "models/system/derived_file.hpp"
#include "models/system/range_params.hpp"

namespace collsim::studies {
namespace {

namespace fs = std::filesystem;

struct Provenance {
  std::string extends;
  std::string description;
  KeyValues given;  // by --set
};

Provenance provenance_of(const std::vector<logs::Log>& logs, const System& system,
                         const fs::path& output) {
  Provenance provenance{
      base_named_from(output, system),
      fmt::format("{}, fitted", system.description.empty() ? system.name : system.description),
      overrides_named_from(output, system)};
  // The fitted system records the logs' NCCL version, so that `sim` chooses the same algorithms.
  std::set<std::string_view> versions;
  for (const logs::Log& log : logs) versions.insert(nccl_version_like(log.nccl_version));
  versions.erase("");
  if (versions.size() == 1 && system.find(param::nccl_version.key) == nullptr)
    provenance.given.emplace_back(param::nccl_version.key, *versions.begin());

  return provenance;
}

std::string evidence_of(const Calibration::Value& value) {
  if (value.evidence.empty()) return "little in the logs";
  const auto [least, most] =
      std::ranges::minmax(value.evidence, {}, [](Sample sample) { return sample.row->bytes; });
  std::string sizes = format_roughly(least.row->bytes);
  if (most.row->bytes != least.row->bytes) sizes += " to " + format_roughly(most.row->bytes);
  return fmt::format("{}, {}, above all in {}", counted(value.evidence.size(), "point"), sizes,
                     std::filesystem::path(value.evidence.front().log->name).filename().string());
}

std::string comment_on(std::string_view title, const std::vector<std::string>& items) {
  constexpr std::size_t width = 100;
  if (items.empty()) return {};
  std::string text = fmt::format("# {}:", title);
  for (std::size_t line_start = 0; const std::string& item : items) {
    if (text.size() - line_start + item.size() + 2 > width) {
      line_start = text.size() + 1;
      text += "\n#  ";
    }
    text += " " + item + ",";
  }
  text.back() = '.';
  return text + '\n';
}

std::string range_yaml(const Uncertainty& uncertainty) {
  std::string text = fmt::format("{}: {}\n", param::measured_nodes.key, uncertainty.measured_nodes);
  for (const auto& [key, ratios, points] : uncertainty.scatters) {
    text += fmt::format("{:<42} # measured: the scatter of {}\n",
                        fmt::format("{}: [{:.3g}, {:.3g}]", key, ratios.low, ratios.high),
                        counted(points, "point"));
  }
  // "none" keeps out the fits of the base, if that is a fitted system too.
  text += fmt::format("{}:{}\n", param::other_fits.key, uncertainty.fits.empty() ? " none" : "");
  for (const OtherFit& fit : uncertainty.fits) {
    text += "  -";
    for (const auto& [key, value] : fit.changes) text += fmt::format(" {}={}", key, value);
    text += '\n';
  }
  return text;
}

std::vector<std::string> names_of(const std::vector<LoggedJob>& jobs) {
  std::vector<std::string> names;
  names.reserve(jobs.size());
  for (const auto& [log, nodes] : jobs)
    names.push_back(fmt::format("{} on {} nodes", fs::path(log->name).filename().string(), nodes));
  return names;
}

}  // namespace

std::string fitted_yaml(const LogSet& set, const Calibration& calibration, const fs::path& output) {
  const Provenance provenance = provenance_of(set.logs, set.cluster->system(), output);
  std::string text = fmt::format(
      "# Written by collsim calibrate, from the {} in {}.\n"
      "# The median error went from {:.1f}% to {:.1f}%, and the 90th percentile from "
      "{:.1f}% to {:.1f}%.\n"
      "extends: {}\ndescription: {}\n",
      counted(set.samples.size(), "point"), counted(set.logs.size(), "log"),
      100 * calibration.before.median, 100 * calibration.after.median,
      100 * calibration.before.ninetieth, 100 * calibration.after.ninetieth,
      yaml_scalar(provenance.extends), yaml_scalar(provenance.description));
  for (const auto& [key, value] : provenance.given) {
    if (std::ranges::count(calibration.values, key, &Calibration::Value::key) == 0 &&
        !is_within(key, "range"))
      text += fmt::format("{}: {}\n", key, yaml_scalar(value));
  }
  for (const Calibration::Value& value : calibration.values) {
    text += fmt::format("{:<42} # fitted: was {}{}; from {}\n",
                        fmt::format("{}: {}", value.key, value.text), printable(value.base),
                        value.is_at_bound ? ", and is at its bound" : "", evidence_of(value));
  }
  std::vector<std::string> idle;
  std::vector<std::string> confounded;
  for (const auto& [key, stand_in] : calibration.undetermined) {
    if (stand_in.empty()) {
      idle.emplace_back(key);
    } else {
      confounded.push_back(fmt::format("{} (like {})", key, stand_in));
    }
  }
  return text + range_yaml(calibration.uncertainty) +
         comment_on("Disturbed, and so given little weight", names_of(calibration.disturbed)) +
         comment_on(
             "Undetermined, and left alone, as the points within --budget hardly depend on them",
             idle) +
         comment_on("Undetermined, and left alone, as fitted values have the same effect",
                    confounded) +
         comment_on("Left alone, as a change gains too little",
                    {calibration.kept.begin(), calibration.kept.end()}) +
         fmt::format("# The benchmark that would narrow the range most:\n#   {}.\n",
                     calibration.uncertainty.next_benchmark);
}

}  // namespace collsim::studies
