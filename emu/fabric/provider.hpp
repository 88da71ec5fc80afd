#pragma once

#include <memory>
#include <string>
#include <vector>

struct fi_info;

namespace collsim::emu {

// One way into the fabric: a provider on one adapter or interface.
struct ProviderInfo {
  std::shared_ptr<fi_info> info;
  std::string provider;
  std::string domain;
  std::string pci_address;  // empty if it is not known
};

struct ProviderHints {
  std::string name;       // empty for the best that there is
  std::string interface;  // empty for any
  bool on_one_host = true;
  bool for_gpu = false;
};

// One provider's offers. Throws an InputError that lists what is present if there is none.
std::vector<ProviderInfo> find_providers(const ProviderHints& hints);

// The same provider and domain with fi_collective. Its info is null if they have none.
ProviderInfo with_collectives(const ProviderInfo& candidate);

}  // namespace collsim::emu
