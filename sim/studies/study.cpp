#include "sim/studies/study.hpp"

#include <charconv>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/base/yaml.hpp"
#include "models/fabric/params.hpp"
#include "traces/workloads/training_spec.hpp"

namespace collsim::studies {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 7> lists{"system", "operation", "workload", "algorithm",
                                                "size",   "node",      "seed"};
constexpr std::array<std::string_view, 8> singles{
    "ranks_per_node", "library", "memory", "placement", "timing", "datatype", "sharing", "flops"};

class StudyReader {
 public:
  explicit StudyReader(const std::string& path)
      : name_(printable(path)), folder_(fs::path(path).parent_path()) {
    for (const auto& pair : parse_yaml_map(read_input_file(path, Bytes{1} << 20), name_).entries())
      add(pair.first, pair.second);
    if (!study.lists.contains("system")) throw InputError("{}: system is required.", name_);
    if (!study.lists.contains("operation") && !study.lists.contains("workload"))
      throw InputError("{}: the study needs operations, workloads, or both.", name_);
    if (!study.training.empty() && study.lists.contains("operation"))
      throw InputError(
          "{}: training varies the keys of workloads, so operations need a study of their own.",
          study.training.front().second.source);
    if (study.lists.contains("operation") != study.lists.contains("size")) {
      throw InputError("{}: operations need sizes, and only they have any.",
                       study.lists.at(study.lists.contains("size") ? "size" : "operation").source);
    }
  }

  Study study;

 private:
  [[nodiscard]] Study::List list_in(const YamlNode& key, const YamlNode& value,
                                    bool may_name_files) const {
    constexpr std::size_t longest = 4096;
    Study::List list{key.cite(), {}};
    const auto add_item = [&](const YamlNode& item) {
      if (!item.is_scalar() || list.items.size() == longest || item.text.size() > longest)
        throw InputError("{}: {} takes a value, or a list of up to {}.", list.source,
                         printable(key.text), longest);
      std::error_code absent;
      const bool is_file = may_name_files && (item.text.find_first_of("./") != std::string::npos ||
                                              key.text.starts_with("workload"));
      const fs::path beside = folder_ / item.text;
      const std::string text =
          is_file && (key.text.starts_with("workload") || fs::exists(beside, absent))
              ? beside.string()
              : item.text;
      if (std::ranges::count(list.items, text) > 0)
        throw InputError("{}: {} has {} twice.", list.source, printable(key.text),
                         in_quotes(item.text));
      list.items.push_back(text);
    };
    if (value.items().empty()) add_item(value);
    for (const YamlNode& item : value.items()) add_item(item);
    return list;
  }

  void add(const YamlNode& key, const YamlNode& value) {
    std::string name = lowercase(key.text);
    if (name == "set") {
      add_settings(key, value, "");
      return;
    }
    if (name == "training") {
      add_training(key, value);
      return;
    }
    if (name == "prices") {
      add_prices(key, value);
      return;
    }
    if (name.ends_with('s') && std::ranges::count(lists, name.substr(0, name.size() - 1)) > 0)
      name.pop_back();
    const bool is_single = std::ranges::count(singles, name) > 0;
    if (!is_single && std::ranges::count(lists, name) == 0) {
      Names known{"system", "set",   "operations", "workloads", "algorithms",
                  "sizes",  "nodes", "seeds",      "training",  "prices"};
      known.insert(known.end(), singles.begin(), singles.end());
      throw InputError("{}: {} is not a key of a study.\n  Did you mean \"{}\"? There are {}.",
                       key.cite(), in_quotes(key.text), nearest(name, known), join(known));
    }
    Study::List list = list_in(key, value, true);
    constexpr std::string_view rules = "rules=";
    std::string& first = list.items.front();
    if (const std::size_t at = first.find(rules);
        name == "library" && at != std::string::npos && first[at + rules.size()] != '/')
      first.insert(at + rules.size(), (folder_ / "").string());
    if (is_single && list.items.size() > 1)
      throw InputError("{}: {} takes one value.", list.source, name);
    if (!study.lists.emplace(name, list).second)
      throw InputError("{}: {} is given twice.", list.source, printable(key.text));
  }

