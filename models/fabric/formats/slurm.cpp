// The fabric that Slurm's switches, blocks or rings describe.
#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/fabric/formats/fabric_file.hpp"
#include "models/fabric/formats/slurm_records.hpp"
#include "models/fabric/params.hpp"

namespace collsim {
namespace {

class SlurmReader {
 public:
  SlurmReader(const std::string& file_name, const System& system, int adapters, Warnings& warnings)
      : file_name_(file_name), system_(system), adapters_(adapters), warnings_(warnings) {}

  FabricGraph read(std::string_view text) {
    const auto read_records = is_slurm_yaml(text) ? read_slurm_yaml : read_slurm_conf;
    read_records(text, file_name_,
                 [&](SlurmRecord record) { add_within_limits(std::move(record)); });
    if (records_.empty())
      throw InputError("{}:1: no line names a switch, block or ring.", file_name_);
    join_blocks_and_rings();
    for (const SlurmRecord& record : records_) graph_.add({.id = record.name, .line = record.line});
    for (std::size_t index = 0; index < records_.size(); ++index) {
      adopt_children(index);
      plug_nodes(index);
    }
    cable_upwards();
    return std::move(graph_);
  }

 private:
  [[nodiscard]] std::string cite(int line) const { return fmt::format("{}:{}", file_name_, line); }

  void add_within_limits(SlurmRecord record) {
    cables_ += static_cast<double>(record.nodes.size()) * adapters_ +
               static_cast<double>(record.children.size());
    switches_ += record.kind == SlurmRecord::ring ? record.nodes.size() + 1 : 1;
    require_room(static_cast<double>(switches_), cables_, cite(record.line));
    add(std::move(record));
  }

  void add(SlurmRecord record) {
    const auto [entry, is_new] = by_name_.try_emplace(record.name, records_.size());
    if (!is_new) {
      throw InputError("{}: {} is described twice; the first is at line {}.", cite(record.line),
                       in_quotes(record.name), records_[entry->second].line);
    }
    records_.push_back(std::move(record));
  }

  // Slurm names no switch above blocks, so a top switch is added. A ring gets a switch at each
  // node.
  void join_blocks_and_rings() {
    SlurmRecord top{.name = "above_blocks", .line = records_.front().line};
    for (std::size_t index = 0, count = records_.size(); index < count; ++index) {
      if (records_[index].kind == SlurmRecord::block) top.children.push_back(records_[index].name);
      if (records_[index].kind != SlurmRecord::ring) continue;
      const SlurmRecord ring = records_[index];
      records_[index].nodes.resize(1);
      rings_.push_back({index});
      for (std::size_t place = 1; place < ring.nodes.size(); ++place) {
        rings_.back().push_back(records_.size());
        add({SlurmRecord::ring,
             fmt::format("{}.{}", ring.name, place),
             ring.line,
             {ring.nodes[place]}});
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
    const SlurmRecord& record = records_[index];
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
      if (record.kind == SlurmRecord::block) graph_.hosts.back().block = static_cast<int>(index);
      for (int rail = 0; rail < adapters_; ++rail) graph_.plug(graph_.hosts.size() - 1, index);
    }
  }

  // Children before their parents.
  [[nodiscard]] std::vector<std::size_t> bottom_up() const {
    std::vector<std::size_t> order;
    std::vector<std::size_t> waiting;
    for (const SlurmRecord& record : records_) {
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

  // Every unsorted switch has an unsorted child, so following such children leads into the cycle.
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

  // A Slurm "switch" often stands for a whole layer, so its uplinks are one load-balanced trunk.
  void cable_upwards() {
    std::vector<int> from_below;
    from_below.reserve(graph_.devices.size());
    for (const Device& device : graph_.devices) from_below.push_back(device.ports);
    const auto is_given = [&](const Param<int>& key) {
      return system_.set_since(key.key, param::fabric_import.key) && system_.get(key) != 0;
    };
    bool has_cores = false;
    for (const std::size_t index : bottom_up()) {
      const SlurmRecord& record = records_[index];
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
      system_.warn_unused({param::uplinks_per_spine.key}, param::fabric_import.key,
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
  std::vector<SlurmRecord> records_;  // record i is device i
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_map<std::string, int> node_lines_;
  std::vector<std::vector<std::size_t>> rings_;
  std::size_t switches_ = 0;
  double cables_ = 0;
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
