#include "emu/fabric/provider.hpp"

#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "emu/fabric/libfabric.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::emu {
namespace {

constexpr std::uint64_t point_to_point = FI_TAGGED | FI_RMA;

std::shared_ptr<fi_info> own(fi_info* info) { return {info, libfabric().freeinfo}; }

std::string pci_address_of(const fi_info& info) {
  if (info.nic == nullptr || info.nic->bus_attr == nullptr ||
      info.nic->bus_attr->bus_type != FI_BUS_PCI)
    return {};
  const fi_pci_attr& pci = info.nic->bus_attr->attr.pci;
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain_id, pci.bus_id, pci.device_id,
                     pci.function_id);
}

bool has_ip_address(std::uint32_t format) {
  return format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
}

std::string ip_address_of(const fi_info& info) {
  std::array<char, NI_MAXHOST> text{};
  if (has_ip_address(info.addr_format) && info.src_addr != nullptr) {
    getnameinfo(static_cast<const sockaddr*>(info.src_addr),
                static_cast<socklen_t>(info.src_addrlen), text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
  }
  return text.data();
}

const fi_link_attr& link_of(const fi_info& info) {
  static constexpr fi_link_attr unknown{};
  return info.nic != nullptr && info.nic->link_attr != nullptr ? *info.nic->link_attr : unknown;
}

// Below version 1.18, efa does without device RDMA and GPU memory on some parts. That version adds
// no field to what collsim passes, so older headers may ask for it too.
std::uint32_t api_version() {
  return std::min<std::uint32_t>(
      libfabric().version(),
      std::max(FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION), FI_VERSION(1, 18)));
}

// Returns the best provider first. The hints list every mode that FabricEndpoint supports.
std::vector<ProviderInfo> query(const std::string& name, std::uint64_t capabilities) {
  const std::shared_ptr<fi_info> hints = own(libfabric().dupinfo(nullptr));
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->msg_order = FI_ORDER_SAS;
  hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY |
                                FI_MR_ENDPOINT | FI_MR_HMEM | FI_MR_RAW;
  if (!name.empty()) hints->fabric_attr->prov_name = strdup(name.c_str());

  fi_info* first = nullptr;
  if (libfabric().getinfo(api_version(), nullptr, nullptr, 0, hints.get(), &first) != 0) return {};
  const std::shared_ptr<fi_info> list = own(first);
  std::vector<ProviderInfo> candidates;
  for (const fi_info* info = first; info != nullptr; info = info->next) {
    const fi_link_attr& link = link_of(*info);
    if (link.state == FI_LINK_DOWN) continue;
    candidates.push_back({own(libfabric().dupinfo(info)), info->fabric_attr->prov_name,
                          info->domain_attr->name, pci_address_of(*info), ip_address_of(*info),
                          info->addr_format, link.network_type != nullptr ? link.network_type : "",
                          link.speed});
  }
  return candidates;
}

bool suits(const ProviderInfo& candidate, const ProviderHints& hints) {
  if (!hints.on_one_host && candidate.provider == "shm") return false;
  if (!hints.interfaces.empty()) return std::ranges::count(hints.interfaces, candidate.domain) > 0;
  return !uses_sockets(candidate) || (candidate.domain == "lo") == hints.on_one_host;
}

// Empty unless every name is there.
std::vector<ProviderInfo> named_in(const std::vector<ProviderInfo>& candidates,
                                   const std::vector<std::string>& names) {
  std::vector<ProviderInfo> named;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(candidates, name, &ProviderInfo::domain);
    if (found == candidates.end()) return {};
    named.push_back(*found);
  }
  return named;
}

// A name also matches the providers layered over it, so an exact match is preferred.
std::vector<ProviderInfo> best_providers(const std::string& name, std::uint64_t capabilities,
                                         const ProviderHints& hints) {
  std::vector<ProviderInfo> candidates = query(name, capabilities);
  std::erase_if(candidates,
                [&](const ProviderInfo& candidate) { return !suits(candidate, hints); });
  if (candidates.empty()) return {};
  const auto exact = std::ranges::find(candidates, name, &ProviderInfo::provider);
  const std::string best = (exact != candidates.end() ? *exact : candidates.front()).provider;
  std::erase_if(candidates,
                [&](const ProviderInfo& candidate) { return candidate.provider != best; });
  // An adapter's IPv6 address is often link-local, which other hosts cannot use as it is.
  std::ranges::stable_sort(candidates, {}, [](const ProviderInfo& candidate) {
    return candidate.address_format == FI_SOCKADDR_IN6;
  });
  if (!hints.interfaces.empty()) return named_in(candidates, hints.interfaces);
  // A host's other IP interfaces are mostly bridges and tunnels.
  if (uses_sockets(candidates.front())) return {candidates.front()};
  return fastest_network(candidates);
}

