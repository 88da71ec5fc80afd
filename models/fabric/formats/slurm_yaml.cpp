// Slurm's topology.yaml.
#include <algorithm>
#include <array>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/yaml_document.hpp"
#include "models/base/yaml_outline.hpp"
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
std::vector<std::string> slurm_names_in(const YAML::Node& value) {
  if (value.IsNull()) return {};
  if (value.IsMap()) throw InputError("is a map, but should be a list of names such as n[1-4].");
  if (value.IsScalar())
    return value.Scalar().empty() ? std::vector<std::string>{} : expand_hostlist(value.Scalar());
  std::string joined;
  for (const YAML::Node& item : value) {
    if (!item.IsScalar()) throw InputError("has an item that is no name.");
    joined.append(joined.empty() ? "" : ",").append(item.Scalar());
  }
  return joined.empty() ? std::vector<std::string>{} : expand_hostlist(joined);
}

SlurmRecord slurm_record_in(const YAML::Node& item, const SlurmPlugin& plugin) {
  if (!item.IsMap()) throw InputError("an item of {} is not a map of keys.", plugin.list);
  SlurmRecord record{.kind = plugin.kind, .name = {}, .line = item.Mark().line + 1};
  Names keys{plugin.name, "nodes"};
  if (plugin.kind == SlurmRecord::switch_chip) keys.emplace_back("children");
  for (const auto& entry : item) {
    const std::size_t key = reading(
        "the key", [&] { return parse_name(entry.first.Scalar(), keys, "one of Slurm's"); });
    if (key == 0) {
      record.name = printable(entry.second.Scalar());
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

// The first that is marked as the default, or else the first of all.
YAML::Node default_slurm_topology(const YAML::Node& root, const std::string& file_name) {
  for (const YAML::Node& topology : root) {
    if (!topology.IsMap())
      throw InputError("{}: a topology must be a map of keys.",
                       cite_yaml(file_name, topology.Mark()));
    if (const YAML::Node flag = topology["cluster_default"]; flag && flag.as<bool>())
      return topology;
  }
  return root[0];
}

void read_slurm_topologies(const YAML::Node& root, const std::string& file_name,
                           const OnSlurmRecord& add) {
  if (!root.IsSequence() || root.size() == 0)
    throw InputError("{}:1: Slurm's topology.yaml must be a list of topologies.", file_name);
  const YAML::Node topology = default_slurm_topology(root, file_name);
  for (const SlurmPlugin& plugin : slurm_plugins) {
    const YAML::Node settings = topology[plugin.key];
    if (!settings || !settings.IsMap()) continue;
    const YAML::Node items = settings[plugin.list];
    if (!items || !items.IsSequence()) continue;
    for (const YAML::Node& item : items) {
      SlurmRecord record = reading(cite_yaml(file_name, item.Mark()) + ":",
                                   [&] { return slurm_record_in(item, plugin); });
      if (!record.nodes.empty() || !record.children.empty()) add(std::move(record));
    }
    return;
  }
  throw InputError(
      "{}: the default topology has no switches of a tree, blocks or rings, so it gives no "
      "fabric.\n  Set cluster_default on one that has.",
      cite_yaml(file_name, topology.Mark()));
}

}  // namespace

bool is_slurm_yaml(std::string_view text) {
  for (const std::string_view line : lines_of(text.substr(0, std::size_t{1} << 20))) {
    if (line.empty() || line.starts_with('#') || line.starts_with("---")) continue;
    return line.starts_with('-') && text.find("topology:") != std::string_view::npos;
  }
  return false;
}

void read_slurm_yaml(std::string_view text, const std::string& file_name,
                     const OnSlurmRecord& add) {
  const std::string yaml(text);
  try {
    if (const auto leftovers = vet_yaml_outline(yaml, file_name))
      throw InputError("{}: text follows the end of the first YAML document.",
                       cite_yaml(file_name, *leftovers));
    read_slurm_topologies(YAML::Load(yaml), file_name, add);
  } catch (const YAML::Exception& error) {
    throw InputError("{}: this is not a valid topology.yaml ({}).",
                     cite_yaml(file_name, error.mark), printable(error.msg));
  }
}

}  // namespace collsim
