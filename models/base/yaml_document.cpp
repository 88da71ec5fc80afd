#include "models/base/yaml_document.hpp"

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/yaml_outline.hpp"

namespace collsim {
namespace {

// What yaml-cpp says of the commonest slips does not name them.
std::string likely_cause(const std::string& yaml) {
  const auto has = [&](std::string_view part) { return yaml.find(part) != std::string::npos; };
  if (has("\n\t")) return "\n  Indent with spaces, not tabs.";
  if (has("\r") && !has("\n"))
    return "\n  Its lines end with carriage returns alone. Save it with LF or CRLF.";
  for (int number = 1; const std::string_view line : lines_of(yaml)) {
    const std::string_view code = line.substr(0, line.find('#'));
    if (code.starts_with("```") || code.find("$ ") != std::string_view::npos)
      return fmt::format("\n  Was line {}, {}, pasted in with it?", number, in_quotes(line));
    if (code.find("\u00a0") != std::string_view::npos)
      return fmt::format("\n  Line {} has a no-break space. Use a plain one.", number);
    ++number;
  }
  return "\n  Check the indentation, that a space follows each colon, and that a name with "
         "brackets is in quotes.";
}

}  // namespace

std::string cite_yaml(const std::string& file_name, const YAML::Mark& mark) {
  return fmt::format("{}:{}", file_name, std::max(mark.line, 0) + 1);
}

YAML::Node load_yaml_map(const std::string& yaml, const std::string& file_name) {
  try {
    const std::optional<YAML::Mark> leftovers = vet_yaml_outline(yaml, file_name);
    const YAML::Node root = YAML::Load(yaml);
    if (root.IsNull()) throw InputError("{}:1: the file has no keys.", file_name);
    if (!root.IsMap()) {
      throw InputError("{}: expected lines of \"key: value\", with a space after the colon.",
                       cite_yaml(file_name, root.Mark()));
    }
    if (leftovers) {
      throw InputError("{}: text follows the end of the first YAML document.{}",
                       cite_yaml(file_name, *leftovers), likely_cause(yaml));
    }
    return root;
  } catch (const YAML::Exception& error) {
    throw InputError("{}: this is not valid YAML ({}).{}", cite_yaml(file_name, error.mark),
                     printable(error.msg), likely_cause(yaml));
  }
}

}  // namespace collsim
