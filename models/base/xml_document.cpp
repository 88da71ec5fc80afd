#include "models/base/xml_document.hpp"

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

// Readers recurse into elements, so unlimited depth could overflow the stack.
struct DepthLimit final : pugi::xml_tree_walker {
  static constexpr int deepest = 64;
  bool for_each(pugi::xml_node& node) override {
    last = node;
    return depth() < deepest;
  }
  pugi::xml_node last;
};

}  // namespace

XmlDocument::XmlDocument(std::string_view text, std::string file_name)
    : file_name_(std::move(file_name)) {
  // pugixml allocates a record for each tag and attribute, so they are limited before parsing.
  constexpr std::ptrdiff_t max_tags = 1'000'000;
  constexpr std::ptrdiff_t max_attributes = 8'000'000;
  if (std::ranges::count(text, '<') > max_tags || std::ranges::count(text, '=') > max_attributes) {
    throw InputError("{} has more than the limit of {} tags or {} attributes.", file_name_,
                     max_tags, max_attributes);
  }
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
  }
  const pugi::xml_parse_result result = document_.load_buffer(text.data(), text.size());
  if (!result) {
    throw InputError("{}:{}: this is not valid XML ({}). Is the file cut off?", file_name_,
                     line_at(result.offset), lowercase(result.description()));
  }
  if (DepthLimit limit; !document_.traverse(limit)) {
    throw InputError("{}: elements are nested past the limit of {}.", cite(limit.last),
                     DepthLimit::deepest);
  }
}

pugi::xml_node XmlDocument::root(const char* name) const {
  const pugi::xml_node first = document_.document_element();
  if (std::string_view(first.name()) != name) {
    throw InputError("{}: the root element is {}, not \"{}\".", cite(first),
                     in_quotes(first.name()), name);
  }
  if (const pugi::xml_node second = first.next_sibling(name)) {
    throw InputError("{}: a second <{}> starts here. Are two files in one?", cite(second), name);
  }
  return first;
}

std::string XmlDocument::cite(pugi::xml_node element) const {
  return fmt::format("{}:{}", file_name_, line_of(element));
}

std::string_view XmlDocument::required(pugi::xml_node element, const char* attribute) const {
  const pugi::xml_attribute found = element.attribute(attribute);
  if (found.empty())
    throw InputError("{}: <{}> has no {}.", cite(element), element.name(), attribute);
  return found.value();
}

int XmlDocument::line_at(std::ptrdiff_t offset) const {
  return static_cast<int>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin()) + 1;
}

}  // namespace collsim
