#include "models/base/yaml_keys.hpp"

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/yaml.hpp"

namespace collsim {
namespace {

constexpr std::size_t longest_list = 1 << 20;
// Each key has a copy of its groups' names and of its line's comment.
constexpr std::size_t max_keys = 10'000;
constexpr std::size_t longest_key = 256;
constexpr std::size_t longest_commented_line = 2048;

struct Flattener {
  Names lines;
  bool (*is_group)(std::string_view);
  void (*check_key)(const YamlKey&);
  std::vector<YamlKey> keys{};

  [[nodiscard]] std::string comment_at(int number) const {
    if (number > std::ssize(lines)) return {};
    const std::string_view line =
        lines[static_cast<std::size_t>(number - 1)].substr(0, longest_commented_line);
    const std::size_t hash = line.find(" #");
    return hash == std::string_view::npos ? "" : std::string(trim(line.substr(hash + 2)));
  }

  void add_map(const YamlNode& map, const std::string& prefix) {
    for (const auto& [key, value] : map.entries()) {
      YamlKey entry{prefix + key.text, value.text, key.cite(), comment_at(key.line),
                    value.is_list()};
      if (entry.key.size() > longest_key) {
        throw InputError("{}: the key {} is longer than the limit of {} letters.", entry.source,
                         in_quotes(entry.key), longest_key);
      }
      if (is_group(entry.key) && (value.is_map() || value.is_null())) {
        add_map(value, entry.key + ".");
      } else {
        add_value(std::move(entry), value);
      }
    }
  }

  static std::string items_of(const YamlKey& entry, const YamlNode& list) {
    std::string text;
    for (const YamlNode& item : list.items()) {
      if (!item.is_scalar() || text.size() > longest_list) {
        throw InputError("{}: {} takes a list of plain values, of up to 1 MiB.", item.cite(),
                         entry.key);
      }
      text += (text.empty() ? "" : ", ") + item.text;
    }
    return text.empty() ? "none" : text;
  }

  void add_value(YamlKey entry, const YamlNode& value) {
    check_key(entry);
    if (keys.size() == max_keys)
      throw InputError("{}: the file passes the limit of {} keys.", entry.source, max_keys);
    if (value.is_null()) throw InputError("{}: {} has no value.", entry.source, entry.key);
    if (value.is_map())
      throw InputError("{}: {} takes one value, not a map.", entry.source, entry.key);
    if (entry.is_list) entry.text = items_of(entry, value);
    const auto earlier = std::ranges::find(keys, entry.key, &YamlKey::key);
    if (earlier != keys.end()) {
      throw InputError("{}: {} is given twice; the first is at {}.", entry.source, entry.key,
                       earlier->source);
    }
    keys.push_back(std::move(entry));
  }
};

}  // namespace

std::vector<YamlKey> read_yaml_keys(const std::string& yaml, const std::string& file_name,
                                    bool (*is_group)(std::string_view),
                                    void (*check_key)(const YamlKey&)) {
  Flattener flattener{lines_of(yaml), is_group, check_key};
  flattener.add_map(parse_yaml_map(yaml, file_name), "");
  return std::move(flattener.keys);
}

}  // namespace collsim