// libfabric 2 renamed the net provider to tcp.
std::vector<ProviderInfo> plain_tcp(const ProviderHints& hints) {
  std::vector<ProviderInfo> candidates = best_providers("net", point_to_point, hints);
  if (candidates.empty()) candidates = best_providers("tcp", point_to_point, hints);
  return candidates;
}

[[noreturn]] void throw_missing(const std::string& name, const ProviderHints& hints) {
  const std::vector<ProviderInfo> all = query({}, point_to_point);
  for (const std::string& wanted : hints.interfaces) {
    if (std::ranges::count(all, wanted, &ProviderInfo::domain) > 0) continue;
    std::set<std::string_view> domains;
    for (const ProviderInfo& candidate : all) domains.insert(candidate.domain);
    throw InputError(
        "--interface names {}, which is missing, is down or has no address.\n  Those present are: "
        "{}.",
        in_quotes(wanted), domains.empty() ? "none" : join({domains.begin(), domains.end()}));
  }
  std::set<std::string> present;
  for (const ProviderInfo& candidate : all) {
    present.insert(hints.interfaces.empty()
                       ? candidate.provider
                       : fmt::format("{} on {}", candidate.provider, candidate.domain));
  }
  throw InputError(
      "libfabric has no provider{}{} that can join ranks on {}.\n  Those present are: {}.",
      name.empty() ? "" : " " + in_quotes(name),
      hints.interfaces.empty()
          ? ""
          : " on " + in_quotes(join({hints.interfaces.begin(), hints.interfaces.end()}, ",")),
      hints.on_one_host ? "one host" : "several hosts",
      present.empty() ? "none" : join({present.begin(), present.end()}));
}

}  // namespace

// verbs has IP addresses too, but only to find its peers' adapters.
bool uses_sockets(const ProviderInfo& candidate) {
  return has_ip_address(candidate.address_format) && !candidate.provider.starts_with("verbs");
}

std::vector<ProviderInfo> fastest_network(const std::vector<ProviderInfo>& adapters) {
  std::vector<std::vector<ProviderInfo>> networks;
  for (const ProviderInfo& adapter : adapters) {
    const auto kind = [](const ProviderInfo& each) {
      return std::tie(each.address_format, each.link_layer, each.bits_per_second);
    };
    auto network = std::ranges::find_if(
        networks, [&](const auto& each) { return kind(each.front()) == kind(adapter); });
    if (network == networks.end()) network = networks.emplace(network);
    if (std::ranges::count(*network, adapter.domain, &ProviderInfo::domain) == 0)
      network->push_back(adapter);
  }
  std::vector<ProviderInfo> fastest =
      std::ranges::max(networks, {}, [](const std::vector<ProviderInfo>& network) {
        const std::uint64_t speed = std::max<std::uint64_t>(network.front().bits_per_second, 1);
        return std::tuple(network.size() * speed, speed,
                          network.front().link_layer == "InfiniBand");
      });
  std::ranges::sort(fastest, [](const ProviderInfo& a, const ProviderInfo& b) {
    return a.pci_address != b.pci_address ? a.pci_address < b.pci_address
                                          : natural_less(a.domain, b.domain);
  });
  return fastest;
}

std::vector<ProviderInfo> find_providers(const ProviderHints& hints) {
  const std::string name =
      hints.name.empty() && hints.on_one_host && hints.interfaces.empty() ? "shm" : hints.name;
  std::vector<ProviderInfo> candidates =
      name == "net" ? plain_tcp(hints) : best_providers(name, point_to_point, hints);
  if (candidates.empty()) throw_missing(name, hints);
  // Under tcp;ofi_rxm, the two directions of a large exchange take turns.
  if (name.empty() && candidates.front().provider == "tcp;ofi_rxm") candidates = plain_tcp(hints);
  // Before 1.17, verbs registers GPU memory even if libfabric was built without CUDA.
  if (!hints.for_gpu || libfabric().version() < FI_VERSION(1, 17)) return candidates;
  const std::string provider = candidates.front().provider;
  std::vector<ProviderInfo> for_gpu = best_providers(provider, point_to_point | FI_HMEM, hints);
  return !for_gpu.empty() && for_gpu.front().provider == provider ? for_gpu : candidates;
}

std::optional<ProviderInfo> find_shared_memory() {
  const std::vector<ProviderInfo> candidates = query("shm", point_to_point);
  return candidates.empty() ? std::nullopt : std::optional(candidates.front());
}

ProviderInfo with_collectives(const ProviderInfo& candidate) {
  for (const ProviderInfo& other : query(candidate.provider, FI_MSG | FI_COLLECTIVE)) {
    if (other.provider == candidate.provider && other.domain == candidate.domain &&
        other.address_format == candidate.address_format)
      return other;
  }
  return {};
}

}  // namespace collsim::emu
