#include "models/fabric/device_names.hpp"

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

struct End {
  std::vector<std::size_t> devices;
  std::optional<int> port{};

  [[nodiscard]] bool holds(const Cable& cable, std::size_t side) const {
    return std::ranges::count(devices, cable.ends.at(side)) > 0 &&
           (!port || port == cable.ports.at(side));
  }
};

End end_named(const FabricGraph& graph, std::string_view name) {
  const std::size_t open = name.rfind('[');
  if (open == std::string_view::npos || !name.ends_with(']')) return {devices_named(graph, name)};
  if (name.find_first_of("-,", open) != std::string_view::npos) {
    throw InputError(
        "has {}, but brackets hold one port, not a range.\n  List the names, as in \"spine0, "
        "spine1\".",
        in_quotes(name));
  }
  const std::int64_t port = reading(fmt::format("has {}, whose port", in_quotes(name)), [&] {
    return parse_integer(name.substr(open + 1, name.size() - open - 2), 1, 1 << 24);
  });
  return {devices_named(graph, trim(name.substr(0, open))), static_cast<int>(port)};
}

}  // namespace

std::vector<std::size_t> devices_named(const FabricGraph& graph, std::string_view name) {
  const auto host = std::ranges::find(graph.hosts, name, &Host::name);
  if (host != graph.hosts.end()) return host->ports;
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < graph.devices.size(); ++index) {
    const Device& device = graph.devices[index];
    if (name.empty() || (device.id != name && device.description != name)) continue;
    if (!found.empty() && graph.devices[found.front()].id != device.id) {
      throw InputError("names {}, which describes several devices.\n  Give an id, such as {}.",
                       in_quotes(name), in_quotes(device.id));
    }
    found.push_back(index);
  }
  if (!found.empty()) return found;
  constexpr std::size_t max_compared = 100'000;
  Names known;
  for (const Device& device : graph.devices) {
    if (known.size() < max_compared) known.push_back(device.name());
  }
  throw InputError(
      "names {}, which is no switch or host of the fabric, at this size of job.\n  Did you mean "
      "{}? `collsim topo` counts them, and its --format dot shows them all.",
      in_quotes(name), in_quotes(nearest(name, known)));
}

std::vector<std::size_t> cables_named(const FabricGraph& graph, std::string_view name) {
  const std::size_t dashes = name.find("--");
  const End near = end_named(graph, trim(name.substr(0, dashes)));
  std::optional<End> far;
  if (dashes != std::string_view::npos) far = end_named(graph, trim(name.substr(dashes + 2)));
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < graph.cables.size(); ++index) {
    const auto fits = [&](std::size_t side) {
      return near.holds(graph.cables[index], side) &&
             (!far || far->holds(graph.cables[index], 1 - side));
    };
    if (fits(0) || fits(1)) found.push_back(index);
  }
  if (found.empty()) throw InputError("names {}, but there is no such cable.", in_quotes(name));
  return found;
}

}  // namespace collsim
