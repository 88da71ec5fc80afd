#include "emu/fabric/provider.hpp"

#include <algorithm>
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
                                FI_MR_ENDPOINT | FI_MR_HMEM;
  if (!name.empty()) hints->fabric_attr->prov_name = strdup(name.c_str());

  fi_info* first = nullptr;
  if (libfabric().getinfo(FI_VERSION(1, 15), nullptr, nullptr, 0, hints.get(), &first) != 0)
    return {};
  const std::shared_ptr<fi_info> list = own(first);
  std::vector<ProviderInfo> candidates;
  for (const fi_info* info = first; info != nullptr; info = info->next) {
    candidates.push_back({own(libfabric().dupinfo(info)), info->fabric_attr->prov_name,
                          info->domain_attr->name, pci_address_of(*info)});
  }
  return candidates;
}

bool uses_sockets(const ProviderInfo& candidate) {
  const std::uint32_t format = candidate.info->addr_format;
  // verbs has IP addresses too, but only to find its peers' adapters.
  return (format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6) &&
         !candidate.provider.starts_with("verbs");
}

bool suits(const ProviderInfo& candidate, const ProviderHints& hints) {
  if (!hints.on_one_host && candidate.provider == "shm") return false;
  if (!hints.interface.empty()) return candidate.domain == hints.interface;
  return !uses_sockets(candidate) || (candidate.domain == "lo") == hints.on_one_host;
}

// A name also matches the providers layered over it, so an exact match is preferred.
std::vector<ProviderInfo> best_providers(const std::string& name, std::uint64_t capabilities,
                                         const ProviderHints& hints) {
  std::vector<ProviderInfo> candidates = query(name, capabilities);
  std::erase_if(candidates,
                [&](const ProviderInfo& candidate) { return !suits(candidate, hints); });
  if (candidates.empty()) return {};
  const auto exact = std::ranges::find(candidates, name, &ProviderInfo::provider);
  const ProviderInfo best = exact != candidates.end() ? *exact : candidates.front();
  std::set<std::string> domains;
  // Keep one entry for each adapter, but only one IP interface: the others are on other networks.
  std::erase_if(candidates, [&](const ProviderInfo& candidate) {
    return candidate.provider != best.provider ||
           (uses_sockets(best) && candidate.domain != best.domain) ||
           !domains.insert(candidate.domain).second;
  });
  return candidates;
}

[[noreturn]] void throw_missing(const std::string& name, const ProviderHints& hints) {
  std::set<std::string> present;
  for (const ProviderInfo& candidate : query({}, point_to_point)) {
    present.insert(hints.interface.empty()
                       ? candidate.provider
                       : fmt::format("{} on {}", candidate.provider, candidate.domain));
  }
  throw InputError(
      "libfabric has no provider{}{} that can join ranks on {}.\n  Those present are: {}.",
      name.empty() ? "" : " " + in_quotes(name),
      hints.interface.empty() ? "" : " on " + in_quotes(hints.interface),
      hints.on_one_host ? "one host" : "several hosts",
      present.empty() ? "none" : join({present.begin(), present.end()}));
}

}  // namespace

std::vector<ProviderInfo> find_providers(const ProviderHints& hints) {
  const std::string name =
      hints.name.empty() && hints.on_one_host && hints.interface.empty() ? "shm" : hints.name;
  std::vector<ProviderInfo> candidates = best_providers(name, point_to_point, hints);
  // libfabric 2 renamed the net provider to tcp.
  if (candidates.empty() && name == "net")
    candidates = best_providers("tcp", point_to_point, hints);
  if (candidates.empty()) throw_missing(name, hints);
  if (!hints.for_gpu) return candidates;
  const std::string provider = candidates.front().provider;
  std::vector<ProviderInfo> for_gpu = best_providers(provider, point_to_point | FI_HMEM, hints);
  return !for_gpu.empty() && for_gpu.front().provider == provider ? for_gpu : candidates;
}

ProviderInfo with_collectives(const ProviderInfo& candidate) {
  for (const ProviderInfo& other : query(candidate.provider, FI_MSG | FI_COLLECTIVE)) {
    if (other.provider == candidate.provider && other.domain == candidate.domain) return other;
  }
  return {};
}

}  // namespace collsim::emu
