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

class Connector {
 public:
  explicit Connector(const ConnectionRequest& request)
      : request_(request), placement_(request.placement), exchange_(request.exchange) {}

  Connection run() {
    for (const std::string& name : placement_.node_names)
      ports_.is_on_node.push_back(name == node_of(placement_.rank));
    const std::vector<ProviderInfo> adapters = common_adapters();
    ports_.rails = open(adapters, false);
    const bool has_adapters = adapters.size() > 1 || (adapters.front().provider != "shm" &&
                                                      adapters.front().domain != "lo");
    if (!has_adapters) {
      ports_.nearest_rails.resize(placement_.node_names.size());
      return {std::move(ports_), {}, {}};
    }
    drop_unreachable_rails();
    const Strings nearest_names = choose_nearest_rails();
    const bool stays_on_rails = !open_cross_rail();
    open_shared_memory();
    std::string text = describe_adapters(nearest_names);
    if (ports_.shared_memory) text += "; shm within a node";
    if (stays_on_rails) text += "; the rails are separate, so a message stays on its sender's";
    return {std::move(ports_), std::move(text), std::move(warnings_)};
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

  // Ranks need as many rails each. Where they have no name in common, rails match by position.
  std::vector<ProviderInfo> common_adapters() {
    std::vector<ProviderInfo> adapters = own_adapters();
    Strings own{adapters.front().provider};
    for (const ProviderInfo& adapter : adapters) own.push_back(adapter.domain);
    const Strings all = exchange_.allgather(pack(own));
    const std::string provider = unpack(all.front()).front();
    std::vector<ProviderInfo> common = adapters;
    std::size_t fewest = SIZE_MAX;
    std::size_t most = 0;
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      const Strings theirs = unpack(all[static_cast<std::size_t>(rank)]);
      if (theirs.front() != provider) {
        throw InputError(
            "node {} has the provider {}, but node {} has {} on {}.\n  Choose one with --provider.",
            printable(node_of(0)), provider, printable(node_of(rank)), theirs.front(),
            printable(theirs.back()));
      }
      fewest = std::min(fewest, theirs.size() - 1);
      most = std::max(most, theirs.size() - 1);
      std::erase_if(common, [&](const ProviderInfo& adapter) {
        return std::count(theirs.begin() + 1, theirs.end(), adapter.domain) == 0;
      });
    }
    if (common.empty()) {
      adapters.resize(fewest);
      common = std::move(adapters);
    }
    if (common.size() < most) {
      warnings_.push_back(fmt::format("some nodes have {}, but all have only {} in common.",
                                      counted(most, "adapter"), common.size()));
    }
    return common;
  }

  PortList open(const std::vector<ProviderInfo>& adapters, bool only_within_node) {
    PortList ports;
    Strings own;
    for (const ProviderInfo& adapter : adapters) {
      ports.push_back(std::make_unique<Port>(adapter, request_.arena, request_.device,
                                             placement_.rank, placement_.layout.ranks(),
                                             request_.setup.eager_limit));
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

  // False if messages would need to cross rails, but cannot.
  bool open_cross_rail() {
    const std::vector<int>& nearest = ports_.nearest_rails;
    const int own = nearest[static_cast<std::size_t>(placement_.rank)];
    if (std::ranges::count(nearest, own) == std::ssize(nearest)) return true;
    PortList ports = open({ports_.rails[static_cast<std::size_t>(own)]->adapter}, false);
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
      parts.push_back(slots.empty() ? printable(name) + " (by hint only)"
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
