#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim {

struct YamlKey {
  std::string key;  // with dots, such as "fabric.link.latency"
  std::string text;
  std::string source;     // "cluster.yaml:14"
  std::string comment{};  // at the end of its line
  bool is_list = false;   // if so, `text` joins the items with commas
};

// Flattens nested maps of scalars and lists of scalars. Only keys that pass `is_group` may hold a
// map. `check_key` throws on an unknown key.
std::vector<YamlKey> read_yaml_keys(const std::string& yaml, const std::string& file_name,
                                    bool (*is_group)(std::string_view key),
                                    void (*check_key)(const YamlKey& entry));

}  // namespace collsim
