#include "algorithms/formats/tuned_rules_file.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "algorithms/core/operations.hpp"
#include "models/base/input_file.hpp"
#include "models/base/names.hpp"
#include "models/base/yaml.hpp"

namespace collsim {
namespace {

// Indexed by Open MPI's collective ids. Rules for collectives that collsim lacks are parsed and
// ignored.
const Names& collective_names() {
  static const Names names = words_of(
      "allgather allgatherv allreduce alltoall alltoallv alltoallw barrier bcast exscan gather "
      "gatherv reduce reduce_scatter "
      "reduce_scatter_block scan scatter scatterv neighbor_allgather neighbor_allgatherv "
      "neighbor_alltoall neighbor_alltoallv neighbor_alltoallw");
  return names;
}

std::optional<Operation> operation_named(std::string_view name) {
  const auto index = position_in(operation_names(), {name});
  return index ? std::optional(static_cast<Operation>(*index)) : std::nullopt;
}

Names algorithms_of(std::optional<Operation> operation) {
  return operation ? own_names(Library::Name::openmpi, *operation) : Names();
}

void require_algorithm(int number, std::optional<Operation> operation) {
  const Names names = algorithms_of(operation);
  if (!operation || std::cmp_less_equal(number, names.size())) return;
  throw InputError("is {}, but Open MPI 4.1 has {} for {}.", number,
                   counted(names.size(), "algorithm"), name_of(*operation));
}

// The classic format is a stream of numbers. Line breaks matter only for version 2's optional fifth
// number of a rule.
class ClassicRules {
 public:
  ClassicRules(std::string_view text, std::string name) : name_(std::move(name)) {
    std::size_t line = 0;
    for (const std::string_view whole : lines_of(text)) {
      ++line;
      if (words_.empty() && whole.starts_with("rule-file-version-")) {
        reading(fmt::format("{}:{}: the version", name_, line), [&] {
          has_requests_ = parse_integer(trim(whole.substr(18, whole.find('#') - 18)), 1, 2) == 2;
        });
        continue;
      }
      for (const std::string_view word : words_of(whole.substr(0, whole.find('#'))))
        words_.push_back({word, line});
    }
  }

  TunedRules read() {
    TunedRules rules;
    std::set<std::int64_t> seen;
    for (std::int64_t left = number("the number of collectives", 22); left > 0; --left) {
      const std::int64_t id = number("a collective's id", 21);
      if (!seen.insert(id).second)
        throw InputError("{}: collective {} comes a second time.", here(), id);
      const std::optional<Operation> operation =
          operation_named(collective_names()[static_cast<std::size_t>(id)]);
      std::vector<TunedRules::Block> blocks = read_blocks(operation);
      if (operation) rules.blocks[*operation] = std::move(blocks);
    }
    if (next_++ < words_.size())
      throw InputError(
          "{}: this comes after all that the file's counts declare, so Open MPI would not read it.",
          here());
    return rules;
  }

 private:
  struct Word {
    std::string_view text;
    std::size_t line;
  };

  [[nodiscard]] std::string here() const {
    return fmt::format("{}:{}", name_, next_ == 0 ? 1 : words_[next_ - 1].line);
  }

  // As in C, a leading 0 means octal, and 0x hexadecimal. Open MPI skips commas and their like.
  std::int64_t number(std::string_view what, std::int64_t most = INT32_MAX) {
    if (next_ == words_.size())
      throw InputError("{}: the file ends where {} should be.", here(), what);
    const std::string_view word = words_[next_++].text;
    std::string_view digits = word.substr(0, word.find_last_not_of(",;") + 1);
    int base = digits.starts_with('0') ? 8 : 10;
    if (digits.starts_with("0x")) {
      base = 16;
      digits.remove_prefix(2);
    }
    std::int64_t value = -1;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ptr !=
            digits.data() + digits.size() ||
        value < 0 || value > most)
      throw InputError("{}: {} is {}, which is not a whole number from 0 to {}.", here(), what,
                       in_quotes(word), most);
    return value;
  }

  // Open MPI applies the first block to smaller communicators too.
  std::vector<TunedRules::Block> read_blocks(std::optional<Operation> operation) {
    std::vector<TunedRules::Block> blocks;
    for (std::int64_t left = number("the number of communicator sizes"); left > 0; --left) {
      const auto ranks = static_cast<int>(number("a communicator size"));
      if (!blocks.empty() && ranks <= blocks.back().min_ranks)
        throw InputError("{}: the communicator size {} does not rise; is a count above it wrong?",
                         here(), ranks);
      if (!blocks.empty()) blocks.back().max_ranks = ranks - 1;
      blocks.push_back({.min_ranks = ranks, .rules = read_rules(operation)});
    }
    if (!blocks.empty()) blocks.front().min_ranks = 0;
    return blocks;
  }

