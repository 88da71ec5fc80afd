#include "models/base/yaml_outline.hpp"

#include <yaml-cpp/eventhandler.h>

#include <map>
#include <sstream>
#include <vector>

#include "models/base/errors.hpp"
#include "models/base/thousands.hpp"
#include "models/base/units.hpp"
#include "models/base/yaml_document.hpp"

namespace collsim {
namespace {

// yaml-cpp takes hundreds of bytes for each bracket that it scans ahead, and for each value.
constexpr Bytes largest_yaml = Bytes{2} << 20;
constexpr std::size_t max_yaml_values = 500'000;
constexpr Bytes max_yaml_text = Bytes{16} << 20;
constexpr std::size_t deepest_yaml = 64;

class Outline final : public YAML::EventHandler {
 public:
  explicit Outline(const std::string& file_name) : file_name_(file_name) {}

  // Of the latest document.
  YAML::Mark start;
  bool has_scalar = false;

  void OnDocumentStart(const YAML::Mark& mark) override {
    start = mark;
    has_scalar = false;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    has_scalar = true;
    vet_number(mark, tag == "?" ? value : "");  // a scalar in quotes is meant as it stands
    add(mark, anchors_[anchor] = {1, value.size()});
  }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(mark, anchors_[anchor] = {1, 0});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError("{}: the alias is inside what it names, and so nests past the limit of {}.",
                       cite_yaml(file_name_, mark), deepest_yaml);
    }
    add(mark, found->second);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    enter(mark, anchor);
    open_.back().is_flow_sequence = style == YAML::EmitterStyle::Flow;
  }
  void OnSequenceEnd() override { leave(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    enter(mark, anchor);
  }
  void OnMapEnd() override { leave(); }

 private:
  struct Extent {
    std::size_t values = 0;
    Bytes text = 0;
  };

  struct Collection {
    YAML::anchor_t anchor;
    Extent before;  // the total
    bool is_flow_sequence = false;
    std::string last_item{};
  };

  // YAML reads [1,024] as two numbers, and some readers split a plain 1,024 likewise.
  void vet_number(const YAML::Mark& mark, const std::string& scalar) {
    if (open_.empty()) return;
    Collection& parent = open_.back();
    if (!parent.is_flow_sequence && scalar.find_first_not_of("0123456789, ") != std::string::npos)
      return;
    reading(cite_yaml(file_name_, mark) + ": the line", [&] {
      refuse_thousands_separators(parent.is_flow_sequence ? Names{parent.last_item, scalar}
                                                          : split(scalar, ','));
    });
    parent.last_item = scalar;
  }

  void add(const YAML::Mark& mark, Extent extent) {
    total_ = {total_.values + extent.values, total_.text + extent.text};
    if (total_.values <= max_yaml_values && total_.text <= max_yaml_text) return;
    throw InputError(
        "{}: with any aliases written out, the YAML passes the limit of {} values or {} of text.",
        cite_yaml(file_name_, mark), max_yaml_values, format_size(max_yaml_text));
  }

  void enter(const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == deepest_yaml) {
      throw InputError("{}: the YAML is nested past the limit of {}.", cite_yaml(file_name_, mark),
                       deepest_yaml);
    }
    open_.push_back({anchor, total_});
    add(mark, {1, 0});
  }

  void leave() {
    const Extent before = open_.back().before;
    anchors_[open_.back().anchor] = {total_.values - before.values, total_.text - before.text};
    open_.pop_back();
  }

  const std::string& file_name_;
  Extent total_;
  std::map<YAML::anchor_t, Extent> anchors_;
  std::vector<Collection> open_;
};

}  // namespace

std::optional<YAML::Mark> vet_yaml_outline(const std::string& yaml, const std::string& file_name) {
  if (yaml.size() > largest_yaml)
    throw InputError("{} is larger than the limit of {}.", file_name, format_size(largest_yaml));
  std::istringstream stream(yaml);
  YAML::Parser parser(stream);
  Outline outline(file_name);
  // No loop, as in YAML::LoadAll, which never returns from a stray comma.
  parser.HandleNextDocument(outline);
  if (!parser.HandleNextDocument(outline)) return std::nullopt;
  const YAML::Mark second = outline.start;
  if (outline.has_scalar || parser.HandleNextDocument(outline)) return second;
  return std::nullopt;
}

}  // namespace collsim
