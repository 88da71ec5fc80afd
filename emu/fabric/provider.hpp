#pragma once

#include <memory>
#include <string>
#include <vector>

struct fi_info;

namespace collsim::emu {

// A libfabric provider on one adapter or interface.
struct ProviderInfo {
  std::shared_ptr<fi_info> info;
  std::string provider;
  std::string domain;
  std::string pci_address;  // empty if unknown
};

struct ProviderHints {
  std::string name;       // empty for the best available
  std::string interface;  // empty for any
  bool on_one_host = true;
  bool for_gpu = false;
};

// The best provider, once for each adapter. Without one, throws an InputError that lists those
// present.
std::vector<ProviderInfo> find_providers(const ProviderHints& hints);

// The same provider and domain with FI_COLLECTIVE; `info` is null if unsupported.
ProviderInfo with_collectives(const ProviderInfo& candidate);

}  // namespace collsim::emu
