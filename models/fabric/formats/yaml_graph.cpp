#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/yaml_document.hpp"
#include "models/fabric/formats/fabric_file.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

class GraphReader {
 public:
  explicit GraphReader(const std::string& file_name) : file_name_(file_name) {}

  FabricGraph read(const YAML::Node& root) {
    vet_keys(root, {"hosts", "switches", "cables"}, 3);
    for_each_name(root["switches"], [&](const std::string& name, const YAML::Node& item) {
      declare(name, {false, graph_.add({.id = name, .line = item.Mark().line + 1})}, item);
      require_room(static_cast<double>(graph_.devices.size()), 0, cite(item));
    });
    for_each_name(root["hosts"], [&](const std::string& name, const YAML::Node& item) {
      declare(name, {true, graph_.hosts.size()}, item);
      graph_.hosts.push_back({name, item.Mark().line + 1});
      if (graph_.hosts.size() > max_imported_cables)
        require_room(0, static_cast<double>(graph_.hosts.size()), cite(item));
    });
    const YAML::Node cables = root["cables"];
    if (!cables.IsSequence()) throw InputError("{}: cables must be a list.", cite(cables));
    for (const YAML::Node& entry : cables) add_cables(entry);
    return std::move(graph_);
  }

 private:
  struct End {
    bool is_host;
    std::size_t index;
  };

  [[nodiscard]] std::string cite(const YAML::Node& node) const {
    return cite_yaml(file_name_, node.Mark());
  }

  // The first `required` of them must be there.
  void vet_keys(const YAML::Node& map, const Names& keys, std::size_t required) const {
    std::vector<bool> seen(keys.size());
    for (const auto& pair : map) {
      const std::string& key = pair.first.Scalar();
      const auto index = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
      if (index == keys.size()) {
        throw InputError("{}: {} is an unknown key.\n  Did you mean \"{}\"? Here the keys are {}.",
                         cite(pair.first), in_quotes(key), nearest(key, keys), join(keys));
      }
      if (seen[index]) throw InputError("{}: {} is given twice.", cite(pair.first), key);
      if (pair.second.IsNull()) throw InputError("{}: {} has no value.", cite(pair.first), key);
      seen[index] = true;
    }
    for (std::size_t index = 0; index < required; ++index) {
      if (!seen[index]) throw InputError("{}: the key {} is missing.", cite(map), keys[index]);
    }
  }

  template <class Visit>
  void for_each_name(const YAML::Node& names, const Visit& visit) const {
    const auto expand = [&](const YAML::Node& item) {
      if (!item.IsScalar())
        throw InputError("{}: expected a name, or several such as \"n[0-15]\".", cite(item));
      for (const std::string& name :
           reading(cite(item) + ": the list", [&] { return expand_hostlist(item.Scalar()); }))
        visit(printable(name), item);
    };
    if (!names.IsSequence()) {
      expand(names);
      return;
    }
    for (const YAML::Node& item : names) expand(item);
  }

  void declare(const std::string& name, End end, const YAML::Node& item) {
    if (!ends_.try_emplace(name, end).second)
      throw InputError("{}: {} is named twice.", cite(item), in_quotes(name));
  }

  [[nodiscard]] std::vector<End> ends_of(const YAML::Node& names) const {
    std::vector<End> ends;
    for_each_name(names, [&](const std::string& name, const YAML::Node& item) {
      const auto found = ends_.find(name);
      if (found == ends_.end())
        throw InputError("{}: {} is not among the hosts or the switches.", cite(item),
                         in_quotes(name));
      ends.push_back(found->second);
      if (ends.size() > max_imported_cables)
        require_room(0, static_cast<double>(ends.size()), cite(item));
    });
    if (ends.empty()) throw InputError("{}: one end of the cable names nothing.", cite(names));
    return ends;
  }

  template <class Parse>
  auto value_of(const YAML::Node& entry, const char* key, const Parse& parse) const {
    using Value = std::optional<decltype(parse(""))>;
    if (!entry.IsMap() || !entry[key]) return Value();
    return Value(reading(fmt::format("{}: {}", cite(entry[key]), key),
                         [&] { return parse(entry[key].Scalar()); }));
  }

  // From each name on one side to each on the other.
  void add_cables(const YAML::Node& entry) {
    if (entry.IsMap()) {
      vet_keys(entry, {"from", "to", "bandwidth", "latency", "count"}, 2);
    } else if (!entry.IsSequence() || entry.size() != 2) {
      throw InputError("{}: write a cable as [a, b], or as {{from: a, to: b}}.", cite(entry));
    }
    const std::vector<End> firsts = ends_of(entry.IsMap() ? entry["from"] : entry[0]);
    const std::vector<End> seconds = ends_of(entry.IsMap() ? entry["to"] : entry[1]);
    const auto rate = value_of(entry, "bandwidth", parse_bandwidth);
    const auto latency = value_of(entry, "latency", parse_time);
    const std::int64_t count = value_of(entry, "count", [](std::string_view text) {
                                 return parse_integer(text, 1, 254);
                               }).value_or(1);
    require_room(0,
                 static_cast<double>(graph_.cables.size() + firsts.size() * seconds.size() *
                                                                static_cast<std::size_t>(count)),
                 cite(entry));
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

  Cable& connect(End first, End second, const YAML::Node& entry) {
    if (first.is_host && second.is_host) {
      throw InputError(
          "{}: the cable joins two hosts, and hosts do not forward.\n  Put a switch between them.",
          cite(entry));
    }
    if (first.is_host) return graph_.plug(first.index, second.index);
    if (second.is_host) return graph_.plug(second.index, first.index);
    if (first.index != second.index) return graph_.connect(first.index, second.index);
    throw InputError("{}: the cable joins {} to itself.", cite(entry),
                     in_quotes(graph_.devices[first.index].id));
  }

  const std::string& file_name_;
  std::unordered_map<std::string, End> ends_;
  FabricGraph graph_;
};

}  // namespace

FabricFile read_yaml_graph(const std::string& text, const std::string& file_name) {
  return {GraphReader(file_name).read(load_yaml_map(text, file_name))};
}

}  // namespace collsim