  std::vector<TunedRules::Rule> read_rules(std::optional<Operation> operation) {
    std::vector<TunedRules::Rule> rules;
    for (std::int64_t left = number("the number of rules"); left > 0; --left) {
      TunedRules::Rule rule{static_cast<std::uint64_t>(number("a message size", INT64_MAX))};
      if (rules.empty() && rule.min_bytes != 0)
        throw InputError(
            "{}: the first rule is for {} bytes, not 0, so Open MPI would drop the whole file.",
            here(), rule.min_bytes);
      if (!rules.empty() && rule.min_bytes <= rules.back().min_bytes)
        throw InputError(
            "{}: the message size {} does not rise; is the number of rules above it wrong?", here(),
            rule.min_bytes);
      if (!rules.empty()) rules.back().max_bytes = rule.min_bytes - 1;
      rule.choice.algorithm = static_cast<int>(number("an algorithm"));
      reading(here() + ": the algorithm",
              [&] { require_algorithm(rule.choice.algorithm, operation); });
      rule.choice.fanout = static_cast<int>(number("a fan-out"));
      rule.choice.segment = static_cast<std::uint64_t>(number("a segment size"));
      if (has_requests_ && next_ < words_.size() && words_[next_].line == words_[next_ - 1].line)
        rule.choice.requests = static_cast<int>(number("a number of requests"));
      rules.push_back(rule);
    }
    return rules;
  }

