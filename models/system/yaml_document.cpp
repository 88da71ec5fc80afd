#include "models/system/yaml_document.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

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

// What yaml-cpp says of the two commonest slips does not name them.
std::string_view likely_cause(const std::string& yaml) {
  if (yaml.find("\n\t") != std::string::npos) return "\n  Indent with spaces, not tabs.";
  return "\n  Check the indentation, that a space follows each colon, and that a name with "
         "brackets is in quotes.";
}

}  // namespace

std::string cite_yaml(const std::string& file_name, const YAML::Mark& mark) {
  return fmt::format("{}:{}", file_name, std::max(mark.line, 0) + 1);
}

YAML::Node load_yaml_map(const std::string& yaml, const std::string& file_name) {
  try {
    const YAML::Node root = YAML::Load(yaml);
    if (root.IsNull()) throw InputError("{}:1: the file has no keys.", file_name);
    if (!root.IsMap()) {
      throw InputError("{}: expected lines of \"key: value\", with a space after the colon.",
                       cite_yaml(file_name, root.Mark()));
    }
    if (const auto mark = Leftovers::find(yaml)) {
      throw InputError("{}: text follows the end of the first YAML document.{}",
                       cite_yaml(file_name, *mark), likely_cause(yaml));
    }
    return root;
  } catch (const YAML::DeepRecursion& error) {
    throw InputError("{}: the YAML is nested too deeply.", cite_yaml(file_name, error.mark));
  } catch (const YAML::Exception& error) {
    throw InputError("{}: this is not valid YAML ({}).{}", cite_yaml(file_name, error.mark),
                     printable(error.msg), likely_cause(yaml));
  }
}

}  // namespace collsim
