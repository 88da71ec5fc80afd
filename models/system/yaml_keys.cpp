#include "models/system/yaml_keys.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim {
namespace {

// Finds text after the first document, which YAML::Load ignores. YAML::LoadAll is no help, as it
// never returns from a stray comma.
class Leftovers : public YAML::EventHandler {
 public:
  static std::optional<YAML::Mark> find(const std::string& yaml) {
    std::istringstream stream(yaml);
    YAML::Parser parser(stream);
    Leftovers handler;
    parser.HandleNextDocument(handler);
    handler.has_value_ = false;
    if (!parser.HandleNextDocument(handler)) return std::nullopt;
    const YAML::Mark second = handler.start_;
    if (handler.has_value_ || parser.HandleNextDocument(handler)) return second;
    return std::nullopt;
  }

  void OnDocumentStart(const YAML::Mark& mark) override { start_ = mark; }
  void OnScalar(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                const std::string& /*value*/) override {
    has_value_ = true;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnAlias(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnSequenceStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/,
                       YAML::anchor_t /*anchor*/, YAML::EmitterStyle::value /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {}
  void OnMapEnd() override {}

 private:
  YAML::Mark start_;
  bool has_value_ = false;
};

struct Flattener {
  const std::string& file_name;
  bool (*is_group)(std::string_view);
  void (*vet)(const YamlKey&);
  std::vector<YamlKey> keys{};

  [[nodiscard]] std::string source_of(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_name, std::max(mark.line, 0) + 1);
  }

  void add_map(const YAML::Node& map, const std::string& prefix) {
    for (const auto& pair : map) {
      YamlKey entry{prefix + pair.first.Scalar(), pair.second.Scalar(),
                    source_of(pair.first.Mark())};
      if (is_group(entry.key) && (pair.second.IsMap() || pair.second.IsNull())) {
        add_map(pair.second, entry.key + ".");
      } else {
        add_value(std::move(entry), pair.second);
      }
    }
  }

  void add_value(YamlKey entry, const YAML::Node& value) {
    vet(entry);
    if (value.IsNull()) throw InputError("{}: {} has no value.", entry.source, entry.key);
    if (!value.IsScalar()) {
      throw InputError("{}: {} takes one value, not a {}.", entry.source, entry.key,
                       value.IsMap() ? "map" : "list");
    }
    const auto earlier = std::ranges::find(keys, entry.key, &YamlKey::key);
    if (earlier != keys.end()) {
      throw InputError("{}: {} is given twice; the first is at {}.", entry.source, entry.key,
                       earlier->source);
    }
    keys.push_back(std::move(entry));
  }
};

// What yaml-cpp says of the two commonest slips does not name them.
std::string_view likely_cause(const std::string& yaml) {
  if (yaml.find("\n\t") != std::string::npos) return "\n  Indent with spaces, not tabs.";
  return "\n  Check the indentation, and that a space follows each colon.";
}

}  // namespace

std::vector<YamlKey> read_yaml_keys(const std::string& yaml, const std::string& file_name,
                                    bool (*is_group)(std::string_view),
                                    void (*vet)(const YamlKey&)) {
  Flattener flattener{file_name, is_group, vet};
  try {
    const YAML::Node root = YAML::Load(yaml);
    if (root.IsNull()) throw InputError("{}:1: the file has no keys.", file_name);
    if (!root.IsMap()) {
      throw InputError("{}: expected lines of \"key: value\", with a space after the colon.",
                       flattener.source_of(root.Mark()));
    }
    if (const auto mark = Leftovers::find(yaml)) {
      throw InputError("{}: text follows the end of the first YAML document.{}",
                       flattener.source_of(*mark), likely_cause(yaml));
    }
    flattener.add_map(root, "");
  } catch (const YAML::DeepRecursion& error) {
    throw InputError("{}: the YAML is nested too deeply.", flattener.source_of(error.mark));
  } catch (const YAML::Exception& error) {
    throw InputError("{}: this is not valid YAML ({}).{}", flattener.source_of(error.mark),
                     printable(error.msg), likely_cause(yaml));
  }
  return std::move(flattener.keys);
}

}  // namespace collsim
