// YAML, parsed once and within limits. yaml-cpp's own nodes cannot be built from the parser's
// events with their line numbers, and only the events allow limits to be enforced as the text is
// read.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace collsim {

struct YamlNode {
  enum class Kind : std::uint8_t { absent, null, scalar, list, map };
  using Entry = std::pair<YamlNode, YamlNode>;

  Kind kind = Kind::absent;
  std::string text{};  // empty unless the node is a scalar
  int line = 1;
  std::shared_ptr<const std::string> file{};
  // Shared with the node's aliases. In a map, keys and values alternate.
  std::shared_ptr<std::vector<YamlNode>> children{};

  explicit operator bool() const { return kind != Kind::absent; }
  [[nodiscard]] bool is_null() const { return kind == Kind::null; }
  [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
  [[nodiscard]] bool is_list() const { return kind == Kind::list; }
  [[nodiscard]] bool is_map() const { return kind == Kind::map; }
  // Empty unless the node is a list.
  [[nodiscard]] std::span<const YamlNode> items() const;
  // Empty unless the node is a map.
  [[nodiscard]] std::vector<Entry> entries() const;
  // An absent node unless this is a map that has the key.
  YamlNode operator[](std::string_view key) const;
  // Such as "cluster.yaml:14".
  [[nodiscard]] std::string cite() const { return *file + ':' + std::to_string(line); }
};

// The only document of a file. Throws an InputError that names the line if the YAML is invalid, is
// too large or too deep with its aliases expanded, or has a number with a thousands separator.
YamlNode parse_yaml(const std::string& yaml, const std::string& file_name);
// Also requires the document to be a map.
YamlNode parse_yaml_map(const std::string& yaml, const std::string& file_name);

}  // namespace collsim
