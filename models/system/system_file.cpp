#include "models/system/system_file.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/names.hpp"
#include "models/base/yaml_keys.hpp"
#include "models/system/presets.hpp"

namespace collsim {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_system_file = Bytes{1} << 20;
constexpr std::size_t longest_chain = 32;
constexpr int current_schema = 1;

struct Document {
  std::string name;
  fs::path path;  // empty for a preset
  std::vector<YamlKey> keys;

  [[nodiscard]] const YamlKey* find(std::string_view key) const {
    const auto found = std::ranges::find(keys, key, &YamlKey::key);
    return found == keys.end() ? nullptr : &*found;
  }
};

bool is_about_the_file(std::string_view key) {
  return key == "extends" || key == "description" || key == "schema";
}

// Runs on each key in file order, so a newer schema is named before any of its keys is refused.
void check_key(const YamlKey& entry) {
  if (entry.key == "schema" && entry.text != std::to_string(current_schema)) {
    throw InputError("{}: schema is {}, but this version of collsim reads schema {}.", entry.source,
                     in_quotes(entry.text), current_schema);
  }
  const AnyParam* param = find_param(entry.key);
  if (!is_about_the_file(entry.key) && param == nullptr) throw_unknown_key(entry.key, entry.source);
  if (entry.is_list && (param == nullptr || !std::holds_alternative<const Param<List>*>(*param))) {
    throw InputError("{}: {} takes one value, not a list.", entry.source, entry.key);
  }
}

// Parsing a preset again would take a third of the time of a small prediction.
std::vector<YamlKey> keys_of_preset(const Preset& preset) {
  static std::mutex mutex;
  static std::map<std::string_view, std::vector<YamlKey>> parsed;
  const std::scoped_lock lock(mutex);
  if (!parsed.contains(preset.name))
    parsed[preset.name] = read_yaml_keys(
        std::string(preset.yaml), fmt::format("preset {}", preset.name), is_key_group, check_key);
  return parsed[preset.name];
}

// `subject` is the flag or key that names the document.
Document open(const std::string& name, const fs::path& folder, const std::string& subject) {
  Names names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  const fs::path path = folder / name;
  std::error_code ignored;
  // A file wins over a preset that is spelled otherwise.
  if (const std::optional<std::size_t> index = find_name(name, names);
      index && (names[*index] == name || !fs::is_regular_file(path, ignored))) {
    return {std::string(names[*index]), {}, keys_of_preset(presets()[*index])};
  }
  if (name.empty() ||
      (name.find_first_of("./") == std::string::npos && !fs::exists(path, ignored))) {
    throw InputError(
        "{} is {}, which is neither a preset nor a file.\n  Did you mean \"{}\"? The presets are "
        "{}.",
        subject, in_quotes(name), nearest(name, names), join(names));
  }
  const std::string text =
      reading(subject + ":", [&] { return read_input_file(path, largest_system_file); });
  const std::string shown = printable(path.string());
  return {shown, path, read_yaml_keys(text, shown, is_key_group, check_key)};
}

// The named document first, then what it extends.
std::vector<Document> open_chain(const std::string& name) {
  std::vector<Document> chain{open(name, {}, "--system")};
  while (const YamlKey* extends = chain.back().find("extends")) {
    const std::string subject = extends->source + ": extends";
    if (chain.size() == longest_chain) {
      throw InputError("{} goes past the limit of {} files.", subject, longest_chain);
    }
    Document base = open(extends->text, chain.back().path.parent_path(), subject);
    Names names;
    bool loops = false;
    for (const Document& earlier : chain) {
      std::error_code ignored;
      loops = loops || fs::equivalent(earlier.path, base.path, ignored);
      names.push_back(earlier.name);
    }
    if (loops) {
      throw InputError("{} makes a loop: {} -> {}.", subject, join(names, " -> "), base.name);
    }
    chain.push_back(std::move(base));
  }
  return chain;
}

std::string origin_in(std::string comment) {
  for (const std::string_view kind : {"measured", "datasheet", "estimate", "fitted"}) {
    if (!lowercase(comment).starts_with(kind)) continue;
    comment.front() = static_cast<char>(kind.front() - 'a' + 'A');
    return printable(comment.ends_with('.') ? comment : comment + '.');
  }
  return {};
}

void apply(const Document& document, int layer, System& system) {
  for (const YamlKey& entry : document.keys) {
    if (is_about_the_file(entry.key)) continue;
    std::string text = entry.text;
    const auto* file = std::get_if<const Param<FileName>*>(find_param(entry.key));
    if (file != nullptr && !parse(**file, text).empty() && text != (*file)->choices)
      text = document.path.parent_path() / text;
    system.set(entry.key,
               {text, entry.source, layer, document.path.empty(), origin_in(entry.comment)});
  }
}

}  // namespace

System load_system(const std::string& name, const std::vector<std::string>& overrides) {
  std::vector<Document> chain = open_chain(name);
  System system;
  system.name = chain.front().path.empty() ? chain.front().name : name;
  if (const YamlKey* description = chain.front().find("description")) {
    system.description = description->text;
  }
  int layer = 1;
  for (; !chain.empty(); chain.pop_back()) apply(chain.back(), layer++, system);
  for (const std::string_view assignment : overrides) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
      throw InputError("--set is {}, which has no \"=\".\n  Write it like \"nic.mtu=2KiB\".",
                       in_quotes(assignment));
    }
    system.set(trim(assignment.substr(0, equals)),
               {std::string(trim(assignment.substr(equals + 1))), std::string(System::command_line),
                layer});
  }
  return system;
}

}  // namespace collsim
