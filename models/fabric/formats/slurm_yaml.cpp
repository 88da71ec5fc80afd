// Slurm's topology.yaml.
#include <array>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/yaml.hpp"
#include "models/fabric/formats/slurm_records.hpp"
#include "models/system/hostlist.hpp"

namespace collsim {
namespace {

struct SlurmPlugin {
  SlurmRecord::Kind kind;
  const char* key;
  const char* list;
  const char* name;
};

constexpr std::array slurm_plugins{
    SlurmPlugin{SlurmRecord::switch_chip, "tree", "switches", "switch"},
    SlurmPlugin{SlurmRecord::block, "block", "blocks", "block"},
    SlurmPlugin{SlurmRecord::ring, "ring", "rings", "ring"}};

// A hostlist, or a list of them.
std::vector<std::string> slurm_names_in(const YamlNode& value) {
  if (value.is_map()) throw InputError("is a map, but should be a list of names such as n[1-4].");
  std::string joined = value.text;
  for (const YamlNode& item : value.items()) {
    if (!item.is_scalar()) throw InputError("has an item that is no name.");
    joined.append(joined.empty() ? "" : ",").append(item.text);
  }
  return joined.empty() ? std::vector<std::string>{} : expand_hostlist(joined);
}

SlurmRecord slurm_record_in(const YamlNode& item, const SlurmPlugin& plugin) {
  if (!item.is_map()) throw InputError("an item of {} is not a map of keys.", plugin.list);
  SlurmRecord record{.kind = plugin.kind, .name = {}, .line = item.line};
  Names keys{plugin.name, "nodes"};
  if (plugin.kind == SlurmRecord::switch_chip) keys.emplace_back("children");
  for (const auto& entry : item.entries()) {
    const std::size_t key =
        reading("the key", [&] { return parse_name(entry.first.text, keys, "one of Slurm's"); });
    if (key == 0) {
      record.name = printable(entry.second.text);
      continue;
    }
    std::vector<std::string>& names = key == 1 ? record.nodes : record.children;
    if (!names.empty()) throw InputError("{} is given twice.", keys[key]);
    names = reading(keys[key], [&] { return slurm_names_in(entry.second); });
  }
  if (record.name.empty()) throw InputError("the {} has no name.", plugin.name);
  if (record.nodes.empty() == record.children.empty() && plugin.kind != SlurmRecord::block)
    throw InputError("{} must have either nodes or children.", in_quotes(record.name));
  return record;
}

// The first topology with cluster_default set, or else the first in the file.
YamlNode default_slurm_topology(const YamlNode& root) {
  for (const YamlNode& topology : root.items()) {
    if (!topology.is_map())
      throw InputError("{}: a topology must be a map of keys.", topology.cite());
    const YamlNode flag = topology["cluster_default"];
    if (!flag) continue;
    const Names truths{"false", "true", "no", "yes", "off", "on", "n", "y"};
    const std::size_t truth = reading(flag.cite() + ": cluster_default", [&] {
      return parse_name(flag.text, truths, "true or false");
    });
    if (truth % 2 == 1) return topology;
  }
  return root.items().front();
}

}  // namespace

void read_slurm_yaml(std::string_view text, const std::string& file_name,
                     const OnSlurmRecord& add) {
  const YamlNode root = parse_yaml(std::string(text), file_name);
  if (root.items().empty())
    throw InputError("{}:1: Slurm's topology.yaml must be a list of topologies.", file_name);
  const YamlNode topology = default_slurm_topology(root);
  for (const SlurmPlugin& plugin : slurm_plugins) {
    const YamlNode items = topology[plugin.key][plugin.list];
    if (!items.is_list()) continue;
    for (const YamlNode& item : items.items()) {
      SlurmRecord record =
          reading(item.cite() + ":", [&] { return slurm_record_in(item, plugin); });
      if (!record.nodes.empty() || !record.children.empty()) add(std::move(record));
    }
    return;
  }
  throw InputError(
      "{}: the default topology has no switches of a tree, blocks or rings, so it gives no "
      "fabric.\n  Set cluster_default on one that has.",
      topology.cite());
}

bool is_slurm_yaml(std::string_view text) {
  for (const std::string_view line : lines_of(text.substr(0, std::size_t{1} << 20))) {
    if (line.empty() || line.starts_with('#') || line.starts_with("---")) continue;
    return line.starts_with('-') && contains(text, "topology:");
  }
  return false;
}

}  // namespace collsim
