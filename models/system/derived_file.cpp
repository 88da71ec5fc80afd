#include "models/system/derived_file.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "models/system/presets.hpp"

namespace collsim {
namespace {

std::string seen_from(const std::filesystem::path& output, const std::string& path) {
  namespace fs = std::filesystem;
  return (fs::path(".") / fs::relative(fs::absolute(path), fs::absolute(output).parent_path()))
      .string();
}

}  // namespace

std::string base_named_from(const std::filesystem::path& output, const System& system) {
  const bool is_preset = std::ranges::count(presets(), system.name, &Preset::name) > 0;
  return is_preset ? system.name : seen_from(output, system.name);
}

KeyValues overrides_named_from(const std::filesystem::path& output, const System& system) {
  KeyValues overrides;
  for (const AnyParam& param : all_params()) {
    const System::Entry* entry = system.find(key_of(param));
    if (entry == nullptr || entry->source != System::command_line) continue;
    const bool is_path = std::holds_alternative<const Param<FileName>*>(param) &&
                         std::filesystem::exists(entry->text);
    overrides.emplace_back(key_of(param), is_path ? seen_from(output, entry->text) : entry->text);
  }
  return overrides;
}

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter emitter;
  emitter << text;
  return emitter.c_str();
}

}  // namespace collsim
