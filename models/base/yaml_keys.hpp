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
  bool is_list = false;   // then `text` has its items, with commas
};

// Flattens nested maps of single values and lists of them. It descends only into groups, and `vet`
// throws on a key that it does not know.
std::vector<YamlKey> read_yaml_keys(const std::string& yaml, const std::string& file_name,
                                    bool (*is_group)(std::string_view key),
                                    void (*vet)(const YamlKey& entry));

}  // namespace collsim
