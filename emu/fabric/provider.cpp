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

// Best first. The hints state every demand that Endpoint can meet.
std::vector<Offer> query(const std::string& name, std::uint64_t capabilities) {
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
  std::vector<Offer> offers;
  for (const fi_info* info = first; info != nullptr; info = info->next) {
    offers.push_back({own(libfabric().dupinfo(info)), info->fabric_attr->prov_name,
                      info->domain_attr->name, pci_address_of(*info)});
  }
  return offers;
}

bool uses_sockets(const Offer& offer) {
  const std::uint32_t format = offer.info->addr_format;
  // verbs has IP addresses too, but only to find its peers' adapters.
  return (format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6) &&
         !offer.provider.starts_with("verbs");
}

bool suits(const Offer& offer, const ProviderWish& wish) {
  if (!wish.on_one_host && offer.provider == "shm") return false;
  if (!wish.interface.empty()) return offer.domain == wish.interface;
  return !uses_sockets(offer) || (offer.domain == "lo") == wish.on_one_host;
}

// A name also finds the providers that are layered over it, so an exact one is preferred.
std::vector<Offer> best_offers(const std::string& name, std::uint64_t capabilities,
                               const ProviderWish& wish) {
  std::vector<Offer> offers = query(name, capabilities);
  std::erase_if(offers, [&](const Offer& offer) { return !suits(offer, wish); });
  if (offers.empty()) return {};
  const auto exact = std::ranges::find(offers, name, &Offer::provider);
  const Offer best = exact != offers.end() ? *exact : offers.front();
  std::set<std::string> domains;
  // Adapters are for choosing among. IP interfaces lie on different networks, so are not.
  std::erase_if(offers, [&](const Offer& offer) {
    return offer.provider != best.provider || (uses_sockets(best) && offer.domain != best.domain) ||
           !domains.insert(offer.domain).second;
  });
  return offers;
}

[[noreturn]] void throw_missing(const std::string& name, const ProviderWish& wish) {
  std::set<std::string> present;
  for (const Offer& offer : query({}, point_to_point)) {
    present.insert(wish.interface.empty() ? offer.provider
                                          : fmt::format("{} on {}", offer.provider, offer.domain));
  }
  throw InputError(
      "libfabric has no provider{}{} that can join ranks on {}.\n  Those present are: {}.",
      name.empty() ? "" : " " + in_quotes(name),
      wish.interface.empty() ? "" : " on " + in_quotes(wish.interface),
      wish.on_one_host ? "one host" : "several hosts",
      present.empty() ? "none" : join({present.begin(), present.end()}));
}

}  // namespace

std::vector<Offer> find_offers(const ProviderWish& wish) {
  const std::string name =
      wish.name.empty() && wish.on_one_host && wish.interface.empty() ? "shm" : wish.name;
  std::vector<Offer> offers = best_offers(name, point_to_point, wish);
  // libfabric 2 renamed it.
  if (offers.empty() && name == "net") offers = best_offers("tcp", point_to_point, wish);
  if (offers.empty()) throw_missing(name, wish);
  if (!wish.for_gpu) return offers;
  const std::string provider = offers.front().provider;
  std::vector<Offer> for_gpu = best_offers(provider, point_to_point | FI_HMEM, wish);
  return !for_gpu.empty() && for_gpu.front().provider == provider ? for_gpu : offers;
}

Offer with_collectives(const Offer& offer) {
  for (const Offer& other : query(offer.provider, FI_MSG | FI_COLLECTIVE)) {
    if (other.provider == offer.provider && other.domain == offer.domain) return other;
  }
  return {};
}

}  // namespace collsim::emu
