#pragma once

#include <rdma/fabric.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace collsim::emu {

// A libfabric provider on one adapter or interface. What the provider does not tell is empty or 0.
struct ProviderInfo {
  std::shared_ptr<fi_info> info{};
  std::string provider{};
  std::string domain{};
  std::string pci_address{};
  std::string ip_address{};
  std::uint32_t address_format = 0;
  std::string link_layer{};
  std::uint64_t bits_per_second = 0;
};

// True for TCP and UDP.
bool uses_sockets(const ProviderInfo& candidate);

struct ProviderHints {
  std::string name;                     // empty for the best available
  std::vector<std::string> interfaces;  // empty for any
  bool on_one_host = true;
  bool for_gpu = false;
};

// The best provider, once for each rail. Without one, throws an InputError that lists those
// present.
std::vector<ProviderInfo> find_providers(const ProviderHints& hints);
// The shm provider, unless FI_PROVIDER or the build leaves it out.
std::optional<ProviderInfo> find_shared_memory();

// Adapters of one address format, link layer and speed are taken for one network. Returns the
// network with the most bandwidth, in PCI order; the others are likely for storage or management.
std::vector<ProviderInfo> fastest_network(const std::vector<ProviderInfo>& adapters);

// The same provider and domain with FI_COLLECTIVE; `info` is null if unsupported.
ProviderInfo with_collectives(const ProviderInfo& candidate);

}  // namespace collsim::emu
