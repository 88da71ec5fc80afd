#include "emu/connection.hpp"

#include <fmt/format.h>

#include <set>

#include "emu/port_probe.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::emu {
namespace {

using PortList = std::vector<std::unique_ptr<Port>>;

// Such as "0-3, 8".
std::string in_runs(const std::set<int>& numbers) {
  Strings runs;
  for (const int first : numbers) {
    if (numbers.contains(first - 1)) continue;
    int last = first;
    while (numbers.contains(last + 1)) ++last;
    runs.push_back(last == first ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

// By default, a message is eager until the receiver's copy costs more than a handshake.
EagerLimits eager_limits_of(const std::string& provider, int peers,
                            std::optional<std::size_t> message_size) {
  constexpr int full_window = 128;
  if (provider != "shm") return {message_size.value_or(std::size_t{64} << 10U), full_window};
  // The windows of all senders together stay below shm's limit of about 1000 unexpected messages.
  return {message_size.value_or(std::size_t{16} << 10U), std::clamp(512 / peers, 2, full_window)};
}

class Connector {
 public:
  explicit Connector(const ConnectionRequest& request)
      : request_(request), placement_(request.placement), exchange_(request.exchange) {}

  Connection run() {
    for (const std::string& name : placement_.node_names)
      ports_.is_on_node.push_back(name == node_of(placement_.rank));
    const std::vector<ProviderInfo> adapters = common_adapters();
    ports_.rails = open(adapters, false);
    const ProviderInfo& first = adapters.front();
    if (request_.on_one_host && adapters.size() == 1 &&
        (first.provider == "shm" || first.domain == "lo")) {
      ports_.nearest_rails.resize(placement_.node_names.size());
      return {std::move(ports_), {}, {}};
    }
    drop_unreachable_rails();
    const Strings nearest_names = choose_nearest_rails();
    if (ranks_differ_in_rails() && !open_cross_rail()) {
      warnings_.emplace_back(
          "messages cannot cross from one rail to another. Each arrives on its sender's rail, "
          "where `sim` would use the receiver's own adapter.");
    }
    open_shared_memory();
    std::string heading = describe_adapters(nearest_names);
    if (ports_.shared_memory) heading += "; shm within a node";
    return {std::move(ports_), std::move(heading), std::move(warnings_)};
  }

 private:
  [[nodiscard]] const std::string& node_of(int rank) const {
    return placement_.node_names[static_cast<std::size_t>(rank)];
  }

  [[nodiscard]] std::vector<ProviderInfo> own_adapters() const {
    const Setup& setup = request_.setup;
    const auto find = [&] {
      return find_providers({setup.provider, setup.interfaces, request_.on_one_host,
                             request_.device != nullptr && !setup.always_stage});
    };
    if (request_.on_one_host) return find();
    return reading(fmt::format("on node {},", printable(node_of(placement_.rank))), find);
  }

  // Ranks need as many rails each. Rails match by position, as nodes may name their adapters
  // differently. Where a node lacks an adapter, they match by name instead.
  std::vector<ProviderInfo> common_adapters() {
    std::vector<ProviderInfo> adapters = own_adapters();
    Strings own{adapters.front().provider};
    for (const ProviderInfo& adapter : adapters) own.push_back(adapter.domain);
    const Strings all = exchange_.allgather(pack(own));
    const std::string provider = unpack(all.front()).front();
    std::vector<ProviderInfo> common = adapters;
    std::size_t fewest = SIZE_MAX;
    std::size_t most = 0;
    int poorest = 0;
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      const Strings theirs = unpack(all[static_cast<std::size_t>(rank)]);
      if (theirs.front() != provider) {
        throw InputError(
            "node {} has the provider {}, but node {} has {} on {}.\n  Choose one with --provider.",
            printable(node_of(0)), provider, printable(node_of(rank)), theirs.front(),
            printable(theirs.back()));
      }
      if (theirs.size() - 1 < fewest) poorest = rank;
      fewest = std::min(fewest, theirs.size() - 1);
      most = std::max(most, theirs.size() - 1);
      std::erase_if(common, [&](const ProviderInfo& adapter) {
        return std::count(theirs.begin() + 1, theirs.end(), adapter.domain) == 0;
      });
    }
    if (fewest == most) return adapters;
    if (common.empty())
      common.assign(adapters.begin(), adapters.begin() + static_cast<std::ptrdiff_t>(fewest));
    warnings_.push_back(fmt::format("node {} has only {} of the others' {}, so the job uses {}.",
                                    printable(node_of(poorest)), fewest, counted(most, "adapter"),
                                    counted(common.size(), "rail")));
    return common;
  }

  PortList open(const std::vector<ProviderInfo>& adapters, bool only_within_node) {
    PortList ports;
    Strings own;
    const Layout& layout = placement_.layout;
    const int peers = only_within_node ? layout.ranks_per_node : layout.ranks();
    for (const ProviderInfo& adapter : adapters) {
      ports.push_back(std::make_unique<Port>(
          adapter, request_.arena, request_.device, placement_.rank, layout.ranks(),
          eager_limits_of(adapter.provider, peers, request_.setup.eager_limit)));
      own.push_back(ports.back()->endpoint.address());
    }
    for (std::size_t rank = 0; const std::string& packed : exchange_.allgather(pack(own))) {
      const bool is_peer = ports_.is_on_node[rank++] || !only_within_node;
      const Strings addresses = is_peer ? unpack(packed) : Strings(ports.size());
      for (std::size_t index = 0; index < ports.size(); ++index)
        ports[index]->endpoint.add_peer(addresses[index]);
    }
    // No message may reach a rank that does not yet know its sender.
    exchange_.barrier();
    return ports;
  }

  Strings probe(const PortList& list) {
    std::vector<Port*> ports;
    ports.reserve(list.size());
    for (const std::unique_ptr<Port>& port : list) ports.push_back(port.get());
    return probe_ports(ports, placement_, exchange_, request_.progress);
  }

  void drop_unreachable_rails() {
    Strings failures = probe(ports_.rails);
    for (std::size_t rail = 0; rail < failures.size(); ++rail) {
      if (!failures[rail].empty()) ports_.rails[rail].reset();
    }
    std::erase(ports_.rails, nullptr);
    std::erase(failures, "");
    if (failures.empty()) return;
    if (ports_.rails.empty() || !request_.setup.interfaces.empty()) {
      throw InputError(
          "{}.\n  Give --interface only adapters that are on one network on all nodes. If the "
          "network is just slow to connect, raise --timeout.",
          fmt::join(failures, ",\n  and "));
    }
    for (const std::string& failure : failures)
      warnings_.push_back(failure + ", so that rail is left out.");
  }

  // Returns the name of each rank's adapter.
  Strings choose_nearest_rails() {
    std::vector<DeviceName> devices;
    devices.reserve(ports_.rails.size());
    for (const std::unique_ptr<Port>& rail : ports_.rails)
      devices.push_back({rail->adapter.pci_address, rail->adapter.domain});
    const std::size_t own =
        devices.size() == 1
            ? 0
            : placement_.choose_device(exchange_, placement_.on_node,
                                       placement_.locality.distances(devices, request_.gpu),
                                       Prefer::near);
    Strings names;
    for (const std::string& bytes :
         exchange_.allgather(to_bytes(static_cast<int>(own)) + devices[own].os_name)) {
      ports_.nearest_rails.push_back(from_bytes<int>(bytes));
      names.push_back(bytes.substr(sizeof(int)));
    }
    return names;
  }

  [[nodiscard]] bool ranks_differ_in_rails() const {
    const auto [lowest, highest] = std::ranges::minmax(ports_.nearest_rails);
    return lowest != highest;
  }

  // False if messages cannot cross rails.
  bool open_cross_rail() {
    const auto rail = ports_.nearest_rails[static_cast<std::size_t>(placement_.rank)];
    const ProviderInfo& adapter = ports_.rails[static_cast<std::size_t>(rail)]->adapter;
    // Linux routes by destination, so a socket's packets would leave through the receiver's rail.
    const bool leaves_own_rail =
        uses_sockets(adapter) && adapter.domain != ports_.rails.front()->adapter.domain;
    if (!exchange_.all_true(!leaves_own_rail)) return false;
    PortList ports = open({adapter}, false);
    if (!probe(ports).front().empty()) return false;
    ports_.cross_rail = std::move(ports.front());
    return true;
  }

  // As in `sim` and in every MPI, the ranks of one node of a cluster bypass its adapters.
  void open_shared_memory() {
    constexpr int max_shm_peers = 256;
    const int ranks_per_node = placement_.layout.ranks_per_node;
    if (request_.on_one_host || ranks_per_node == 1 || ranks_per_node > max_shm_peers) return;
    const std::optional<ProviderInfo> shm = find_shared_memory();
    if (exchange_.all_true(shm.has_value()) && shm)
      ports_.shared_memory = std::move(open({*shm}, true).front());
  }

  [[nodiscard]] std::string describe_adapters(const Strings& nearest_names) const {
    std::vector<std::pair<std::string, std::set<int>>> users;
    users.reserve(ports_.rails.size());
    for (const std::unique_ptr<Port>& rail : ports_.rails)
      users.emplace_back(rail->adapter.domain, std::set<int>{});
    for (int rank = 0; const std::string& name : nearest_names) {
      auto entry =
          std::ranges::find_if(users, [&](const auto& each) { return each.first == name; });
      if (entry == users.end()) entry = users.emplace(entry, name, std::set<int>{});
      entry->second.insert(placement_.layout.slot_of(WorldRank{rank++}));
    }
    Strings parts;
    for (const auto& [name, slots] : users) {
      parts.push_back(slots.empty() ? printable(name) + " (nearest to no rank)"
                                    : fmt::format("{} (local rank{} {})", printable(name),
                                                  slots.size() > 1 ? "s" : "", in_runs(slots)));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  const ConnectionRequest& request_;
  Placement& placement_;
  Exchange& exchange_;
  Router::Ports ports_;
  Strings warnings_;
};

}  // namespace

Connection connect_ranks(const ConnectionRequest& request) { return Connector(request).run(); }

}  // namespace collsim::emu