  void add_settings(const YamlNode& parent, const YamlNode& map, const std::string& prefix) {
    if (!map.is_map())
      throw InputError("{}: {} takes a map of system keys.", parent.cite(), printable(parent.text));
    for (const auto& pair : map.entries()) {
      const std::string key = prefix + pair.first.text;
      if (is_key_group(key)) {
        add_settings(pair.first, pair.second, key + ".");
        continue;
      }
      const AnyParam* param = find_param(key);
      if (param == nullptr) throw_unknown_key(key, pair.first.cite());
      if (key == "nodes")
        throw InputError("{}: nodes belongs at the top of a study.", pair.first.cite());
      if (std::ranges::count(study.settings, key, &decltype(study.settings)::value_type::first) > 0)
        throw InputError("{}: {} is given twice.", pair.first.cite(), key);
      const Study::List list =
          list_in(pair.first, pair.second, std::holds_alternative<const Param<FileName>*>(*param));
      for (const std::string& item : list.items) System().set(key, {item, list.source});
      study.settings.emplace_back(key, list);
    }
  }

  void add_training(const YamlNode& parent, const YamlNode& map) {
    if (!map.is_map() || !study.training.empty())
      throw InputError("{}: training takes one map, such as {{tensor_parallel: [2, 4, 8]}}.",
                       parent.cite());
    std::vector<YamlKey> keys;
    for (const auto& pair : map.entries()) {
      if (std::ranges::count(keys, pair.first.text, &YamlKey::key) > 0)
        throw InputError("{}: {} is given twice.", pair.first.cite(), printable(pair.first.text));
      keys.push_back({pair.first.text, "", pair.first.cite()});
      study.training.emplace_back(pair.first.text, list_in(pair.first, pair.second, false));
    }
    const replay::Section checked(keys, "", replay::training_keys());
  }

  void add_prices(const YamlNode& parent, const YamlNode& map) {
    if (!study.prices.empty()) throw InputError("{}: prices is given twice.", parent.cite());
    const auto has_map = [](const auto& pair) { return pair.second.is_map(); };
    if (!map.is_map() || std::ranges::none_of(map.entries(), has_map)) {
      add_prices_of("", parent, map);
      return;
    }
    for (const auto& pair : map.entries()) {
      const Choice technology = reading(pair.first.cite() + ": the technology",
                                        [&] { return parse(param::technology, pair.first.text); });
      add_prices_of(technology, pair.first, pair.second);
    }
  }

  void add_prices_of(std::string_view technology, const YamlNode& parent, const YamlNode& map) {
    if (!map.is_map())
      throw InputError(
          "{}: prices takes a map, such as {{switch: 20000, cable: 500, adapter: 1200}}.",
          parent.cite());
    if (study.prices.contains(technology))
      throw InputError("{}: the prices of {} are given twice.", parent.cite(), technology);
    Study::Prices& prices = study.prices[std::string(technology)];
    const std::array fields{&prices.switch_chip, &prices.cable, &prices.adapter};
    std::array<bool, fields.size()> given{};
    for (const auto& pair : map.entries()) {
      const std::string& text = pair.second.text;
      const std::size_t part = reading(pair.first.cite() + ": the part", [&] {
        return parse_name(pair.first.text, {"switch", "cable", "adapter"}, "one with a price");
      });
      if (std::exchange(given.at(part), true))
        throw InputError("{}: the price of {} is given twice.", pair.first.cite(),
                         printable(pair.first.text));
      double& price = *fields.at(part);
      const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), price);
      if (error != std::errc{} || rest != text.data() + text.size() || !std::isfinite(price) ||
          price < 0)
        throw InputError("{}: the price is {}, but must be a plain number.", pair.first.cite(),
                         in_quotes(text));
    }
  }

  std::string name_;
  fs::path folder_;
};

}  // namespace

std::optional<double> Study::cost_of(const BillOfMaterials& parts) const {
  auto found = prices.find(parts.technology);
  if (found == prices.end()) found = prices.find("");
  if (found == prices.end()) return std::nullopt;
  const auto [switch_chip, cable, adapter] = found->second;
  return switch_chip * static_cast<double>(parts.switches) +
         cable * static_cast<double>(parts.cables) + adapter * static_cast<double>(parts.adapters);
}

Study read_study(const std::string& path) { return StudyReader(path).study; }

std::vector<bool> pareto_front(const std::vector<std::pair<double, double>>& costs_and_times) {
  std::vector<std::size_t> order(costs_and_times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return costs_and_times[index]; });
  std::vector<bool> front(order.size());
  std::pair best(HUGE_VAL, HUGE_VAL);
  for (const std::size_t index : order) {
    if (costs_and_times[index].second < best.second) best = costs_and_times[index];
    front[index] = costs_and_times[index] == best;
  }
  return front;
}

}  // namespace collsim::studies
