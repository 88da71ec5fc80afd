#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/yaml.hpp"
#include "models/fabric/formats/fabric_file.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

class GraphReader {
 public:
  FabricGraph read(const YamlNode& root) {
    check_keys(root, {"hosts", "switches", "cables"}, 3);
    for_each_name(root["switches"], [&](const std::string& name, const YamlNode& item) {
      declare(name, {false, graph_.add({.id = name, .line = item.line})}, item);
      require_room(static_cast<double>(graph_.devices.size()), 0, item.cite());
    });
    for_each_name(root["hosts"], [&](const std::string& name, const YamlNode& item) {
      declare(name, {true, graph_.hosts.size()}, item);
      graph_.hosts.push_back({name, item.line});
      if (graph_.hosts.size() > max_imported_cables)
        require_room(0, static_cast<double>(graph_.hosts.size()), item.cite());
    });
    const YamlNode cables = root["cables"];
    if (!cables.is_list()) throw InputError("{}: cables must be a list.", cables.cite());
    for (const YamlNode& entry : cables.items()) add_cables(entry);
    return std::move(graph_);
  }

 private:
  struct End {
    bool is_host;
    std::size_t index;
  };

  // The first `required` keys are mandatory.
  static void check_keys(const YamlNode& map, const Names& keys, std::size_t required) {
    std::vector<bool> seen(keys.size());
    for (const auto& [name, value] : map.entries()) {
      const std::string& key = name.text;
      const auto index = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
      if (index == keys.size()) {
        throw InputError("{}: {} is an unknown key.\n  Did you mean \"{}\"? Here the keys are {}.",
                         name.cite(), in_quotes(key), nearest(key, keys), join(keys));
      }
      if (seen[index]) throw InputError("{}: {} is given twice.", name.cite(), key);
      if (value.is_null()) throw InputError("{}: {} has no value.", name.cite(), key);
      seen[index] = true;
    }
    for (std::size_t index = 0; index < required; ++index) {
      if (!seen[index]) throw InputError("{}: the key {} is missing.", map.cite(), keys[index]);
    }
  }

  template <class Visit>
  static void for_each_name(const YamlNode& names, const Visit& visit) {
    const auto expand = [&](const YamlNode& item) {
      if (!item.is_scalar())
        throw InputError("{}: expected a name, or several such as \"n[0-15]\".", item.cite());
      for (const std::string& name :
           reading(item.cite() + ": the list", [&] { return expand_hostlist(item.text); }))
        visit(printable(name), item);
    };
    if (!names.is_list()) {
      expand(names);
      return;
    }
    for (const YamlNode& item : names.items()) expand(item);
  }

  void declare(const std::string& name, End end, const YamlNode& item) {
    if (!ends_.try_emplace(name, end).second)
      throw InputError("{}: {} is named twice.", item.cite(), in_quotes(name));
  }

  [[nodiscard]] std::vector<End> ends_of(const YamlNode& names) const {
    std::vector<End> ends;
    for_each_name(names, [&](const std::string& name, const YamlNode& item) {
      const auto found = ends_.find(name);
      if (found == ends_.end())
        throw InputError("{}: {} is not among the hosts or the switches.", item.cite(),
                         in_quotes(name));
      ends.push_back(found->second);
      if (ends.size() > max_imported_cables)
        require_room(0, static_cast<double>(ends.size()), item.cite());
    });
    if (ends.empty()) throw InputError("{}: one end of the cable names nothing.", names.cite());
    return ends;
  }

  template <class Parse>
  static auto value_of(const YamlNode& entry, const char* key, const Parse& parse) {
    using Value = std::optional<decltype(parse(""))>;
    if (!entry[key]) return Value();
    return Value(reading(fmt::format("{}: {}", entry[key].cite(), key),
                         [&] { return parse(entry[key].text); }));
  }

  // Adds a cable from each name on one side to each name on the other.
  void add_cables(const YamlNode& entry) {
    if (entry.is_map()) {
      check_keys(entry, {"from", "to", "bandwidth", "latency", "count"}, 2);
    } else if (!entry.is_list() || entry.items().size() != 2) {
      throw InputError("{}: write a cable as [a, b], or as {{from: a, to: b}}.", entry.cite());
    }
    const std::vector<End> firsts = ends_of(entry.is_map() ? entry["from"] : entry.items()[0]);
    const std::vector<End> seconds = ends_of(entry.is_map() ? entry["to"] : entry.items()[1]);
    const auto rate = value_of(entry, "bandwidth", parse_bandwidth);
    const auto latency = value_of(entry, "latency", parse_time);
    const std::int64_t count = value_of(entry, "count", [](std::string_view text) {
                                 return parse_integer(text, 1, 254);
                               }).value_or(1);
    require_room(0,
                 static_cast<double>(graph_.cables.size() + firsts.size() * seconds.size() *
                                                                static_cast<std::size_t>(count)),
                 entry.cite());
    for (const End first : firsts) {
      for (const End second : seconds) {
        for (std::int64_t copy = 0; copy < count; ++copy) {
          Cable& cable = connect(first, second, entry);
          cable.rate = rate;
          cable.latency = latency;
        }
      }
    }
  }

  Cable& connect(End first, End second, const YamlNode& entry) {
    if (first.is_host && second.is_host) {
      throw InputError(
          "{}: the cable joins two hosts, and hosts do not forward.\n  Put a switch between them.",
          entry.cite());
    }
    if (first.is_host) return graph_.plug(first.index, second.index);
    if (second.is_host) return graph_.plug(second.index, first.index);
    if (first.index != second.index) return graph_.connect(first.index, second.index);
    throw InputError("{}: the cable joins {} to itself.", entry.cite(),
                     in_quotes(graph_.devices[first.index].id));
  }

  std::unordered_map<std::string, End> ends_;
  FabricGraph graph_;
};

}  // namespace

FabricFile read_yaml_graph(const std::string& text, const std::string& file_name) {
  return {GraphReader().read(parse_yaml_map(text, file_name))};
}

}  // namespace collsim
