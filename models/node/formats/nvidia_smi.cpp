// The matrix of `nvidia-smi topo -m`, raw or pasted.
#include <algorithm>
#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/line_prefixes.hpp"
#include "models/node/formats/node_file.hpp"
#include "models/node/params.hpp"

namespace collsim {
namespace {

// A pasted header often keeps "[4m", and loses the escape before it or shows it as "^[" or U+FFFD.
// A web page pads with no-break spaces.
std::string without_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = text[at] == '[' ? text.find_first_not_of("0123456789;", at + 1) : at;
    if (end != at && end < text.size() && text[end] == 'm') {
      at = end;
    } else if (text.substr(at).starts_with("^[[") || text.substr(at).starts_with("\u00a0")) {
      plain += ' ';
      ++at;
    } else if (text.substr(at).starts_with("\ufffd")) {
      at += 2;
    } else if (text[at] != '\x1b') {
      plain += text[at];
    }
  }
  return plain;
}

struct Cell {
  std::optional<Distance> distance{};  // unset where the cell shows NVLinks
  std::int64_t nvlinks = 0;

  bool operator==(const Cell&) const = default;
};

struct Row {
  std::string_view name;
  std::vector<Cell> cells{};
  std::string_view affinity{};
  std::string_view numa_node{};  // empty unless the row names exactly one

  [[nodiscard]] bool is_gpu() const { return name.starts_with("GPU"); }
};

Cell parse_cell(std::string_view text) {
  const std::string word = lowercase(text);
  if (word == "x") return {};
  if (word.starts_with("nv"))
    return {{},
            reading("the count of NVLinks", [&] { return parse_integer(text.substr(2), 1, 255); })};
  if (const auto distance = distance_named(word == "soc" ? "sys" : word)) return {distance};
  throw InputError("{} is not one of X, NV#, PIX, PXB, PHB, NODE and SYS. Is a cell missing?",
                   in_quotes(text));
}

class MatrixReader {
 public:
  MatrixReader(std::string_view text, NodeFile& file)
      : text_(without_escapes(text)), lines_(lines_of(text_)), file_(file) {}

