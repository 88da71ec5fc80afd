// Slurm's topology.conf, with switches, blocks or rings.
#include <unordered_map>

#include "models/fabric/formats/fabric_file.hpp"
#include "models/fabric/params.hpp"
#include "models/system/hostlist.hpp"
#include "models/system/input_file.hpp"
#include "models/units/errors.hpp"

namespace collsim {
namespace {

struct Record {
  enum Kind : std::uint8_t { switch_chip, block, ring };

  Kind kind = switch_chip;
  std::string name;
  int line = 0;
  std::vector<std::string> nodes{};
  std::vector<std::string> children{};
  std::vector<std::size_t> parents{};
};

// People put blanks round the "=", and after commas.
std::string closed_up(std::string_view line) {
  std::string text;
  for (const std::string_view word : words_of(line)) {
    const bool continues =
        text.empty() || text.ends_with('=') || text.ends_with(',') || word.find_first_of("=,") == 0;
    text += fmt::format("{}{}", continues ? "" : " ", word);
  }
  std::erase(text, '"');
  return text;
}

// Nothing for a line that bears only on scheduling.
std::optional<Record> parse_record(std::string_view line) {
  static const Names keys{"switchname", "blockname", "ringname",   "nodes",
                          "switches",   "linkspeed", "blocksizes", "level"};
  const std::string text = closed_up(line);
  Record record;
  for (const std::string_view word : words_of(text)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos)
      throw InputError("{} is not of the form Key=value.", in_quotes(word));
    const std::size_t key = reading(
        "the key", [&] { return parse_name(word.substr(0, equals), keys, "one of Slurm's"); });
    const std::string_view value = word.substr(equals + 1);
    if (key <= Record::ring) {
      if (!record.name.empty()) throw InputError("the line has two records.");
      record.kind = static_cast<Record::Kind>(key);
      record.name = printable(value);
    } else if (keys[key] == "nodes" || keys[key] == "switches") {
      std::vector<std::string>& names = keys[key] == "nodes" ? record.nodes : record.children;
      if (!names.empty()) throw InputError("{} is given twice.", word.substr(0, equals));
      names = reading(word.substr(0, equals), [&] { return expand_hostlist(value); });
    }
  }
  if (record.name.empty() && record.nodes.empty() && record.children.empty()) return std::nullopt;
  if (record.name.empty()) throw InputError("the line has no SwitchName, BlockName or RingName.");
  if (record.nodes.empty() && record.children.empty() && record.kind == Record::block)
    return std::nullopt;
  if (record.nodes.empty() == record.children.empty()) {
    throw InputError("{} must have either Nodes or Switches.", in_quotes(record.name));
  }
  return record;
}

class SlurmReader {
 public:
  SlurmReader(const std::string& file_name, const System& system, int adapters, Warnings& warnings)
      : file_name_(file_name), system_(system), adapters_(adapters), warnings_(warnings) {}

  FabricGraph read(std::string_view text) {
    read_records(text);
    if (records_.empty())
      throw InputError("{}:1: no line names a switch, block or ring.", file_name_);
    join_blocks_and_rings();
    for (const Record& record : records_) graph_.add({.id = record.name, .line = record.line});
    for (std::size_t index = 0; index < records_.size(); ++index) {
      adopt_children(index);
      plug_nodes(index);
    }
    cable_upwards();
    return std::move(graph_);
  }

 private:
  [[nodiscard]] std::string cite(int line) const { return fmt::format("{}:{}", file_name_, line); }

  void read_records(std::string_view text) {
    std::string pending;
    std::ptrdiff_t open_brackets = 0;
    int number = 0;
    double cables = 0;
    Names lines = lines_of(text);
    lines.emplace_back();
    for (int first = 1; const std::string_view line : lines) {
      ++number;
      if (pending.empty()) first = number;
      const std::string_view piece = trim(line.substr(0, line.find('#')));
      pending += piece;
      open_brackets += std::ranges::count(piece, '[') - std::ranges::count(piece, ']');
      if (pending.size() > longest_input_line) {
        throw InputError("{}: the continued line is longer than the limit of {}.", cite(first),
                         format_size(longest_input_line));
      }
      if (pending.ends_with('\\')) {
        pending.pop_back();
        if (open_brackets == 0) pending += ' ';
        continue;
      }
      std::optional<Record> record =
          reading(cite(first) + ":", [&] { return parse_record(pending); });
      pending.clear();
      open_brackets = 0;
      if (!record) continue;
      record->line = first;
      cables += static_cast<double>(record->nodes.size()) * adapters_ +
                static_cast<double>(record->children.size());
      switches_ += record->kind == Record::ring ? record->nodes.size() + 1 : 1;
      require_room(static_cast<double>(switches_), cables, cite(first));
      add(std::move(*record));
    }
  }

  void add(Record record) {
    const auto [entry, is_new] = by_name_.try_emplace(record.name, records_.size());
    if (!is_new) {
      throw InputError("{}: {} is described twice; the first is at line {}.", cite(record.line),
                       in_quotes(record.name), records_[entry->second].line);
    }
    records_.push_back(std::move(record));
  }

  // The file names no switch above blocks, so there is one. A ring is a switch at each node.
  void join_blocks_and_rings() {
    Record top{.name = "above_blocks", .line = records_.front().line};
    for (std::size_t index = 0, count = records_.size(); index < count; ++index) {
      if (records_[index].kind == Record::block) top.children.push_back(records_[index].name);
      if (records_[index].kind != Record::ring) continue;
      const Record ring = records_[index];
      records_[index].nodes.resize(1);
      rings_.push_back({index});
      for (std::size_t place = 1; place < ring.nodes.size(); ++place) {
        rings_.back().push_back(records_.size());
        add({Record::ring, fmt::format("{}.{}", ring.name, place), ring.line, {ring.nodes[place]}});
      }
    }
    if (top.children.size() > 1) add(std::move(top));
  }

