#include "models/base/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <sstream>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/thousands.hpp"

namespace collsim {
namespace {

// yaml-cpp takes hundreds of bytes for each bracket that it scans ahead.
constexpr Bytes max_yaml_file = Bytes{2} << 20;
constexpr std::size_t max_yaml_values = 500'000;
constexpr Bytes max_yaml_text = Bytes{16} << 20;
constexpr std::size_t max_yaml_depth = 64;

class YamlBuilder final : public YAML::EventHandler {
  std::shared_ptr<const std::string> file_;

 public:
  using enum YamlNode::Kind;

  explicit YamlBuilder(const std::string& file) : file_(std::make_shared<std::string>(file)) {}

  // Of the latest document.
  YamlNode root = node_at({}, null);
  YAML::Mark start;
  bool has_scalar = false;

  [[nodiscard]] std::string cite(const YAML::Mark& mark) const {
    return node_at(mark, null).cite();
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    start = mark;
    has_scalar = false;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    has_scalar = true;
    check_number(mark, tag == "?" ? value : "");  // a quoted scalar is taken literally
    add(mark, anchors_[anchor] = {node_at(mark, scalar, value), {1, value.size()}});
  }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(mark, anchors_[anchor] = {node_at(mark, null), {1, 0}});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) {
      throw InputError("{}: the alias is inside what it names, and so nests past the limit of {}.",
                       cite(mark), max_yaml_depth);
    }
    add(mark, anchors_[anchor]);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    enter(mark, anchor, list);
    open_.back().is_flow_sequence = style == YAML::EmitterStyle::Flow;
  }
  void OnSequenceEnd() override { leave(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    enter(mark, anchor, map);
  }
  void OnMapEnd() override { leave(); }

 private:
  // With aliases expanded.
  struct Size {
    std::size_t values = 0;
    Bytes text = 0;
  };
  using Subtree = std::pair<YamlNode, Size>;

  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor;
    Size total_before;
    bool is_flow_sequence = false;
    std::string last_item{};
  };

  [[nodiscard]] YamlNode node_at(const YAML::Mark& mark, YamlNode::Kind kind,
                                 std::string text = {}) const {
    return {kind, std::move(text), std::max(mark.line, 0) + 1, file_};
  }

  // YAML reads [1,024] as two numbers, and some readers split a plain 1,024 likewise.
  void check_number(const YAML::Mark& mark, const std::string& text) {
    if (open_.empty()) return;
    Collection& parent = open_.back();
    if (!parent.is_flow_sequence && text.find_first_not_of("0123456789, ") != std::string::npos)
      return;
    reading(cite(mark) + ": the line", [&] {
      refuse_thousands_separators(parent.is_flow_sequence ? Names{parent.last_item, text}
                                                          : split(text, ','));
    });
    parent.last_item = text;
  }

  void add(const YAML::Mark& mark, const Subtree& subtree) {
    const auto& [node, size] = subtree;
    (open_.empty() ? root : open_.back().node.children->emplace_back()) = node;
    total_ = {total_.values + size.values, total_.text + size.text};
    if (total_.values <= max_yaml_values && total_.text <= max_yaml_text) return;
    throw InputError(
        "{}: with any aliases written out, the YAML passes the limit of {} values or {} of text.",
        cite(mark), max_yaml_values, format_size(max_yaml_text));
  }

  void enter(const YAML::Mark& mark, YAML::anchor_t anchor, YamlNode::Kind kind) {
    if (open_.size() == max_yaml_depth)
      throw InputError("{}: the YAML is nested past the limit of {}.", cite(mark), max_yaml_depth);
    Collection collection{node_at(mark, kind), anchor, total_};
    collection.node.children = std::make_shared<std::vector<YamlNode>>();
    add(mark, {collection.node, {1, 0}});
    open_.push_back(std::move(collection));
  }

  void leave() {
    const Size before = open_.back().total_before;
    anchors_[open_.back().anchor] = {open_.back().node,
                                     {total_.values - before.values, total_.text - before.text}};
    open_.pop_back();
  }

  Size total_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  std::vector<Collection> open_;
};

// yaml-cpp's messages do not name the most common mistakes.
std::string likely_cause(const std::string& yaml) {
  if (contains(yaml, "\n\t")) return "\n  Indent with spaces, not tabs.";
  if (contains(yaml, "\r") && !contains(yaml, "\n"))
    return "\n  Its lines end with carriage returns alone. Save it with LF or CRLF.";
  const std::string text = clean_text(yaml);
  for (int number = 1; const std::string_view line : lines_of(text)) {
    const std::string_view code = line.substr(0, line.find('#'));
    if (code.starts_with("```") || contains(code, "$ "))
      return fmt::format("\n  Was line {}, {}, pasted in with it?", number, in_quotes(line));
    if (contains(code, "\u00a0"))
      return fmt::format("\n  Line {} has a no-break space. Use a plain one.", number);
    ++number;
  }
  return "\n  Check the indentation, that a space follows each colon, and that a name with "
         "brackets is in quotes.";
}

YamlNode parse_document(const std::string& yaml, const std::string& file_name, bool needs_map) {
  if (yaml.size() > max_yaml_file)
    throw InputError("{} is larger than the limit of {}.", file_name, format_size(max_yaml_file));
  std::istringstream stream(yaml);
  YamlBuilder builder(file_name);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    YamlNode root = builder.root;
    // Not a loop: after a stray comma, the parser returns empty documents for ever.
    const bool has_second = parser.HandleNextDocument(builder);
    const YAML::Mark second = builder.start;
    const bool has_more = has_second && (builder.has_scalar || parser.HandleNextDocument(builder));
    if (needs_map && root.is_null()) throw InputError("{}:1: the file has no keys.", file_name);
    if (needs_map && !root.is_map()) {
      throw InputError("{}: expected lines of \"key: value\", with a space after the colon.",
                       root.cite());
    }
    if (!has_more) return root;
    throw InputError("{}: text follows the end of the first YAML document.{}", builder.cite(second),
                     likely_cause(yaml));
  } catch (const YAML::Exception& error) {
    throw InputError("{}: this is not valid YAML ({}).{}", builder.cite(error.mark),
                     printable(error.msg), likely_cause(yaml));
  }
}

}  // namespace

std::span<const YamlNode> YamlNode::items() const {
  return is_list() ? *children : std::span<const YamlNode>();
}

std::vector<YamlNode::Entry> YamlNode::entries() const {
  std::vector<Entry> all;
  for (std::size_t at = 0; is_map() && at + 1 < children->size(); at += 2)
    all.emplace_back((*children)[at], (*children)[at + 1]);
  return all;
}

YamlNode YamlNode::operator[](std::string_view key) const {
  for (std::size_t at = 0; is_map() && at + 1 < children->size(); at += 2) {
    if ((*children)[at].text == key) return (*children)[at + 1];
  }
  return {.line = line, .file = file};
}

YamlNode parse_yaml(const std::string& yaml, const std::string& file_name) {
  return parse_document(yaml, file_name, false);
}

YamlNode parse_yaml_map(const std::string& yaml, const std::string& file_name) {
  return parse_document(yaml, file_name, true);
}

}  // namespace collsim
