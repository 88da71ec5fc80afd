#include "sim/studies/fitted_file.hpp"

#include <yaml-cpp/emitter.h>

#include <filesystem>
#include <set>
#include "models/system/presets.hpp"

namespace collsim::studies {
namespace {

namespace fs = std::filesystem;

struct Provenance {
  std::string extends;
  std::string description;
  std::vector<std::pair<std::string, std::string>> given{};  // by --set
};

// The path as the file at `output` must name it.
std::string seen_from(const fs::path& output, const std::string& path) {
  return (fs::path(".") / fs::relative(fs::absolute(path), fs::absolute(output).parent_path()))
      .string();
}

Provenance provenance_of(const std::vector<logs::Log>& logs, const System& system,
                         const fs::path& output) {
  const bool is_preset = std::ranges::count(presets(), system.name, &Preset::name) > 0;
  Provenance provenance{
      is_preset ? system.name : seen_from(output, system.name),
      fmt::format("{}, fitted", system.description.empty() ? system.name : system.description)};
  for (const AnyParam& param : all_params()) {
    const System::Entry* entry = system.find(key_of(param));
    if (entry == nullptr || entry->source != System::command_line) continue;
    const bool is_path =
        std::holds_alternative<const Param<FileName>*>(param) && fs::exists(entry->text);
    provenance.given.emplace_back(key_of(param),
                                  is_path ? seen_from(output, entry->text) : entry->text);
  }
  // The fitted system records the logs' NCCL version, so that `sim` chooses the same algorithms.
  std::set<std::string_view> versions;
  for (const logs::Log& log : logs) versions.insert(nccl_version_like(log.nccl_version));
  versions.erase("");
  if (versions.size() == 1 && system.find(param::nccl_version.key) == nullptr)
    provenance.given.emplace_back(param::nccl_version.key, *versions.begin());

  return provenance;
}

std::string scalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << text;
  return emitter.c_str();
}

std::string evidence_of(const Calibration::Value& value) {
  if (value.evidence.empty()) return "little in the logs";
  const auto [least, most] =
      std::ranges::minmax(value.evidence, {}, [](Sample sample) { return sample.row->bytes; });
  return fmt::format("{}, {} to {}, above all in {}", counted(value.evidence.size(), "point"),
                     format_roughly(least.row->bytes), format_roughly(most.row->bytes),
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

}  // namespace

std::string fitted_yaml(const LogSet& set, const Calibration& calibration, const fs::path& output) {
  const Provenance provenance = provenance_of(set.logs, set.cluster->system(), output);
  std::string text = fmt::format(
      "# Written by collsim calibrate, from {} of the {} in {}.\n"
      "# On those, the median error went from {:.1f}% to {:.1f}%, and the 90th percentile from "
      "{:.1f}% to {:.1f}%.\n"
      "extends: {}\ndescription: {}\n",
      calibration.after.points, counted(set.samples.size(), "point"),
      counted(set.logs.size(), "log"), 100 * calibration.before.median,
      100 * calibration.after.median, 100 * calibration.before.ninetieth,
      100 * calibration.after.ninetieth, scalar(provenance.extends),
      scalar(provenance.description));
  for (const auto& [key, value] : provenance.given) {
    if (std::ranges::count(calibration.values, key, &Calibration::Value::key) == 0)
      text += fmt::format("{}: {}\n", key, scalar(value));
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
  return text +
         comment_on("Undetermined, and left alone, as the points hardly depend on them", idle) +
         comment_on("Undetermined, and left alone, as fitted values have the same effect",
                    confounded) +
         comment_on("Left alone, as a change gains too little",
                    {calibration.kept.begin(), calibration.kept.end()});
}

}  // namespace collsim::studies
