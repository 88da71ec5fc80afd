// The data of a page's close-ups.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "algorithms/check/block_ownership.hpp"
#include "algorithms/core/operations.hpp"
#include "models/fabric/graph.hpp"
#include "reports/page.hpp"

namespace collsim::reports {

using nlohmann::json;

std::string picture_topology(const Machine& machine, const std::vector<double>& link_bytes,
                             Time duration) {
  constexpr std::int64_t max_cables = 4096;
  if (machine.shape().nodes == 1 || duration == Time{} ||
      machine.fabric().device_counts().cables > max_cables)
    return {};
  const FabricGraph& graph = machine.fabric().graph();
  json vertices = json::array();
  std::map<std::size_t, std::size_t> vertex_of_device;
  for (const Host& host : graph.hosts) {
    for (const std::size_t port : host.ports) vertex_of_device[port] = vertices.size();
    const std::optional<int> position =
        machine.fabric().position_of(static_cast<NodeId>(vertices.size()));
    vertices.push_back({{"name", host.name}, {"host", true}, {"position", position.value_or(0)}});
  }
  for (std::size_t device = 0; device < graph.devices.size(); ++device) {
    if (!graph.devices[device].is_switch()) continue;
    vertex_of_device[device] = vertices.size();
    vertices.push_back({{"name", graph.devices[device].name()}, {"host", false}});
  }
  const auto load_of = [&](std::size_t link) {
    return link_bytes[link] == 0
               ? 0
               : link_bytes[link] /
                     machine.peak_bandwidth(static_cast<LinkId>(link)).bytes_per_second /
                     to_seconds(duration);
  };
  json cables = json::array();
  for (std::size_t cable = 0; cable < graph.cables.size(); ++cable) {
    const auto [first, second] = graph.cables[cable].ends;
    if (!vertex_of_device.contains(first) || !vertex_of_device.contains(second)) continue;
    cables.push_back(
        {vertex_of_device[first], vertex_of_device[second],
         std::round(1000 * std::max(load_of(2 * cable), load_of(2 * cable + 1))) / 1000});
  }
  return json{{"vertices", vertices},
              {"cables", cables},
              {"dimensions", machine.fabric().torus_dimensions()},
              {"spreads", machine.epochs().front().router->spreads()}}
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string picture_steps(const Variant& variant, const Job& job, const Layout& layout) {
  const std::optional<checking::BlockOwnership> ownership =
      checking::block_ownership_of(variant, job, layout);
  if (!ownership) return {};
  json rounds = json::array();
  for (const auto& round : ownership->rounds)
    rounds.push_back({{"sources", round.sources}, {"messages", round.messages}});
  return rounds.dump();
}

std::string title_of(const Variant& variant, const Job& job) {
  return fmt::format("{}, {} on {}", variant.title(), format_size(job.bytes()),
                     counted(static_cast<std::size_t>(job.ranks()), "rank"));
}

std::vector<bool> choose_details(const std::vector<std::string>& names) {
  constexpr std::size_t max_details = 12;
  std::vector<bool> chosen(names.size());
  std::set<std::string_view> seen;
  for (std::size_t index = names.size(); index-- > 0 && seen.size() < max_details;)
    chosen[index] = !names[index].empty() && seen.insert(names[index]).second;
  return chosen;
}

}  // namespace collsim::reports