  std::string name_;
  std::vector<Word> words_;
  std::size_t next_ = 0;
  bool has_requests_ = false;
};

std::span<const YamlNode> json_array(const YamlNode& node) {
  if (!node.is_list()) throw InputError("{}: expected an array.", node.cite());
  return node.items();
}

// Only the first of `keys` is required.
void require_json_keys(const YamlNode& node, const Names& keys) {
  if (!node[keys.front()])
    throw InputError("{}: expected an object with \"{}\".", node.cite(), keys.front());
  std::set<std::string> seen;
  for (const auto& entry : node.entries()) {
    const std::string& key = entry.first.text;
    if (std::ranges::count(keys, key) == 0)
      throw InputError("{}: {} is not a key here.\n  Did you mean \"{}\"?", entry.first.cite(),
                       in_quotes(key), nearest(key, keys));
    if (!seen.insert(key).second)
      throw InputError("{}: {} comes a second time.", entry.first.cite(), key);
  }
}

template <class Number>
void read_json_number(const YamlNode& parent, const char* key, Number& value) {
  const YamlNode node = parent[key];
  if (!node || (node.text == "inf" && std::string_view(key).ends_with("max"))) return;
  value = static_cast<Number>(reading(fmt::format("{}: {}", node.cite(), key), [&] {
    return parse_integer(node.text, 0, sizeof(Number) == sizeof(int) ? INT32_MAX : INT64_MAX);
  }));
}

int algorithm_in(const std::string& text, Operation operation) {
  if (text.find_first_not_of("0123456789") == std::string::npos) {
    const auto number = static_cast<int>(parse_integer(text, 0, INT32_MAX));
    require_algorithm(number, operation);
    return number;
  }
  Names names = algorithms_of(operation);
  names.insert(names.begin(), "ignore");
  return static_cast<int>(parse_keyword(text, names, "an algorithm of Open MPI 4.1"));
}

TunedRules::Block read_json_block(const YamlNode& entry, std::optional<Operation> operation) {
  require_json_keys(entry, {"rules", "comm_size_min", "comm_size_max", "comm_rank_distribution"});
  TunedRules::Block block;
  read_json_number(entry, "comm_size_min", block.min_ranks);
  read_json_number(entry, "comm_size_max", block.max_ranks);
  if (block.min_ranks > block.max_ranks)
    throw InputError("{}: comm_size_min is above comm_size_max.", entry.cite());
  if (const YamlNode spread = entry["comm_rank_distribution"]) {
    block.spread =
        static_cast<TunedRules::Spread>(reading(spread.cite() + ": comm_rank_distribution", [&] {
          return parse_keyword(spread.text, {"any", "one-per-node", "single-node"},
                               "a distribution");
        }));
  }
  const YamlNode rules = entry["rules"];
  for (const YamlNode& each : json_array(rules)) {
    require_json_keys(each,
                      {"alg", "msg_size_min", "msg_size_max", "faninout", "seg_size", "reqs"});
    TunedRules::Rule& rule = block.rules.emplace_back();
    read_json_number(each, "msg_size_min", rule.min_bytes);
    read_json_number(each, "msg_size_max", rule.max_bytes);
    if (rule.min_bytes > rule.max_bytes)
      throw InputError("{}: msg_size_min is above msg_size_max.", each.cite());
    read_json_number(each, "faninout", rule.choice.fanout);
    read_json_number(each, "seg_size", rule.choice.segment);
    read_json_number(each, "reqs", rule.choice.requests);
    if (operation)
      rule.choice.algorithm = reading(each["alg"].cite() + ": alg",
                                      [&] { return algorithm_in(each["alg"].text, *operation); });
  }
  return block;
}

// Parsed as YAML, which gives line numbers and accepts the trailing comma in Open MPI's own
// example.
TunedRules read_json_rules(const std::string& text, const std::string& name) {
  const YamlNode root = parse_yaml_map(text, name);
  require_json_keys(root, {"collectives", "$schema", "rule_file_version", "module"});
  if (!root["collectives"].is_map())
    throw InputError("{}: collectives is not an object.", root["collectives"].cite());
  for (const auto& [key, wanted] :
       {std::pair("rule_file_version", "3"), std::pair("module", "tuned")}) {
    if (root[key] && root[key].text != wanted)
      throw InputError("{}: {} is {}, not {}.", root[key].cite(), key, in_quotes(root[key].text),
                       wanted);
  }
  TunedRules rules;
  for (const auto& collective : root["collectives"].entries()) {
    const std::optional<Operation> operation = operation_named(
        collective_names()[reading(collective.first.cite() + ": the collective", [&] {
          return parse_keyword(collective.first.text, collective_names(), "one of Open MPI's");
        })]);
    for (const YamlNode& entry : json_array(collective.second)) {
      TunedRules::Block block = read_json_block(entry, operation);
      if (operation) rules.blocks[*operation].push_back(std::move(block));
    }
  }
  return rules;
}

// A classic rule holds up to the next one, so each gap needs a rule for the built-in choice.
std::vector<TunedRules::Rule> with_gaps_filled(const std::vector<TunedRules::Rule>& rules) {
  std::vector<TunedRules::Rule> filled(1);
  for (const TunedRules::Rule& rule : rules) {
    if (filled.back().min_bytes == rule.min_bytes) filled.pop_back();
    filled.push_back(rule);
    if (rule.max_bytes != UINT64_MAX) filled.push_back({.min_bytes = rule.max_bytes + 1});
  }
  return filled;
}

// Gaps between blocks need filling too, and so does the gap below the first block.
std::vector<TunedRules::Block> with_gaps_filled(const std::vector<TunedRules::Block>& blocks) {
  std::vector<TunedRules::Block> filled{{.min_ranks = 1}};
  for (const TunedRules::Block& block : blocks) {
    if (block.rules.empty()) continue;
    if (filled.back().min_ranks >= block.min_ranks) filled.pop_back();
    filled.push_back(block);
    if (block.max_ranks != INT32_MAX) filled.push_back({.min_ranks = block.max_ranks + 1});
  }
  for (TunedRules::Block& block : filled) block.rules = with_gaps_filled(block.rules);
  return filled;
}

}  // namespace

TunedRules read_tuned_rules(const std::string& path) {
  const std::string text = read_text_file(path, Bytes{4} << 20);
  // Trimming the lines removes the tabs that JSON allows and YAML does not.
  if (trim(text).starts_with('{'))
    return read_json_rules(join(lines_of(text), "\n"), printable(path));
  return ClassicRules(text, printable(path)).read();
}

std::string write_tuned_rules(const TunedRules& rules, std::string_view comment) {
  std::string text = fmt::format("# {}\n{} # collectives\n", comment, rules.blocks.size());
  for (const auto& [operation, given] : rules.blocks) {
    const std::vector<TunedRules::Block> blocks = with_gaps_filled(given);
    text += fmt::format(
        "{} # {}\n{} # communicator sizes\n",
        std::ranges::find(collective_names(), name_of(operation)) - collective_names().begin(),
        name_of(operation), blocks.size());
    for (const TunedRules::Block& block : blocks) {
      text += fmt::format("  {} # ranks\n  {} # rules: from bytes, algorithm, fan-out, segment\n",
                          block.min_ranks, block.rules.size());
      for (const auto& [least, most, choice] : block.rules) {
        text += fmt::format(
            "    {} {} {} {} # {}\n", least, choice.algorithm, choice.fanout, choice.segment,
            choice.algorithm == 0
                ? "built-in choice"
                : algorithms_of(operation).at(static_cast<std::size_t>(choice.algorithm - 1)));
      }
    }
  }
  return text;
}

}  // namespace collsim
