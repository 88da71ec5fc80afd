#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace collsim {

// A parsed XML file that knows the lines of its elements.
class XmlDocument {
 public:
  // Throws an InputError that names the line.
  XmlDocument(std::string_view text, std::string file_name);

  [[nodiscard]] const std::string& file_name() const { return file_name_; }
  // Throws an InputError unless the root element has that name.
  [[nodiscard]] pugi::xml_node root(const char* name) const;
  [[nodiscard]] int line_of(pugi::xml_node element) const {
    return line_at(element.offset_debug());
  }
  // Such as "node.xml:14".
  [[nodiscard]] std::string cite(pugi::xml_node element) const;
  // Throws an InputError if the attribute is missing.
  [[nodiscard]] std::string_view required(pugi::xml_node element, const char* attribute) const;
  // Such as "node.xml:14: link_width", for `reading`.
  [[nodiscard]] std::string cite(pugi::xml_node element, const char* attribute) const {
    return cite(element) + ": " + attribute;
  }

 private:
  [[nodiscard]] int line_at(std::ptrdiff_t offset) const;

  std::string file_name_;
  std::vector<std::ptrdiff_t> line_ends_;
  pugi::xml_document document_;
};

}  // namespace collsim
