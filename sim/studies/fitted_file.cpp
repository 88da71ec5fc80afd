#include "sim/studies/fitted_file.hpp"

#include <yaml-cpp/emitter.h>

#include <filesystem>

namespace collsim::studies {
namespace {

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

std::string fitted_yaml(const Calibration& calibration, const Provenance& provenance) {
  std::string text = fmt::format(
      "# Written by collsim calibrate, from {} of the {} in {}.\n"
      "# On those, the median error went from {:.1f}% to {:.1f}%, and the 90th percentile from "
      "{:.1f}% to {:.1f}%.\n"
      "extends: {}\ndescription: {}\n",
      calibration.after.points, counted(provenance.points, "point"),
      counted(provenance.logs, "log"), 100 * calibration.before.median,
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