  void read() {
    remove_prefixes();
    read_rows(read_header());
    const std::vector<std::size_t> sockets = groups_within(Distance::node);
    const std::vector<std::size_t> roots = groups_within(Distance::phb);
    file_.node.sockets = std::ranges::max(sockets) + 1;
    std::vector<PcieDevice> devices;
    devices.reserve(rows_.size());
    for (std::size_t at = 0; at < rows_.size(); ++at)
      devices.push_back({name_of(rows_[at]), sockets[at], {}, roots[at]});
    const std::vector<std::size_t> outer = groups_within(Distance::pxb);
    const std::vector<std::size_t> inner = groups_within(Distance::pix);
    std::map<std::pair<bool, std::size_t>, std::size_t> switches;
    const auto hang_from = [&](PcieDevice& device, bool is_inner, std::size_t group) {
      const auto [entry, is_new] = switches.try_emplace({is_inner, group});
      if (is_new) entry->second = file_.add_pcie_link({});
      device.pcie.push_back(entry->second);
    };
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      const bool has_outer =
          std::ranges::count(outer, outer[at]) > std::ranges::count(inner, inner[at]);
      if (has_outer) hang_from(devices[at], false, outer[at]);
      if (has_outer || std::ranges::count(inner, inner[at]) > 1)
        hang_from(devices[at], true, inner[at]);
      devices[at].pcie.push_back(file_.add_pcie_link({}));
      (rows_[at].is_gpu() ? file_.node.gpus : file_.node.adapters).push_back(devices[at]);
    }
    read_nvlinks();
  }

 private:
  [[nodiscard]] std::string cite(std::size_t index) const {
    return fmt::format("{}:{}:", file_.name, index + 1);
  }

  // Strips the prefix of a quoted mail, launcher or logger, which the header and GPU0's row share.
  void remove_prefixes() {
    std::string_view prefix;
    for (const std::string_view line : lines_) {
      const std::size_t name = line.find("GPU0");
      if (name == std::string_view::npos) continue;
      const Names words = words_of(line.substr(name));
      if (words.size() < 2 || words[1] != "X") {
        prefix = line.substr(0, name);
        continue;
      }
      if (prefix.empty() || !prefix_like(line, prefix)) return;
      for (std::string_view& each : lines_)
        each = trim(each.substr(prefix_like(each, prefix).value_or(0)));
      return;
    }
  }

  // Returns the header's line index. The first row also starts with GPU0, but an X follows.
  std::size_t read_header() {
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      const Names words = words_of(lines_[index]);
      if (words.empty() || words[0] != "GPU0") continue;
      if (words.size() > 1 && words[1] == "X")
        throw InputError("{} the header, which lists the devices, is missing above this row.",
                         cite(index));
      for (auto word = words.begin(); word != words.end() && *word != "CPU"; ++word)
        rows_.push_back({*word});
      if (rows_.size() <= std::size_t{2} * param::max_devices) return index;
      throw InputError("{} there are {} devices, past the limit of {} GPUs and as many adapters.",
                       cite(index), rows_.size(), param::max_devices);
    }
    throw InputError("{} no line starts with GPU0, as the header of `nvidia-smi topo -m` does.",
                     cite(0));
  }

  void read_rows(std::size_t index) {
    const bool has_numa_affinity = contains(lines_[index], "NUMA Affinity");
    const std::size_t full_row = rows_.size() + (contains(lines_[index], "NUMA ID") ? 4 : 3);
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      Row& row = rows_[at];
      for (++index; index < lines_.size() && lines_[index].empty();) ++index;
      const Names words = index < lines_.size() ? words_of(lines_[index]) : Names{};
      if (words.empty() || words[0] != row.name) {
        throw InputError("{} expected the row of {}. Is the matrix cut off, or wrapped?",
                         cite(std::min(index, lines_.size() - 1)), in_quotes(row.name));
      }
      if (words.size() <= rows_.size()) {
        throw InputError("{} the row has {} of its {} cells. Is it cut off, or wrapped?",
                         cite(index), words.size() - 1, rows_.size());
      }
      for (std::size_t other = 0; other < rows_.size(); ++other) {
        const Cell cell = reading(cite(index), [&] { return parse_cell(words[other + 1]); });
        if ((cell == Cell{}) != (other == at) || (other < at && cell != rows_[other].cells[at])) {
          throw InputError(
              "{} the cell under {} is {}, which disagrees with that device's own row.",
              cite(index), in_quotes(rows_[other].name), in_quotes(words[other + 1]));
        }
        row.cells.push_back(cell);
      }
      if (words.size() > rows_.size() + 1) row.affinity = words[rows_.size() + 1];
      if (has_numa_affinity && words.size() == full_row && is_digits(words[rows_.size() + 2]))
        row.numa_node = words[rows_.size() + 2];
    }
  }

  // The device's name from the legend, if there is one.
  [[nodiscard]] std::string name_of(const Row& row) const {
    const std::string start = fmt::format("{}:", row.name);
    const auto line = std::ranges::find_if(
        lines_, [&](std::string_view each) { return each.starts_with(start); });
    return printable(line != lines_.end() ? trim(line->substr(start.size())) : row.name);
  }

  // For each row, the number of its group of devices within `reach`. Where NVLinks hide the
  // distance, GPUs with the same CPU affinity share a socket, unless another cell separates them.
  [[nodiscard]] std::vector<std::size_t> groups_within(Distance reach) const {
    std::vector<std::size_t> groups(rows_.size());
    std::iota(groups.begin(), groups.end(), 0);
    const auto for_each_pair = [&](const auto& visit) {
      for (std::size_t a = 0; a < rows_.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) visit(a, b, rows_[a].cells[b]);
      }
    };
    const auto unite = [&](std::size_t a, std::size_t b) {
      const auto [low, high] = std::minmax({groups[a], groups[b]});
      std::ranges::replace(groups, high, low);
    };
    for_each_pair([&](std::size_t a, std::size_t b, const Cell& cell) {
      // Some hosts report SYS between the host bridges of one NUMA node.
      const bool share_numa_node =
          !rows_[a].numa_node.empty() && rows_[a].numa_node == rows_[b].numa_node;
      if ((cell.distance && *cell.distance <= reach) ||
          (reach == Distance::node && share_numa_node))
        unite(a, b);
    });
    for_each_pair([&](std::size_t a, std::size_t b, const Cell& cell) {
      if (reach != Distance::node || cell.distance || groups[a] == groups[b] ||
          rows_[a].affinity != rows_[b].affinity)
        return;
      bool are_apart = false;
      for_each_pair([&](std::size_t c, std::size_t d, const Cell& between) {
        are_apart = are_apart || (between.distance && std::minmax(groups[c], groups[d]) ==
                                                          std::minmax(groups[a], groups[b]));
      });
      if (!are_apart) unite(a, b);
    });
    std::map<std::size_t, std::size_t> numbers;
    for (std::size_t& group : groups)
      group = numbers.try_emplace(group, numbers.size()).first->second;
    return groups;
  }

  // With NVSwitches, a pair of GPUs shows the lower of their two link counts. A row then sums to
  // more links than a GPU can have, which identifies a switched node.
  void read_nvlinks() {
    constexpr std::int64_t max_on_a_gpu = 18;
    constexpr Bandwidth default_link{25e9};
    std::vector<std::size_t> gpus;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      if (rows_[at].is_gpu()) gpus.push_back(at);
    }
    std::map<std::pair<std::size_t, std::size_t>, std::int64_t> counts;
    std::vector<std::int64_t> totals(gpus.size());
    std::vector<std::int64_t> highest(gpus.size());
    for (std::size_t pair = 0; pair < gpus.size() * gpus.size(); ++pair) {
      const auto [a, b] = std::pair(pair / gpus.size(), pair % gpus.size());
      const std::int64_t count = rows_[gpus[a]].cells[gpus[b]].nvlinks;
      if (a != b) totals[a] += counts[{a, b}] = count;
      highest[a] = std::max(highest[a], count);
    }
    file_.has_gpu_links = true;
    if (std::ranges::max(totals) == 0) return;
    const bool is_switched =
        std::ranges::max(totals) > max_on_a_gpu &&
        std::ranges::all_of(counts, [&](const auto& entry) {
          return entry.second == std::min(highest[entry.first.first], highest[entry.first.second]);
        });
    const auto links = static_cast<double>(std::ranges::max(is_switched ? highest : totals));
    const bool is_given = file_.system.find(param::nvlink_bandwidth.key) != nullptr;
    const Bandwidth total =
        is_given ? file_.system.get(param::nvlink_bandwidth) : default_link * links;
    file_.has_gpu_link_rates = false;
    file_.warn(fmt::format(
        "lacks the rates of NVLinks, so a GPU's {} get {} in all; node.nvlink.bandwidth sets that",
        links, format_bandwidth(total)));
    const auto rate_of = [&](std::int64_t count) {
      return total * (static_cast<double>(count) / links);
    };
    for (const auto& [ends, count] : counts) {
      if (!is_switched && count > 0) file_.node.gpu_to_gpu[ends] = rate_of(count);
    }
    for (std::size_t gpu = 0; is_switched && gpu < gpus.size(); ++gpu) {
      if (highest[gpu] > 0) file_.node.gpu_to_switch[gpu] = rate_of(highest[gpu]);
      if (highest[gpu] < std::ranges::max(highest))
        file_.warn(fmt::format("shows {} with {} of the {} NVLinks that the others have",
                               printable(rows_[gpus[gpu]].name), highest[gpu], links));
    }
  }

  std::string text_;
  Names lines_;
  NodeFile& file_;
  std::vector<Row> rows_;
};

}  // namespace

void read_nvidia_smi(std::string_view text, NodeFile& file) { MatrixReader(text, file).read(); }

}  // namespace collsim
