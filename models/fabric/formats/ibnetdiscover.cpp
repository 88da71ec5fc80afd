#include <charconv>
#include <map>
#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/fabric/formats/dump_lines.hpp"
#include "models/fabric/formats/fabric_file.hpp"

namespace collsim {
namespace {

// A subnet has 49,151 addresses. Forwarding tables grow with switches times addresses.
constexpr std::size_t max_devices = 49'151;
constexpr std::size_t max_dumped_switches = 8192;

std::uint64_t guid_in(std::string_view id) {
  std::uint64_t guid = 0;
  if (id.size() > 2) std::from_chars(id.begin() + 2, id.end(), guid, 16);
  return guid;
}

class DumpReader {
 public:
  explicit DumpReader(const std::string& file_name) : file_name_(file_name) {}

  void read(std::string_view text) {
    for (const std::string_view line : lines_of(text)) {
      reading(fmt::format("{}:{}:", file_name_, ++line_), [&] {
        std::visit([this](const auto& parsed) { add(parsed); }, dump::parse_line(line));
      });
    }
  }

  FabricGraph build(Warnings& warnings) {
    if (records_.empty()) {
      throw InputError(
          "{}:1: no line describes a switch or an adapter.\n  Expected the output of "
          "`ibnetdiscover`, Slurm's topology.conf, SimGrid XML or a YAML graph, as plain ASCII or "
          "UTF-8.",
          file_name_);
    }
    FabricGraph graph;
    std::vector<int> disputed;
    for (Record& record : records_) add_vertices(record, graph);
    for (const Record& record : records_) {
      for (const auto& [port, end] : record.ends) {
        const End& far = far_end(record, end);
        if (far.line < end.line) continue;
        graph.cables.push_back({{end.vertex, far.vertex},
                                {port, end.cable.peer_port},
                                std::min(end.cable.rate, far.cable.rate)});
        if (end.cable.rate != far.cable.rate) disputed.push_back(end.line);
      }
    }
    if (!disputed.empty()) {
      warnings.push_back(
          fmt::format("{}:{}: the two ends of this cable give different rates, so the lower is "
                      "used ({} in all).",
                      file_name_, disputed.front(), counted(disputed.size(), "such cable")));
    }
    graph.hosts = find_hosts(graph);
    return graph;
  }

 private:
  struct End {
    dump::PortLine cable;
    int line = 0;
    std::size_t vertex = 0;
  };
  struct Record {
    dump::DeviceLine device;
    int line = 0;
    std::map<int, End> ends{};
  };

  void add(std::monostate /*ignored*/) {}

  void add(const dump::DeviceLine& device) {
    const auto [entry, is_new] = by_id_.try_emplace(device.id, records_.size());
    if (!is_new) {
      throw InputError(
          "{} is described twice; the first is at line {}.\n  Are two dumps in one file?",
          in_quotes(device.id), records_[entry->second].line);
    }
    if (device.kind == dump::Kind::switch_chip) ++switches_;
    if (records_.size() == max_devices || switches_ > max_dumped_switches) {
      throw InputError("the fabric is past the limit of {} devices, {} of them switches.",
                       max_devices, max_dumped_switches);
    }
    current_ = records_.size();
    records_.push_back({device, line_});
  }

  void add(const dump::PortLine& cable) {
    if (records_.empty()) throw InputError("a port comes before any device. Is the start cut off?");
    if (++ends_ > 2 * max_imported_cables)
      throw InputError("the fabric is past the limit of {} cables.", max_imported_cables);
    Record& record = records_[current_];
    const auto [entry, is_new] = record.ends.try_emplace(cable.port, End{cable, line_});
    if (!is_new) {
      throw InputError("port {} of {} is described twice; the first is at line {}.", cable.port,
                       in_quotes(record.device.id), entry->second.line);
    }
  }

  void add(const dump::ListLine& line) {
    if (const auto known = by_id_.find(line.device.id); known != by_id_.end()) {
      current_ = known->second;
    } else {
      add(line.device);
    }
    if (line.cable) add(*line.cable);
  }

  // The port list names an adapter's ports by GUIDs of their own, which are consecutive.
  [[nodiscard]] std::string_view adapter_id(const Record& record) const {
    if (!record.device.id.starts_with("0x") || !record.ends.contains(2)) return record.device.id;
    const auto first = by_id_.find(fmt::format("0x{:016x}", guid_in(record.device.id) - 1));
    if (first == by_id_.end()) return record.device.id;
    const Record& other = records_[first->second];
    const bool same =
        other.device.description == record.device.description && other.ends.contains(1);
    return same ? other.device.id : record.device.id;
  }

  void add_vertices(Record& record, FabricGraph& graph) const {
    const dump::DeviceLine& line = record.device;
    Device device{Device::Kind::switch_chip, std::string(line.id), std::string(line.description),
                  guid_in(line.id), record.line};
    if (line.kind == dump::Kind::switch_chip) {
      const std::size_t vertex = graph.add(device);
      for (auto& [port, end] : record.ends) end.vertex = vertex;
      return;
    }
    const bool is_service =
        line.kind == dump::Kind::router || contains(line.description, "Aggregation Node");
    device.kind = is_service ? Device::Kind::service_port : Device::Kind::adapter_port;
    device.id = adapter_id(record);
    if (record.ends.empty()) graph.add(device);
    for (auto& [port, end] : record.ends) end.vertex = graph.add(device);
  }

  // A complete dump lists every cable from both ends, so a missing end reveals truncation.
  [[nodiscard]] const End& far_end(const Record& record, const End& end) const {
    const dump::PortLine& cable = end.cable;
    const auto refusal = [&](std::string_view cause) {
      return InputError("{}:{}: the cable to port {} of {} {}", file_name_, end.line,
                        cable.peer_port, in_quotes(cable.peer_id), cause);
    };
    const auto peer = by_id_.find(cable.peer_id);
    if (peer == by_id_.end()) {
      throw refusal(
          "leads to a device that the file never describes.\n  The dump seems to be cut off.");
    }
    const auto found = records_[peer->second].ends.find(cable.peer_port);
    if (found == records_[peer->second].ends.end()) {
      throw refusal("is not listed from that end.\n  The dump seems to be cut off.");
    }
    const End& far = found->second;
    if (&far == &end || far.cable.peer_id != record.device.id ||
        far.cable.peer_port != cable.port) {
      throw refusal(fmt::format("disagrees with line {} on where it leads.", far.line));
    }
    if (cable.rate && !far.cable.rate) {
      throw refusal(fmt::format("has no rate at line {}.\n  Is that line cut off?", far.line));
    }
    return far;
  }

  const std::string& file_name_;
  std::vector<Record> records_;
  std::unordered_map<std::string_view, std::size_t> by_id_;
  std::size_t current_ = 0;
  std::size_t switches_ = 0;
  std::size_t ends_ = 0;
  int line_ = 0;
};

}  // namespace

FabricGraph read_ibnetdiscover(std::string_view text, const std::string& file_name,
                               Warnings& warnings) {
  DumpReader reader(file_name);
  reader.read(text);
  return reader.build(warnings);
}

}  // namespace collsim