  void adopt_children(std::size_t index) {
    for (const std::string& name : records_[index].children) {
      const auto child = by_name_.find(name);
      if (child == by_name_.end()) {
        throw InputError("{}: {} lists the switch {}, which the file never describes.",
                         cite(records_[index].line), in_quotes(records_[index].name),
                         in_quotes(name));
      }
      records_[child->second].parents.push_back(index);
    }
  }

  void plug_nodes(std::size_t index) {
    const Record& record = records_[index];
    for (const std::string& name : record.nodes) {
      const auto [first, is_new] = node_lines_.try_emplace(name, record.line);
      if (!is_new) {
        if (std::exchange(has_repeats_, true)) continue;
        warnings_.push_back(
            fmt::format("{}: node {} is listed again. A node stays where it is first listed, this "
                        "one at line {}.",
                        cite(record.line), printable(name), first->second));
        continue;
      }
      graph_.hosts.push_back({printable(name), record.line});
      if (record.kind == Record::block) graph_.hosts.back().block = static_cast<int>(index);
      for (int rail = 0; rail < adapters_; ++rail) graph_.plug(graph_.hosts.size() - 1, index);
    }
  }

  // Children before their parents.
  [[nodiscard]] std::vector<std::size_t> bottom_up() const {
    std::vector<std::size_t> order;
    std::vector<std::size_t> waiting;
    for (const Record& record : records_) {
      if (record.children.empty()) order.push_back(waiting.size());
      waiting.push_back(record.children.size());
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
      for (const std::size_t parent : records_[order[next]].parents) {
        if (--waiting[parent] == 0) order.push_back(parent);
      }
    }
    if (order.size() < records_.size()) throw_cycle(waiting);
    return order;
  }

  // A switch that still waits has a child that does, so going down ends in the cycle.
  [[noreturn]] void throw_cycle(const std::vector<std::size_t>& waiting) const {
    const auto waiting_child = [&](std::size_t parent) {
      const auto& children = records_[parent].children;
      return by_name_.at(*std::ranges::find_if(
          children, [&](const std::string& name) { return waiting[by_name_.at(name)] > 0; }));
    };
    auto at = static_cast<std::size_t>(std::ranges::max_element(waiting) - waiting.begin());
    for (std::vector<bool> seen(waiting.size()); !seen[at]; at = waiting_child(at)) seen[at] = true;
    throw InputError(
        "{}: the switches form a cycle, not a tree: {} lists {}, which leads back to it.\n  Slurm "
        "refuses such a file too. Import the fabric from ibnetdiscover instead.",
        cite(records_[at].line), in_quotes(records_[at].name),
        in_quotes(records_[waiting_child(at)].name));
  }

  // One "switch" often stands for a whole layer, so its cables are a trunk that balances them.
  void cable_upwards() {
    std::vector<int> from_below;
    from_below.reserve(graph_.devices.size());
    for (const Device& device : graph_.devices) from_below.push_back(device.ports);
    const auto is_given = [&](const Param<int>& key) {
      return system_.set_since(key.key, param::fabric_import.key) && system_.get(key) != 0;
    };
    bool has_cores = false;
    for (const std::size_t index : bottom_up()) {
      const Record& record = records_[index];
      const Param<int>& key =
          record.nodes.empty() ? param::uplinks_per_spine : param::uplinks_per_leaf;
      const int uplinks = is_given(key) ? system_.get(key) : from_below[index];
      const auto parents = static_cast<int>(record.parents.size());
      if (parents > 0 && is_given(key) && uplinks % parents != 0) {
        throw InputError(
            "{} is {}, which cannot be shared equally among the {} parents of {} at {}.",
            system_.cite(key.key), uplinks, parents, in_quotes(record.name), cite(record.line));
      }
      has_cores = has_cores || (parents > 0 && record.nodes.empty());
      for (const std::size_t parent : record.parents) {
        const int count = std::max(1, (uplinks + parents - 1) / parents);
        graph_.connect(index, parent).count = count;
        from_below[parent] = std::min(from_below[parent] + count, 1 << 29);
      }
      has_assumed_ = has_assumed_ || (parents > 0 && !is_given(param::uplinks_per_leaf));
    }
    for (const std::vector<std::size_t>& ring : rings_) {
      for (std::size_t place = 0; place < (ring.size() > 2 ? ring.size() : ring.size() - 1);
           ++place) {
        graph_.connect(ring[place], ring[(place + 1) % ring.size()]);
      }
    }
    if (!has_cores) {
      system_.name_idle({param::uplinks_per_spine.key}, param::fabric_import.key,
                        "the file has no third level", warnings_);
    }
    if (!has_assumed_) return;
    warnings_.push_back(
        fmt::format("{} gives no cable counts, so each switch is taken to have as many going up as "
                    "come up to it. To taper it, set fabric.uplinks_per_leaf.",
                    file_name_));
  }

  const std::string& file_name_;
  const System& system_;
  int adapters_;
  Warnings& warnings_;
  std::vector<Record> records_;  // record i is device i
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_map<std::string, int> node_lines_;
  std::vector<std::vector<std::size_t>> rings_;
  std::size_t switches_ = 0;
  bool has_repeats_ = false;
  bool has_assumed_ = false;
  FabricGraph graph_;
};

}  // namespace

FabricFile read_slurm_topology(std::string_view text, const std::string& file_name,
                               const System& system, int adapters, Warnings& warnings) {
  return {SlurmReader(file_name, system, adapters, warnings).read(text), Routing::dmodk};
}

}  // namespace collsim
